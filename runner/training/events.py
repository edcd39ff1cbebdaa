"""The rows of metrics.csv again, as TensorBoard events. Needs the `tensorboard` extra."""

import math
import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.event_file_writer import EventFileWriter


class Events:
    def __init__(self, folder: Path, step: int) -> None:
        self._writer = EventFileWriter(str(folder), flush_secs=5)
        # Tells TensorBoard to drop what a killed run wrote after its last checkpoint.
        restart = SessionLog(status=SessionLog.START)
        self._writer.add_event(Event(wall_time=time.time(), step=step + 1, session_log=restart))

    def add(self, row: dict[str, float]) -> None:
        values = [
            Summary.Value(tag=name, simple_value=value)
            for name, value in row.items()
            if name != "step" and math.isfinite(value)
        ]
        event = Event(wall_time=time.time(), step=int(row["step"]), summary=Summary(value=values))
        self._writer.add_event(event)

    def close(self) -> None:
        self._writer.close()
