"""A run's CSV files. They go back with the checkpoint, so that no row is doubled or missing."""

import contextlib
import csv
import logging
import math
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from brain.checkpoint.run_writer import set_aside
from brain.checkpoint.saved_network import replace_file

log = logging.getLogger(__name__)

METRICS = (
    *("step", "seconds", "updates", "epsilon", "loss", "mean_q"),
    *("train_score", "eval_score", "eval_wins"),
)
EPISODES = ("step", "score", "decisions", "won")


class Table:
    """A CSV file of numbers, whose first column is the step. Attach it, then call `open`."""

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path, self._columns = path, tuple(columns)
        self._header = (",".join(columns) + "\n").encode()
        self._size = self._crc = 0
        self._waiting = bytearray()

    def open(self, step: int) -> None:
        """Cut off the rows that were written after the checkpoint."""
        data = self._path.read_bytes() if self._path.exists() else b""
        kept = data[: self._size]
        whole = (len(kept), zlib.crc32(kept)) == (self._size, self._crc)
        if not whole or (data and not data.startswith(self._header)):
            rows = [row for row in read_rows(self._path) if tuple(row) == self._columns]
            kept = self._header + _lines(row.values() for row in rows if row["step"] <= step)
            was = f"It is kept as {set_aside(self._path)}" if data else "Its rows are lost"
            log.warning("%s is damaged or missing. %s; training is unharmed.", self._path.name, was)
        kept = kept or self._header
        replace_file(self._path, kept)
        self._size, self._crc = len(kept), zlib.crc32(kept)

    def add(self, rows: Iterable[Iterable[float]]) -> None:
        self._waiting += _lines(rows)

    def flush(self) -> None:
        with self._path.open("ab") as file:
            file.write(self._waiting)
        self._size += len(self._waiting)
        self._crc = zlib.crc32(self._waiting, self._crc)
        self._waiting.clear()

    def export_state(self) -> dict[str, Any]:
        self.flush()
        return {"size": self._size, "crc": self._crc}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._size, self._crc = state["size"], state["crc"]


def _lines(rows: Iterable[Iterable[float]]) -> bytes:
    def text(value: float) -> str:
        if not math.isfinite(value):
            return ""
        return str(int(value)) if value == int(value) else f"{value:.6g}"

    return "".join(",".join(map(text, row)) + "\n" for row in rows).encode()


def read_rows(path: Path) -> list[dict[str, float]]:
    """The rows that are whole; a trainer may be writing the last. An empty cell is NaN."""
    text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
    rows = []
    with contextlib.suppress(csv.Error):
        for row in csv.DictReader(text.split("\n")[:-1], restval="cut short"):
            with contextlib.suppress(ValueError, TypeError):
                rows.append({name: float(cell or "nan") for name, cell in row.items()})
    return rows


def read_metrics(folder: Path) -> dict[str, np.ndarray]:
    rows = read_rows(folder / "metrics.csv")
    return {name: np.array([row.get(name, math.nan) for row in rows]) for name in METRICS}
