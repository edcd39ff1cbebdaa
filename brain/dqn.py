"""BrainDQN: it acts, stores what happened, and learns from it."""

import logging
import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from brain import schedules
from brain.actor import Actor
from brain.backend import arguments, structure
from brain.backend.building import NetworkBuilder, say_if_code_differs
from brain.backend.q_function import QFunction
from brain.backend.tensorflow import device, keras
from brain.checkpoint.checkpointer import Checkpointer, Part, ReadOnly
from brain.checkpoint.opening import open_network, open_run
from brain.checkpoint.saved_network import SavedNetwork
from brain.learner import Learner
from brain.replay import PrioritizedReplay, Replay
from brain.settings import Settings

log = logging.getLogger(__name__)


class BrainDQN:
    """A Deep Q-Network. Call `setInitState` once, then `getAction` and `setPerception` in turn.

    actions    how many actions the game has
    directory  the run's folder: resumed if it holds a run, and saved to from then on;
               by default each script has its own, in saved_networks/
    config     `Settings` or a dict of them; on a resume, only those to change
    games      how many games are played side by side; None is one, with no leading axis
    seed       the same seed gives the same run
    learn      False plays the folder's best network greedily, and writes nothing
    network    your own function from the number of actions to a `keras.Model`
    notes      JSON values of your own, saved with the run and its networks
    init_from  a saved network for a new run to start from
    """

    def __init__(
        self,
        actions: int,
        *,
        directory: str | os.PathLike[str] | None = None,
        config: Settings | Mapping[str, Any] | None = None,
        games: int | None = None,
        seed: int | None = None,
        learn: bool = True,
        network: NetworkBuilder | None = None,
        notes: Mapping[str, Any] | None = None,
        init_from: SavedNetwork | None = None,
    ) -> None:
        self.actions, self.games, self.learns, self.device = actions, games, learn, device()
        self.checkpointer: Checkpointer | ReadOnly = ReadOnly()
        if not learn:
            saved = open_network(directory, config, actions)
            self.metadata, self.timeStep = saved.metadata, saved.metadata.step
            self._make_actor(QFunction.load(saved, network))
            return

        facts: dict[str, Any] = {"actions": actions, "games": 1 if games is None else games}
        facts |= {"own_network": network is not None} | ({"notes": notes} if notes else {})
        facts |= init_from.metadata.of_the_network() if init_from else {}
        folder, self.metadata, self.resumed = open_run(directory, config, seed, facts)
        self.timeStep = 0  # decisions so far, summed over the games
        self._frames_vary = self._warned = False
        self._make_parts(network)
        if init_from:
            self.learner.set_weights(init_from.weights)
        self.checkpointer = Checkpointer(folder, self)
        start = f"Resumed at decision {self.timeStep:,}" if self.resumed else "A new run"
        log.info("%s, with seed %d, on the %s.", start, self.metadata.seed, self.device)

    def _make_parts(self, network: NetworkBuilder | None) -> None:
        kind = PrioritizedReplay if self.settings.prioritized else Replay
        self.replay = kind(self.settings, self.metadata.games, self.metadata.reward_unit)
        self.learner = Learner(self.metadata, network)
        self._make_actor(self.learner.online)
        say_if_code_differs(self.learner.online.model, self.metadata, network)

    def _make_actor(self, q_function: QFunction) -> None:
        # With games side by side every call is a decision: the games skip the frames.
        skipping = 1 if self.games else self.settings.frames_per_action
        self.actor = Actor(q_function, self.settings, skipping)

    def setInitState(self, frame: ArrayLike) -> None:
        """Begin with the first frame of a game. A game in progress counts as truncated."""
        packed = self._packed(frame)
        with self.checkpointer.changing():
            self.actor.begin(packed)
            if self.learns:
                self.replay.start(packed)

    def getAction(self) -> np.ndarray:
        """The next action, one-hot."""
        rng = schedules.rng_for(self.metadata.seed, schedules.Purpose.EXPLORE, self.timeStep)
        return self._shaped(arguments.one_hot(self.actor.choose(self.epsilon, rng), self.actions))

    def setPerception(
        self,
        frame: ArrayLike,
        action: ArrayLike,
        reward: ArrayLike,
        terminal: ArrayLike,
        truncated: ArrayLike = False,
    ) -> None:
        """Tell what `action` led to. After an ending, `frame` is the next game's first."""
        packed = self._packed(frame)
        step = arguments.step(action, reward, terminal, truncated, self.actions, self.games)
        with self.checkpointer.changing():
            decision = self.actor.perceive(packed, step)
            if decision is None:  # a skipped frame
                return
            updates_before = schedules.updates_by(self.settings, self.timeStep)
            self.timeStep += len(packed)
            if self.learns:
                self.replay.store(decision, packed)
                updates_due = schedules.updates_by(self.settings, self.timeStep) - updates_before
                if self._sees_something(packed, updates_due):
                    for _ in range(updates_due):
                        self.learner.update(self.replay)
                self.checkpointer.save_if_due()

    def trainQNetwork(self) -> None:
        """Make one update now, besides those that `setPerception` makes."""
        self.checkpointer.check_open()
        with self.checkpointer.changing():
            if not self.learner.update(self.replay):
                raise RuntimeError("There is nothing to learn from yet: call setPerception first.")
            self.actor.forget_q_values()

    def _sees_something(self, packed: np.ndarray, updates_due: int) -> bool:
        self._frames_vary = self._frames_vary or (packed != self.replay.ring.frames[0, 0]).any()
        if updates_due and not (self._frames_vary or self._warned):
            self._warned = True
            log.warning(
                "Every frame so far has been the same constant picture, which teaches nothing. "
                "If the game's background is lit, give preprocess a threshold or invert=True."
            )
        return self._frames_vary or packed.min() != packed.max()  # a blank one is worth no update

    def q_values(self) -> np.ndarray:
        """The Q-values that `getAction` chooses by, in the game's own units."""
        return self._shaped(np.array(self.actor.q_function.in_game_units(self.actor.q_values())))

    @property
    def settings(self) -> Settings:
        return self.metadata.settings

    @property
    def epsilon(self) -> float:
        """The present chance of a random action."""
        return schedules.epsilon(self.settings, self.timeStep) if self.learns else 0.0

    @property
    def model(self) -> keras.Model:
        """The network that acts: from pixels of 0 to 1, to Q-values in the game's own units."""
        return self.actor.q_function.whole_model()

    def saved_network(self) -> SavedNetwork:
        """The average of the weights as of now, with all that it needs to be played."""
        average = self.learner.average
        return SavedNetwork(self.metadata, average.model.get_weights()).saying(
            step=self.timeStep,
            reward_unit=average.reward_unit,
            structure=self.metadata.structure or structure.describe(average.model),
            muon_weights=self.learner.muon_weights,
        )

    def _packed(self, frame: ArrayLike) -> np.ndarray:
        return self.actor.pack(arguments.frames(frame, self.settings, self.games))

    def _shaped(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.games else rows[0]

    def attach(self, name: str, part: Part) -> None:
        """Save `part` with every checkpoint. If this run has saved it before, restore it now."""
        self.checkpointer.attach(name, part)

    def save(self) -> None:
        """Write a checkpoint now."""
        self.checkpointer.save()

    def close(self) -> None:
        """Save, and let go of the folder."""
        self.checkpointer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def export_state(self) -> dict[str, Any]:
        parts = {
            name: getattr(self, name).export_state() for name in ("actor", "replay", "learner")
        }
        return parts | {"decisions": self.timeStep, "frames_vary": bool(self._frames_vary)}

    def restore_state(self, state: dict[str, Any]) -> None:
        for name in ("actor", "replay", "learner"):
            getattr(self, name).restore_state(state[name])
        self.learner.set_reward_unit(self.replay.reward_unit.value)
        self.timeStep, self._frames_vary = state["decisions"], state["frames_vary"]
