"""A run's folder, for those who read it. Nothing here writes, and nothing needs TensorFlow."""

import contextlib
import hashlib
import json
import logging
import os
import re
from pathlib import Path

from brain.checkpoint import migrations
from brain.checkpoint.metadata import Metadata, check_format
from brain.checkpoint.saved_network import NETWORK_FILE, DamagedError, SavedNetwork
from brain.errors import UserError

log = logging.getLogger(__name__)

Files = dict[str, bytes]
STATE_FILE = "state.h5"
SUMS_FILE = "SHA256SUMS"
TENSORFLOW_PREFIX = "ckpt-0"
TENSORFLOW_FILES = f"{TENSORFLOW_PREFIX}.index", f"{TENSORFLOW_PREFIX}.data-00000-of-00001"
# TensorFlow's `checkpoint` index is saved as well, for other tools. Resuming does without it.
PARTS = NETWORK_FILE, STATE_FILE, *TENSORFLOW_FILES


def sum_line(name: str, data: bytes) -> bytes:
    return f"{hashlib.sha256(data).hexdigest()}  {name}\n".encode()


def read_checkpoint(folder: Path) -> Files:
    """All the files of a checkpoint, each proved to be as it was written."""
    files: Files = {}
    for name in (SUMS_FILE, *PARTS, "checkpoint"):
        try:
            files[name] = (folder / name).read_bytes()
            whole = name == SUMS_FILE or sum_line(name, files[name]) in files[SUMS_FILE]
        except FileNotFoundError:
            whole = False
        if not whole:
            message = f"checkpoints/{folder.name}/{name} is damaged or missing."
            if name != "checkpoint":
                raise DamagedError(message)
            log.warning("%s The checkpoint is whole without that index.", message)
    return files


class RunFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser()
        self.summary_file = self.path / "run.json"
        self.best = self.path / "best"

    def checkpoints(self) -> list[Path]:
        """Newest first. One that is still being written has another name."""
        return _numbered(self.path / "checkpoints")[::-1]

    def early_networks(self) -> dict[int, Path]:
        return {int(folder.name): folder for folder in _numbered(self.path / "early")}

    def holds_run(self) -> bool:
        """Whether a run is here. A folder that holds something else is refused."""
        if self.is_one_network():
            raise UserError(
                f"{self.path} is one saved network, not a run. It can be played, or start a new "
                "run with --init-from."
            )
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"{self.path} is a file. Name a folder.")
        with contextlib.suppress(FileNotFoundError):
            self.path.iterdir()  # `exists` would take a folder that is locked for an empty one
        if (self.path / "checkpoint").is_file() or any(self.path.glob("*-[0-9]*.meta")):
            raise UserError(
                f"{self.path} holds another program's TensorFlow checkpoints (such as the "
                "original's TensorFlow 1 files), which this one cannot read. Use another folder."
            )
        check_format(self._stated_format())
        return bool(self.checkpoints()) or self.summary_file.exists() or self.best.exists()

    def _stated_format(self) -> int:
        try:
            return int(json.loads(self.summary_file.read_bytes())["format"])
        except OSError, ValueError, KeyError, TypeError:
            return 0  # the checkpoints state theirs too

    def metadata(self) -> Metadata | None:
        """What the run here is, or None if there is none."""
        return self._newest_network(quiet=True).metadata if self.holds_run() else None

    def is_one_network(self) -> bool:
        """Whether the path is a network's file or folder, and not a run's."""
        return (self.path / NETWORK_FILE).exists() or (
            self.path.suffix.lower() == ".npz" and self.path.is_file()
        )

    def network(self, *, latest: bool = False) -> SavedNetwork:
        """The best network of a run (or its newest), or the one network that the path holds."""
        if self.is_one_network():
            return SavedNetwork.read(self.path)
        if not self.holds_run():
            raise UserError(f"There is no run or saved network in {self.path}.")
        return (None if latest else self.best_network()) or self._newest_network()

    def early_network(self, step: int) -> SavedNetwork:
        if not (kept := self.early_networks()):
            raise UserError(f"{self.path} has kept no early networks. Leave out --step.")
        return SavedNetwork.read(kept[min(kept, key=lambda at: abs(at - step))])

    def best_network(self) -> SavedNetwork | None:
        if not self.best.exists():
            return None
        try:
            found = [SavedNetwork.read(self.best)]
        except DamagedError as error:
            log.warning("%s Using the newest network.", error)
            return None
        for folder in migrations.rivals_of_the_best(found[0].metadata, self.checkpoints()):
            with contextlib.suppress(DamagedError):
                found.append(SavedNetwork.read(folder))
        return max(found, key=lambda each: (each.metadata.rank, each.metadata.step))

    def _newest_network(self, quiet: bool = False) -> SavedNetwork:
        while True:
            listed = self.checkpoints()
            for folder in listed:
                try:
                    return SavedNetwork.read(folder)
                except DamagedError as error:
                    if folder.exists() and not quiet:
                        log.warning("checkpoints/%s", error)
            if listed == self.checkpoints():  # or else a trainer has replaced them: look again
                raise self.nothing_whole()

    def nothing_whole(self) -> DamagedError:
        return DamagedError(
            f"{self.path} holds a run, but none of its checkpoints is whole. Nothing was "
            "changed. Restore it from a copy, or start a new run in another folder."
        )


def _numbered(parent: Path) -> list[Path]:
    found = [path for path in parent.glob("*") if re.fullmatch("[0-9]+", path.name)]
    return sorted(found, key=lambda path: int(path.name))
