"""The rows of metrics.csv again, as TensorBoard events. Needs the `tensorboard` extra."""

import math
import time
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class Events:
    def __init__(self, folder: Path, step: int) -> None:
        # We open the file, since TensorBoard's way mistakes letters beyond ASCII on Windows.
        folder.mkdir(exist_ok=True)
        file = folder / f"events.out.tfevents.{time.time():.6f}"
        self._writer = RecordWriter(file.open("ab", buffering=0))
        self._write(file_version="brain.Event:2")
        # Tells TensorBoard to drop what a killed run wrote after its last checkpoint.
        self._write(step=step + 1, session_log=SessionLog(status=SessionLog.START))

    def add(self, row: dict[str, float]) -> None:
        values = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in row.items()
            if name != "step" and math.isfinite(value)
        ]
        self._write(step=int(row["step"]), summary=Summary(value=values))

    def _write(self, **fields: Any) -> None:
        self._writer.write(Event(wall_time=time.time(), **fields).SerializeToString())

    def close(self) -> None:
        self._writer.close()
