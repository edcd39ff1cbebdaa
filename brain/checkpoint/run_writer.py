"""A run's folder, for the one trainer that may write to it."""

import contextlib
import json
import logging
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from brain.checkpoint import migrations
from brain.checkpoint.files import free_name, patiently, replace_file, set_aside, write_file
from brain.checkpoint.metadata import FORMAT, Metadata
from brain.checkpoint.run_folder import SUMS_FILE, Files, RunFolder, read_checkpoint, sum_line
from brain.checkpoint.saved_network import DamagedError, SavedNetwork
from brain.errors import UserError

log = logging.getLogger(__name__)
ENTRIES = ["metrics.csv", "episodes.csv", "train.log", "measure.json", "tensorboard", "early"]
ENTRIES += ["best", "run.json", "checkpoints"]


class RunWriter(RunFolder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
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

    def set_run_aside(self) -> Path:
        """Move the run to a new folder beside this one, and let go. Other files stay."""
        aside = free_name(self.path.resolve(), "-old-")
        try:
            aside.mkdir()
            for entry in filter(Path.exists, (self.path / name for name in ENTRIES)):
                patiently(entry.rename)(aside / entry.name)
        except OSError:  # a spreadsheet may hold a file, and half a run is of no use
            for entry in aside.glob("*"):
                entry.rename(self.path / entry.name)
            with contextlib.suppress(OSError):
                aside.rmdir()
            raise
        finally:
            self.release()
        return aside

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
        """After a resume: say what else is damaged, and move it out of the way."""
        for folder in filter(Path.exists, [self.best, *self.early_networks().values()]):
            try:
                SavedNetwork.read(folder)
            except DamagedError as error:
                log.warning("%s Training goes on without it.", error)
                damaged = [*damaged, folder]
        for folder in damaged:
            log.warning("What could not be read is kept as %s.", set_aside(folder))
        if not self._summary_says(metadata):
            log.warning("run.json is damaged or missing. It is written again from the checkpoint.")
            if self.summary_file.exists():
                set_aside(self.summary_file)
            self._write_summary(metadata)
        if metadata.format != FORMAT:  # to migrate them may take a checkpoint that will soon go
            for step, folder in self.early_networks().items():
                self.early_network(step).write(folder)
            if best := self.best_network():
                best.write(self.best)

    def _summary_says(self, metadata: Metadata) -> bool:
        try:
            said = migrations.metadata(json.loads(self.summary_file.read_bytes()))
            return Metadata.model_validate(said).summary() == metadata.summary()
        except OSError, ValueError, LookupError, TypeError:
            return False

    def _write_summary(self, metadata: Metadata) -> None:
        with contextlib.suppress(PermissionError):  # it is open in an editor, and is only a copy
            replace_file(self.summary_file, json.dumps(metadata.summary(), indent=2).encode())

    def write_checkpoint(self, files: Files, metadata: Metadata) -> None:
        """Write under another name and rename, so that it appears whole or not at all."""
        earlier = self.checkpoints()
        number = int(earlier[0].name) + 1 if earlier else 1
        partial = self.path / "checkpoints" / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        try:
            partial.mkdir(parents=True, exist_ok=True)
            sums = b"".join(sum_line(name, data) for name, data in files.items())
            for name, data in (files | {SUMS_FILE: sums}).items():
                write_file(partial / name, data)
            patiently(partial.rename)(partial.with_name(f"{number:06}"))
            if not self._summary_says(metadata):
                self._write_summary(metadata)
            for old in earlier[metadata.settings.keep_checkpoints - 1 :]:
                with contextlib.suppress(PermissionError):  # it has a reader, and goes next time
                    shutil.rmtree(old.rename(partial), ignore_errors=True)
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
