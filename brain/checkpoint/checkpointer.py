"""Keeps a run safe: resumes it, saves it in time, and lets only one brain write to it."""

import atexit
import contextlib
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NoReturn, Protocol

from brain.checkpoint import migrations, signals, snapshots
from brain.checkpoint.run_writer import RunWriter
from brain.checkpoint.saved_network import NETWORK_FILE, Metadata, SavedNetwork
from brain.errors import DivergedError
from brain.learner import Learner

_open: dict[Path, "Checkpointer"] = {}


class Part(Protocol):
    """Anything with state: a dict of arrays, JSON values and further such dicts."""

    def export_state(self) -> dict[str, Any]: ...

    def restore_state(self, state: dict[str, Any]) -> None: ...


def take_over(directory: Path) -> None:
    """Save and close any brain of this process that has the folder, as a notebook leaves one."""
    if checkpointer := _open.get(directory.resolve()):
        checkpointer.close(save=checkpointer.folder.still_there())


class Checkpointer:
    def __init__(
        self, directory: Path, metadata: Metadata, learner: Learner, brain: Any, resume: bool
    ) -> None:
        self._metadata, self._learner, self._brain = metadata, learner, brain
        self._parts: dict[str, Part] = {}
        self._unclaimed: dict[str, Any] = {}  # saved parts that nobody has attached yet
        self.folder = RunWriter(directory.resolve())
        try:
            if resume:
                self._restore()
        except BaseException:
            self.folder.release()
            raise
        self.is_open = True
        self.unsaved = False
        self._mark_saved()
        _open[self.folder.path] = self
        atexit.register(self.close)
        signals.exit_cleanly_when_stopped()

    def _restore(self) -> None:
        files, damaged = self.folder.newest_whole_checkpoint()
        saved = SavedNetwork.from_bytes(files[NETWORK_FILE])
        self._learner.average.set_weights(saved.weights)  # explains a network that has been edited
        snapshots.restore_variables(self._learner.variables, files)
        state = snapshots.state_from_files(files)
        if saved.metadata.format == 1:
            state = migrations.state_from_format_1(state)
        self._brain.restore_state(state["brain"])
        self._unclaimed = state["attached"]
        self.folder.tidy(damaged, saved.metadata)

    def attach(self, name: str, part: Part) -> None:
        if name in self._unclaimed:
            part.restore_state(self._unclaimed[name])
            del self._unclaimed[name]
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

    def network(self, rank: tuple[float, ...] = ()) -> SavedNetwork:
        """The average of the weights, as of now."""
        metadata = self._metadata.model_copy(update={"step": self._brain.timeStep, "rank": rank})
        return SavedNetwork(metadata, self._learner.average.model.get_weights())

    def save_if_due(self) -> None:
        settings = self._metadata.settings
        if (
            self._learner.updates - self._saved_updates >= settings.save_updates
            or time.monotonic() - self._saved_at >= settings.save_seconds
        ):
            self.save()

    def save(self, rank: tuple[float, ...] = ()) -> None:
        """`rank` is how the present network did, if it has been evaluated."""
        self.check_open()
        self.unsaved = False  # after a failure, closing does not try and fail once more
        with signals.postponed(), self.folder.saving():
            attached = {name: part.export_state() for name, part in self._parts.items()}
            state = {"brain": self._brain.export_state(), "attached": self._unclaimed | attached}
            network = self.network(rank)
            files = {
                NETWORK_FILE: network.to_bytes(),
                **snapshots.variables_to_files(self._learner.variables, network.metadata.step),
                **snapshots.state_to_files(state),
            }
            self.folder.write_checkpoint(files, network.metadata)
        self._mark_saved()

    def _mark_saved(self) -> None:
        self._saved_at, self._saved_updates = time.monotonic(), self._learner.updates

    def close(self, save: bool = True) -> None:
        if not self.is_open:
            return
        try:
            if save and self.unsaved:
                self.save()
        finally:
            self.is_open = False
            self._learner.close()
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
