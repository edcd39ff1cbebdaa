"""Keeps a run safe: resumes it, saves it in time, and lets only one brain write to it."""

import atexit
import contextlib
import io
import logging
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn, Protocol

from brain.checkpoint import migrations, signals, snapshots
from brain.checkpoint.run_writer import RunWriter
from brain.checkpoint.saved_network import NETWORK_FILE, SavedNetwork
from brain.errors import DivergedError, UserError

log = logging.getLogger(__name__)
_open: dict[Path, Checkpointer] = {}


class Part(Protocol):
    """Anything with state: a dict of arrays, JSON values and further such dicts."""

    def export_state(self) -> dict[str, Any]: ...

    def restore_state(self, state: dict[str, Any]) -> None: ...


def take_over(directory: Path) -> None:
    """Save and close any brain of this process that has the folder, as a notebook leaves one."""
    if checkpointer := _open.get(directory.resolve()):
        checkpointer.close(save=checkpointer.folder.still_there())


def _fault_in(name: str, part: Part) -> str:
    try:
        snapshots.state_to_files({"attached": {name: dict(part.export_state())}})
    except Exception as error:
        return f"The attached part {name!r} cannot be saved: {error}."
    return ""


class Checkpointer:
    def __init__(self, directory: Path, brain: Any) -> None:
        self._brain = brain
        self._parts: dict[str, Part] = {}
        self._unclaimed: dict[str, Any] = {}  # saved parts that nobody has attached yet
        self.folder = RunWriter(directory.resolve())
        try:
            if brain.resumed:
                self._restore()
        except BaseException:
            self.folder.release()
            raise
        self.is_open = True
        self.unsaved = False
        self._saved_at = time.monotonic()
        _open[self.folder.path] = self
        atexit.register(self.close)
        signals.exit_cleanly_when_stopped()

    def _restore(self) -> None:
        files, damaged = self.folder.newest_whole_checkpoint()
        saved = SavedNetwork.from_file(io.BytesIO(files[NETWORK_FILE]))
        state = migrations.state(snapshots.state_from_files(files), saved.metadata)
        self._brain.restore_state(state["brain"], saved)
        snapshots.restore_variables(self._brain.agent.variables, files)
        self._unclaimed = state["attached"]
        self.folder.tidy(damaged, saved.metadata)

    def attach(self, name: str, part: Part) -> None:
        if name in self._unclaimed:
            saved = self._unclaimed[name]
            try:
                part.restore_state(saved)
            except KeyError as key:  # it has been added since
                part.restore_state(part.export_state() | saved)
                log.warning("%r was saved without %s, which keeps its present value.", name, key)
            del self._unclaimed[name]
        if fault := _fault_in(name, part):
            raise UserError(f"{fault} export_state must give a dict of arrays and JSON values.")
        self._parts[name] = part

    def check_open(self) -> None:
        if not self.is_open:
            raise RuntimeError(
                "This brain was closed, or a newer one took over its folder. "
                "Make a new BrainDQN to go on."
            )

    def mark_unsaved(self) -> None:
        """Say that an attached part has changed, so that closing saves it."""
        self.unsaved = True

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """Ctrl-C waits for the block, so that what is saved on the way out is whole."""
        self.check_open()
        self.unsaved = True
        try:
            with signals.postponed():
                yield
        except DivergedError:
            self.close(save=False)
            raise

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at >= self._brain.settings.save_seconds:
            self.save()

    def save(self) -> None:
        self.check_open()
        self.unsaved = False  # after a failure, closing does not try and fail once more
        with signals.postponed(), self.folder.saving():
            network = self._brain.saved_network()
            files = {
                NETWORK_FILE: network.to_bytes(),
                **snapshots.variables_to_files(self._brain.agent.variables, network.metadata.step),
                **self._state_files(),
            }
            self.folder.write_checkpoint(files, network.metadata)
        self._saved_at = time.monotonic()

    def _state_files(self) -> dict[str, bytes]:
        def of(parts: dict[str, Part]) -> dict[str, bytes]:
            attached = self._unclaimed | {name: part.export_state() for name, part in parts.items()}
            return snapshots.state_to_files({"brain": state, "attached": attached})

        state, whole = self._brain.export_state(), {}
        with contextlib.suppress(Exception):  # a part's fault must not cost what has been learned
            return of(self._parts)
        for name, part in self._parts.items():
            if fault := _fault_in(name, part):
                log.warning("%s This checkpoint is saved without it.", fault)
            else:
                whole[name] = part
        return of(whole)

    def close(self, save: bool = True) -> None:
        if not self.is_open:
            return
        try:
            if save and self.unsaved:
                self.save()
        finally:
            self.is_open = False
            self._brain.agent.close()
            self.folder.release()
            del _open[self.folder.path]
            atexit.unregister(self.close)


class ReadOnly:
    """Stands in for the checkpointer of a brain that only plays."""

    changing = staticmethod(contextlib.nullcontext)

    def close(self) -> None:
        pass

    def __getattr__(self, name: str) -> NoReturn:
        raise RuntimeError("A brain made with learn=False neither trains nor saves.")
