"""BrainDQN: it acts, stores what happened, and learns from it."""

import logging
import math
import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from brain import schedules
from brain.actor import Actor
from brain.backend import arguments, limits, structure
from brain.backend.building import NetworkBuilder, say_if_code_differs
from brain.backend.doubts import Doubts
from brain.backend.q_function import QFunction
from brain.backend.sight import Sight, needs_eyes
from brain.backend.tensorflow import device, keras
from brain.checkpoint.checkpointer import Checkpointer, Part, ReadOnly
from brain.checkpoint.logs import LoopLogs
from brain.checkpoint.opening import open_network, open_run
from brain.checkpoint.saved_network import SavedNetwork
from brain.learner import Learner
from brain.replay import Decision, PrioritizedReplay, Replay
from brain.settings import Settings

log = logging.getLogger(__name__)
PARTS = "actor", "replay", "learner", "doubts"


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
    keep_logs  False leaves metrics.csv and episodes.csv to the caller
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
        keep_logs: bool = True,
    ) -> None:
        self.actions, self.games, self.learns, self.device = actions, games, learn, device()
        self.checkpointer: Checkpointer | ReadOnly = ReadOnly()
        self._network, self.doubts, self._logs = network, Doubts(), None
        if not learn:
            saved = open_network(directory, config, actions)
            self.metadata, self.timeStep = saved.metadata, saved.metadata.step
            self._make_actor(QFunction.load(saved, network), saved)
            return

        facts: dict[str, Any] = {"actions": actions, "games": 1 if games is None else games}
        facts |= {"own_network": network is not None} | ({"notes": notes} if notes else {})
        facts |= init_from.metadata.of_the_network() if init_from else {}
        folder, self.metadata, self.resumed = open_run(directory, config, seed, facts)
        self.timeStep = 0  # decisions so far, summed over the games
        self._make_parts(init_from)
        self.checkpointer = Checkpointer(folder, self)
        self._logs = LoopLogs(self) if keep_logs else None
        start = f"Resumed at decision {self.timeStep:,}" if self.resumed else "A new run"
        log.info("%s, with seed %d, on the %s.", start, self.metadata.seed, self.device)

    def _make_parts(self, source: SavedNetwork | None = None) -> None:
        kind = PrioritizedReplay if self.settings.prioritized else Replay
        self.replay = kind(self.settings, self.metadata.games, self.metadata.reward_unit)
        self.learner = Learner(self.metadata, self._network)
        self._make_actor(self.learner.online, source)
        say_if_code_differs(self.learner.online.model, self.metadata, self._network)
        if source:
            self.learner.set_weights(source.weights)

    def _make_actor(self, q_function: QFunction, source: SavedNetwork | None) -> None:
        # With games side by side every call is a decision: the games skip the frames.
        skipping = 1 if self.games else self.settings.frames_per_action
        self.actor = Actor(q_function, self.settings, skipping)
        self.sight = Sight(self.settings, source.eyes if source else None)

    def setInitState(self, frame: Any) -> None:
        """Begin with the first screen of a game. A game in progress counts as truncated."""
        with self.checkpointer.changing():
            if self.learns and self.settings.eyes == "auto":
                self._choose_eyes(frame)
            if self.learns:
                self.sight.begin_survey(frame, self.games, self.actions)
            self._begin(frame)
            if self._logs:
                self._logs.begin()
        if self.learns and self.metadata.script and not self.timeStep:
            self.save()  # so that a script that starts meanwhile sees whose folder this is

    def getAction(self) -> np.ndarray:
        """The next action, one-hot."""
        hold = 1 if self.sight.survey else self.settings.longest_hold
        random_actions = schedules.random_actions(
            self.metadata.seed, self.timeStep, self.epsilon, self.games or 1, self.actions, hold
        )
        return self._shaped(arguments.one_hot(self.actor.choose(random_actions), self.actions))

    def setPerception(
        self,
        frame: Any,
        action: ArrayLike,
        reward: ArrayLike,
        terminal: ArrayLike,
        truncated: ArrayLike = False,
    ) -> None:
        """Tell what `action` led to. After an ending, `frame` is the next game's first screen."""
        step = arguments.step(action, reward, terminal, truncated, self.actions, self.games)
        with self.checkpointer.changing():
            frames = self.sight.pack(frame, self.games)
            decision = self.actor.perceive(frames, step)
            if decision is None:  # a skipped frame
                return
            self.timeStep += len(frames)
            if not self.learns:
                return

            self.doubts.note(frames, decision)
            if self.sight.survey:  # the first random play only sets up the eyes
                self._survey(frame, decision)
            else:
                self.replay.store(decision, frames)
                for _ in range(self._updates_due(frames)):
                    self.learner.update(self.replay)

            if self._logs:
                self._logs.note(decision)
            self.checkpointer.save_if_due()

    def trainQNetwork(self) -> None:
        """Make one update now, besides those that `setPerception` makes."""
        self.checkpointer.check_open()
        with self.checkpointer.changing():
            if not self.learner.update(self.replay) and not self.timeStep:
                raise RuntimeError("There is nothing to learn from yet: call setPerception first.")
            self.actor.forget_q_values()

    def _survey(self, frame: Any, decision: Decision) -> None:
        self.sight.add_to_survey(frame, self.games, decision)
        if not self.sight.survey:
            for choice in self.sight.choices():
                log.info(choice)
            self._begin(frame)

    def _begin(self, frame: Any) -> None:
        frames = self.sight.pack(frame, self.games)
        self.actor.begin(frames)
        if self.learns and not self.sight.survey:
            self.replay.start(frames)

    def _choose_eyes(self, frame: Any) -> None:
        """The first screen decides. The eyes' planes need a network with more inputs."""
        chosen: dict[str, Any] = {"eyes": "off"}
        if needs_eyes(frame, self.settings, self.games):
            chosen = {"eyes": "on", "planes": 1} if self._network else {"eyes": "on"}
        settings = self.settings.model_copy(update=chosen)
        self.metadata = self.metadata.model_copy(update={"settings": settings})
        if settings.eyes == "on":
            limits.check_all(settings, self.metadata.games)
            self.learner.close()
            self._make_parts()

    def _updates_due(self, frames: np.ndarray) -> int:
        now = self.timeStep - self.sight.surveyed
        due = schedules.updates_between(self.settings, now - len(frames), now)
        if due:
            self.doubts.warn_once()
        is_blank = not self.doubts.frames_vary and frames.min() == frames.max()
        return 0 if is_blank else due

    def q_values(self) -> np.ndarray:
        """The Q-values that `getAction` chooses by, in the game's own units."""
        return self._shaped(np.array(self.actor.q_function.in_game_units(self.actor.q_values())))

    @property
    def settings(self) -> Settings:
        return self.metadata.settings

    @property
    def epsilon(self) -> float:
        """The present chance of a random action."""
        if not self.learns:
            return 0.0
        if self.sight.survey:
            return 1.0
        return schedules.epsilon(self.settings, self.timeStep - self.sight.surveyed)

    @property
    def recent_score(self) -> float:
        """The mean, over the last 100 episodes of training, of an episode's rewards."""
        return self._logs.logs.recent_score if self._logs else math.nan

    @property
    def model(self) -> keras.Model:
        """The network that acts: from pixels of 0 to 1, to Q-values in the game's own units."""
        return self.actor.q_function.whole_model()

    def saved_network(self) -> SavedNetwork:
        """The average of the weights as of now, with all that it needs to be played."""
        average = self.learner.average
        return SavedNetwork(
            self.metadata, average.model.get_weights(), self.sight.saved_eyes()
        ).saying(
            step=self.timeStep,
            reward_unit=average.reward_unit,
            structure=self.metadata.structure or structure.describe(average.model),
            muon_weights=self.learner.muon_weights,
        )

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
        parts = {name: getattr(self, name).export_state() for name in (*PARTS, "sight")}
        return parts | {"decisions": self.timeStep}

    def restore_state(self, state: dict[str, Any], eyes: dict[str, np.ndarray] | None) -> None:
        self.timeStep, self.sight = state["decisions"], Sight(self.settings, eyes)
        self.sight.restore_state(state["sight"], self.actions)
        for name in PARTS:
            getattr(self, name).restore_state(state[name])
        self.learner.set_reward_unit(self.replay.scale.unit)
