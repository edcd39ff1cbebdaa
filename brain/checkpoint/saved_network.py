"""A network folder: one file that holds a network's weights and says what they are."""

import io
import json
import os
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from brain.errors import UserError
from brain.settings import Settings

FORMAT = 2
NETWORK_FILE = "network.npz"


class Metadata(BaseModel):
    """What a run or a saved network is."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format: int = FORMAT
    actions: int = Field(ge=1, le=10_000)
    games: int = Field(1, ge=1)
    seed: int = Field(0, ge=0)
    own_network: bool = False
    step: int = 0
    rank: tuple[float, ...] = ()  # how it did, if it was evaluated; greater is better
    settings: Settings = Settings()
    notes: dict[str, Any] = {}  # the caller's own, such as which game this is


class DamagedError(UserError):
    """A saved file is cut short, altered or missing."""


class SavedNetwork(NamedTuple):
    metadata: Metadata
    weights: list[np.ndarray]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        metadata = np.frombuffer(self.metadata.model_dump_json().encode(), np.uint8)
        arrays: dict[str, Any] = {f"arr_{i}": weight for i, weight in enumerate(self.weights)}
        np.savez(buffer, **arrays, about=metadata)  # last, so that a list cut short lacks it
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "SavedNetwork":
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            # A .npz is a zip, with CRCs. NumPy alone would trust an array's header before them.
            if altered := arrays.zip.testzip():
                raise zipfile.BadZipFile(altered)
            metadata = json.loads(arrays["about"].tobytes())
            check_format(metadata["format"])
            weights = [arrays[f"arr_{i}"] for i in range(len(arrays) - 1)]
        return cls(Metadata.model_validate(metadata), weights)

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        replace_file(folder / NETWORK_FILE, self.to_bytes())

    @classmethod
    def read(cls, folder: Path) -> "SavedNetwork":
        try:
            return cls.from_bytes((folder / NETWORK_FILE).read_bytes())
        except UserError:
            raise
        except (OSError, ValueError, KeyError, EOFError, RuntimeError, zipfile.BadZipFile) as cause:
            raise DamagedError(f"{folder.name}/{NETWORK_FILE} is damaged or missing.") from cause


def check_format(version: int) -> None:
    if version > FORMAT:
        raise UserError(
            f"This was saved in a newer format (version {version}; this program reads up to "
            f"{FORMAT}). Upgrade the program to open it."
        )


def write_file(path: Path, data: bytes) -> None:
    """Return only when the data is on the disk."""
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def replace_file(path: Path, data: bytes) -> None:
    """A reader, or a crash, finds the old file or the new one, and never a mixture."""
    partial = path.with_name(path.name + ".partial")
    try:
        write_file(partial, data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
