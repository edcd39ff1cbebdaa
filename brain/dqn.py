"""BrainDQN: a player that also explores, remembers, learns and saves."""

import contextlib
import logging
import os
import secrets
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np

from brain import schedules
from brain.actor import Actor
from brain.backend.q_function import NetworkBuilder, QFunction
from brain.backend.tensorflow import choose_device, keras
from brain.checkpoint import signals
from brain.checkpoint.checkpointer import Checkpointer, Part, take_over
from brain.checkpoint.run_folder import RunFolder
from brain.checkpoint.saved_network import Metadata, SavedNetwork
from brain.errors import DivergedError, UserError
from brain.replay import Decision
from brain.settings import FIXED, Settings, changes, check_memory, validated
from brain.trainer import Trainer

log = logging.getLogger(__name__)


class BrainDQN(Actor):
    """A Deep Q-Network. Call `setInitState` once, then `getAction` and `setPerception` in turn.

    actions    how many actions the game has
    directory  the run's folder: resumed if it holds a run, and saved to from then on
    config     `Settings` or a dict of them; on a resume, only those to change
    games      how many games are played side by side; None is one, with no leading axis
    seed       the same seed gives the same run
    learn      False plays the folder's best network greedily, and writes nothing
    network    your own function from the number of actions to a `keras.Model`
    notes      JSON values of your own, saved with the run and its networks
    """

    def __init__(
        self,
        actions: int,
        *,
        directory: str | os.PathLike[str] = "saved_networks/brain",
        config: Settings | Mapping[str, Any] | None = None,
        games: int | None = None,
        seed: int | None = None,
        learn: bool = True,
        network: NetworkBuilder | None = None,
        notes: Mapping[str, Any] | None = None,
    ) -> None:
        self.learns, self.device = learn, choose_device()
        folder = RunFolder(Path(directory).expanduser())
        facts: dict[str, Any] = {"actions": actions, "own_network": network is not None}
        if not learn:
            saved = folder.network()
            self.metadata = _describe(saved.metadata, config, facts)
            super().__init__(
                QFunction.load(SavedNetwork(self.metadata, saved.weights), network), actions, games
            )
            self._decisions_played = saved.metadata.step
            return

        take_over(folder.path)
        earlier = folder.description()
        self.resumed = earlier is not None
        facts |= {"games": 1 if games is None else games} | ({"notes": notes} if notes else {})
        if earlier is None:
            facts["seed"] = secrets.randbits(31) if seed is None else seed
        elif seed not in (None, earlier.seed):
            log.warning("This run keeps its seed, %d: a seed is for a new run.", earlier.seed)
        self.metadata = _describe(earlier, config, facts)
        check_memory(self.metadata.settings)

        self._trainer = Trainer(self.metadata, network)
        super().__init__(self._trainer.learner.online, actions, games)
        self._checkpointer = Checkpointer(
            folder.path, self.metadata, self._trainer, self, self.resumed
        )
        start = f"Resumed at decision {self.timeStep:,}" if self.resumed else "A new run"
        log.info("%s, with seed %d, on the %s.", start, self.metadata.seed, self.device)

    @property
    def timeStep(self) -> int:
        """Decisions so far, summed over the games."""
        return self._trainer.decisions if self.learns else self._decisions_played

    @property
    def epsilon(self) -> float:
        """The present chance of a random action."""
        return schedules.epsilon(self.settings, self.timeStep) if self.learns else 0.0

    @property
    def model(self) -> keras.Model:
        """The network that acts."""
        return self.q_function.model

    @property
    def trainer(self) -> Trainer:
        """The replay, the learner and their figures."""
        self._check_learns()
        return self._trainer

    @property
    def checkpointer(self) -> Checkpointer:
        """The run's folder and its checkpoints."""
        self._check_learns()
        return self._checkpointer

    def _check_learns(self) -> None:
        if not self.learns:
            raise RuntimeError("A brain made with learn=False neither trains nor saves.")

    def _begin(self, packed: np.ndarray) -> None:
        with self._changing():
            super()._begin(packed)
            if self.learns:
                self._trainer.replay.start(packed)

    def _choose(self) -> np.ndarray:
        """Epsilon-greedy: mostly the best action, and now and then any."""
        best = super()._choose()
        rng = schedules.rng_for(self.metadata.seed, schedules.Purpose.EXPLORE, self.timeStep)
        explore = rng.random(len(best)) < self.epsilon
        return np.where(explore, rng.integers(self.actions, size=len(best)), best)

    def _conclude(self, decision: Decision, packed: np.ndarray) -> None:
        with self._changing():
            super()._conclude(decision, packed)
            if self.learns:
                self._trainer.store(decision, packed)
                self._checkpointer.save_if_due()
            else:
                self._decisions_played += len(packed)

    def trainQNetwork(self) -> None:
        """Make one update now, besides those that `setPerception` makes."""
        with self._changing():
            if not self.trainer.update():
                raise RuntimeError("There is nothing to learn from yet: call setPerception first.")
            self._q_values = None

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        """Ctrl-C waits for the block, so that what is saved on the way out is whole."""
        if not self.learns:
            yield
            return
        self._checkpointer.check_open()
        self._checkpointer.unsaved = True
        try:
            with signals.postponed():
                yield
        except DivergedError:
            self._checkpointer.close(save=False)
            raise

    def attach(self, name: str, part: Part) -> None:
        """Save `part` with every checkpoint. If this run has saved it before, restore it now."""
        self.checkpointer.attach(name, part)

    def save(self) -> None:
        """Write a checkpoint now."""
        self.checkpointer.save()

    def close(self) -> None:
        """Save, and let go of the folder."""
        if self.learns:
            self._checkpointer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _describe(
    saved: Metadata | None, config: Settings | Mapping[str, Any] | None, facts: dict[str, Any]
) -> Metadata:
    """Lay what the caller asked for over what was saved."""
    asked = config.model_dump(exclude_unset=True) if isinstance(config, Settings) else config
    if not isinstance(asked, Mapping | None):
        raise UserError(f"config must be a Settings object or a dict, not {type(asked).__name__}.")
    settings = validated(Settings, dict(saved.settings if saved else {}) | dict(asked or {}))
    metadata = validated(Metadata, dict(saved or {}) | facts | {"settings": settings})
    if saved:
        changes(saved, metadata, fixed={"actions", "games", "own_network"})
        for change in changes(saved.settings, settings, FIXED):
            log.info(change)
    return metadata
