"""A saved network: one file that holds its weights and says what they are."""

import contextlib
import io
import json
import zipfile
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from brain.checkpoint import migrations
from brain.checkpoint.files import replace_file
from brain.checkpoint.metadata import FORMAT, Metadata, check_format
from brain.errors import UserError
from brain.limits import MAX_WEIGHTS, check_network

NETWORK_FILE = "network.npz"
MAX_BYTES = 5 * MAX_WEIGHTS
FAULTS = OSError, ValueError, LookupError, TypeError, EOFError, RuntimeError, MemoryError


class DamagedError(UserError):
    """A saved file is cut short, altered or missing."""


class SavedNetwork(NamedTuple):
    metadata: Metadata
    weights: list[np.ndarray]
    eyes: dict[str, np.ndarray] | None = None

    def saying(self, **facts: Any) -> SavedNetwork:
        return self._replace(metadata=self.metadata.model_copy(update=facts))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        about = np.frombuffer(
            self.saying(format=FORMAT).metadata.model_dump_json().encode(), np.uint8
        )
        arrays: dict[str, Any] = {f"arr_{i}": weight for i, weight in enumerate(self.weights)}
        arrays |= {f"eyes_{name}": array for name, array in (self.eyes or {}).items()}
        np.savez(buffer, **arrays, about=about)  # last, so that a list cut short lacks it
        return buffer.getvalue()

    @classmethod
    def from_file(cls, file: BinaryIO, place: Path | None = None) -> SavedNetwork:
        with np.load(file, allow_pickle=False) as arrays:
            if sum(entry.file_size for entry in arrays.zip.infolist()) > MAX_BYTES:
                raise UserError(f"That network is larger than the limit, {MAX_BYTES / 1e6:g} MB.")
            # A .npz is a zip, with CRCs. NumPy alone would trust an array's header before them.
            if altered := arrays.zip.testzip():
                raise zipfile.BadZipFile(altered)
            about = json.loads(arrays["about"].tobytes())
            check_format(about["format"])
            eyes = {name[5:]: arrays[name] for name in arrays if name.startswith("eyes_")}
            weights = [arrays[f"arr_{i}"] for i in range(len(arrays) - len(eyes) - 1)]
        if not all(np.isfinite(each).all() for each in weights):
            raise DamagedError("That network is damaged: some of its weights are NaN or infinite.")
        shapes = [each.shape for each in weights]
        metadata = Metadata.model_validate(migrations.metadata(about, shapes, place))
        check_network(metadata.settings)
        return cls(metadata, weights, eyes or None)

    @classmethod
    def read(cls, path: Path) -> SavedNetwork:
        """`path` is a network's file, or its folder."""
        for file in _waiting(path)[::-1]:
            with contextlib.suppress(DamagedError):  # it has just been put in its place
                return cls.read(file)
        file = path if path.is_file() else path / NETWORK_FILE
        try:
            with file.open("rb") as opened:
                return cls.from_file(opened, file)
        except UserError:
            raise
        except (*FAULTS, zipfile.BadZipFile) as cause:
            name = file.name if file == path else f"{path.name}/{file.name}"
            raise DamagedError(f"{name} is damaged or missing.") from cause

    def write(self, folder: Path) -> None:
        """On Windows a file that is being read cannot be replaced. The new one then waits."""
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _waiting(folder)
        number = int(earlier[-1].stem.removeprefix("newer-")) + 1 if earlier else 1
        replace_file(folder / f"newer-{number:06}.npz", self.to_bytes())
        settle(folder)


def settle(folder: Path) -> None:
    """Put the networks that wait in the place of network.npz, if its readers have gone."""
    with contextlib.suppress(PermissionError):
        for file in _waiting(folder):
            file.replace(folder / NETWORK_FILE)


def _waiting(folder: Path) -> list[Path]:
    return sorted(folder.glob(f"newer-{'[0-9]' * 6}.npz"))
