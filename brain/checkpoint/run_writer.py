"""A run's folder, for the one trainer that may write to it."""

import contextlib
import itertools
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from brain.checkpoint.run_folder import SUMS_FILE, Files, RunFolder, read_checkpoint, sum_line
from brain.checkpoint.saved_network import (
    NETWORK_FILE,
    DamagedError,
    Metadata,
    SavedNetwork,
    replace_file,
    write_file,
)
from brain.errors import UserError

log = logging.getLogger(__name__)


def set_aside(path: Path) -> str:
    """Rename what could not be read, so that it is neither used nor deleted."""
    names = (path.with_name(f"{path.name}.damaged-{n}") for n in itertools.count(1))
    return path.rename(next(name for name in names if not name.exists())).name


def _summary(metadata: Metadata) -> bytes:
    return metadata.model_dump_json(indent=2, exclude={"step", "rank"}).encode()


class RunWriter(RunFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        if (path / NETWORK_FILE).exists():
            raise UserError(
                f"{path} is a network folder, not a run. Play it with learn=False, or start a "
                "new run from it with --init-from."
            )
        self._lock = FileLock(path / ".lock", blocking=False, thread_local=False)
        try:
            path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire()
            replace_file(path / ".writable", b"?")
            (path / ".writable").unlink()
        except Timeout:
            raise UserError(
                f"Another trainer is using {path}. Stop it, or choose another folder."
            ) from None
        except OSError as error:
            self.release()
            raise UserError(
                f"Cannot write to {path}: {error.strerror}. Choose another folder."
            ) from error

    def release(self) -> None:
        self._lock.release()

    def still_there(self) -> bool:
        """False once somebody has deleted the folder to start afresh."""
        return Path(self._lock.lock_file).exists()

    def newest_whole_checkpoint(self) -> tuple[Files, list[Path]]:
        """Its files, and the folders of all checkpoints that are not whole."""
        newest, damaged = None, []
        for folder in self.checkpoints():
            try:
                files = read_checkpoint(folder)
                newest = newest or files
            except DamagedError as error:
                log.warning("%s Looking for the newest whole checkpoint.", error)
                damaged.append(folder)
        if newest is None:
            raise self.nothing_whole()
        return newest, damaged

    def tidy(self, damaged: list[Path], metadata: Metadata) -> None:
        """After a resume from `about`: say what else is damaged, and move it out of the way."""
        for folder in filter(Path.exists, [self.best, *self.early_networks().values()]):
            try:
                SavedNetwork.read(folder)
            except DamagedError as error:
                log.warning("%s Training goes on without it.", error)
                damaged = [*damaged, folder]
        for folder in damaged:
            log.warning("What could not be read is kept as %s.", set_aside(folder))
        if not self.summary_file.exists() or self.summary_file.read_bytes() != _summary(metadata):
            log.warning("run.json is damaged or missing. It is written again from the checkpoint.")
            if self.summary_file.exists():
                set_aside(self.summary_file)
            replace_file(self.summary_file, _summary(metadata))

    def write_checkpoint(self, files: Files, metadata: Metadata) -> None:
        """Write under another name and rename, so that it appears whole or not at all."""
        earlier = self.checkpoints()
        number = int(earlier[0].name) + 1 if earlier else 1
        partial = self.path / "checkpoints" / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        try:
            partial.mkdir(parents=True)
            sums = b"".join(sum_line(name, data) for name, data in files.items())
            for name, data in (files | {SUMS_FILE: sums}).items():
                write_file(partial / name, data)
            partial.rename(partial.with_name(f"{number:06}"))
            replace_file(self.summary_file, _summary(metadata))
            for old in earlier[metadata.settings.keep_checkpoints - 1 :]:
                shutil.rmtree(old.rename(partial))
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    @contextlib.contextmanager
    def saving(self) -> Iterator[None]:
        """Explain a failure to write."""
        try:
            yield
        except OSError as error:
            raise OSError(
                f"Could not save to {self.path}: {error.strerror or error}. The earlier "
                "checkpoints are whole. Make room or allow writing, then run again to resume."
            ) from error
