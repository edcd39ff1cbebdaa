"""A run's CSV files. They go back with the checkpoint, so that no row is doubled or missing."""

import contextlib
import csv
import logging
import math
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from brain.checkpoint.files import replace_file, set_aside

log = logging.getLogger(__name__)


class Table:
    """A CSV file of numbers, whose first column is the step.

    A spreadsheet on Windows locks the file that it shows. The rows then wait, in the checkpoints
    too, until the file is free.
    """

    def __init__(self, path: Path, columns: Sequence[str]) -> None:
        self._path, self._columns, self._first_step = path, tuple(columns), 0
        self._size = self._crc = 0  # of the part of the file that is there to stay
        self._waiting, self._last_rows = bytearray(), b""
        self._checked = self._locked = False

    def add(self, rows: Iterable[Sequence[float]]) -> None:
        self._waiting += self._lines(rows)

    def end_with(self, rows: Iterable[Sequence[float]]) -> None:
        """Show these after the other rows, in place of those that were last given here."""
        self._last_rows = self._lines(rows)

    def flush(self) -> None:
        try:
            if not (self._checked and self._path.exists()):
                self._check()
            with self._path.open("r+b") as file:
                file.seek(self._size)  # what a killed run wrote after its checkpoint is cut off
                file.write(self._waiting + self._last_rows)
                file.truncate()
        except PermissionError:
            if not self._locked:
                log.warning("%s is open in another program, so its rows wait.", self._path.name)
            self._checked, self._locked = False, True  # that program may also change it
            return
        self._size += len(self._waiting)
        self._crc = zlib.crc32(self._waiting, self._crc)
        self._waiting.clear()
        self._locked = False

    def _check(self) -> None:
        data = self._path.read_bytes() if self._path.exists() else b""
        kept, header = data[: self._size], (",".join(self._columns) + "\n").encode()
        whole = (len(kept), zlib.crc32(kept)) == (self._size, self._crc)
        if not whole or (data and not data.startswith(header)):
            later = self._waiting + self._last_rows
            end = float(later.partition(b",")[0]) if later else math.inf
            rows = [row for row in read_rows(self._path) if tuple(row) == self._columns]
            rows = [row for row in rows if row["step"] < end]
            if not self._locked:
                rows = [row for row in rows if row["step"] <= self._first_step]
            kept = header + self._lines(list(row.values()) for row in rows)
            was = f"It is kept as {set_aside(self._path)}" if data else "Its rows are lost"
            log.warning("%s is damaged or missing. %s; training is unharmed.", self._path.name, was)
        kept = kept or header
        if not self._path.exists() or not data.startswith(kept):
            replace_file(self._path, kept)
        self._size, self._crc, self._checked = len(kept), zlib.crc32(kept), True

    def _lines(self, rows: Iterable[Sequence[float]]) -> bytes:
        """A table keeps the columns that it began with."""
        cells = (map(_text, row[: len(self._columns)]) for row in rows)
        return "".join(",".join(row) + "\n" for row in cells).encode()

    def export_state(self) -> dict[str, Any]:
        self.flush()
        state = {"size": self._size, "crc": self._crc, "waiting": self._waiting.decode()}
        return state | {"columns": self._columns}

    def restore_state(self, state: dict[str, Any], step: int) -> None:
        self._size, self._crc, self._columns = state["size"], state["crc"], state["columns"]
        self._waiting, self._first_step = bytearray(state["waiting"].encode()), step


def _text(value: float) -> str:
    if math.isnan(value):
        return ""
    return str(int(value)) if value % 1 == 0 else f"{value:.6g}"


def read_rows(path: Path) -> list[dict[str, float]]:
    """The rows that are whole; a trainer may be writing the last. An empty cell is NaN."""
    text = path.read_text("utf-8-sig", errors="replace") if path.exists() else ""
    rows = []
    with contextlib.suppress(csv.Error):
        for row in csv.DictReader(text.split("\n")[:-1], restval="cut short"):
            with contextlib.suppress(ValueError, TypeError):
                rows.append({name: float(cell or "nan") for name, cell in row.items()})
    return rows
