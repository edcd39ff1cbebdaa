"""BrainDQN: the shell around the agent of dqn.py, which is where the algorithm is.

It checks what it is given, passes screens through the eyes, keeps the logs, and saves.
"""

import logging
import math
import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from brain import arguments, limits, schedules
from brain.actor import Actor
from brain.backend.tensorflow import device, keras
from brain.building import NetworkBuilder, build_model, load_q_function, say_if_code_differs
from brain.checkpoint import structure
from brain.checkpoint.checkpointer import Checkpointer, Part, ReadOnly
from brain.checkpoint.opening import open_network, open_run
from brain.checkpoint.saved_network import SavedNetwork
from brain.demonstrations import Demonstration, Demonstrations
from brain.doubts import Doubts
from brain.dqn import Agent
from brain.eyes.sight import Sight, with_eyes_chosen
from brain.film import Film
from brain.frame_skip import FrameSkip
from brain.logs.run_logs import RunLogs
from brain.replay import Decision, LastStates
from brain.settings import Settings

log = logging.getLogger(__name__)
PARTS = "agent", "sight", "skip", "doubts", "logs", "demonstrations"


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
    keep_logs  False leaves it to the caller to add episodes and rows to `logs`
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
        self._network, self.doubts, self._may_need_eyes = network, Doubts(), False
        self._last_states: LastStates = {}
        self.demonstrations = Demonstrations()
        if not learn:
            saved = open_network(directory, config, actions)
            self.metadata, self.timeStep = saved.metadata, saved.metadata.step
            self._use(Actor(load_q_function(saved, network), self.settings), saved)
            return

        facts: dict[str, Any] = {"actions": actions, "games": 1 if games is None else games}
        facts |= {"own_network": network is not None} | ({"notes": notes} if notes else {})
        facts |= init_from.metadata.of_the_network() if init_from else {}
        folder, self.metadata, self.resumed = open_run(directory, config, seed, facts)
        self.timeStep = 0  # decisions so far, summed over the games
        self._make_agent(init_from)
        self.logs = RunLogs(folder, self, keep_logs)
        self.checkpointer = Checkpointer(folder, self)
        start = f"Resumed at decision {self.timeStep:,}" if self.resumed else "A new run"
        log.info("%s, with seed %d, on the %s.", start, self.metadata.seed, self.device)

    def setInitState(self, frame: Any) -> None:
        """Begin with the first screen of a game. A game in progress counts as truncated."""
        with self.checkpointer.changing():
            self._may_need_eyes |= self.learns and self.settings.eyes == "auto"
            self._choose_eyes(frame)
            self._begin(frame)
            if self.learns:
                self.logs.begin()
        if self.learns and self.metadata.script and not self.timeStep:
            self.save()  # so that a script that starts meanwhile sees whose folder this is

    def getAction(self, legal: ArrayLike | None = None) -> np.ndarray:
        """The next action, one-hot. `legal` says for each action whether it may be played now."""
        self._check_begun()
        given = arguments.legal(legal, self.actions, self.games)
        if (numbers := self.skip.action(given)) is None:
            self.actor.legal = self.actor.legal if given is None else given
            numbers = self._choose()
        return self._shaped(arguments.one_hot(numbers, self.actions))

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
        self._check_begun()
        with self.checkpointer.changing():
            if self._choose_eyes(frame):
                self._begin(frame)
            frames = self.sight.pack(frame, self.games)
            if decision := self.skip.add(step):
                self.timeStep += len(frames)
                if self.learns:
                    self._learn_from(decision, frame, frames)
                else:
                    self.actor.see(frames, decision.ended)

    def setLastScreen(self, screen: Any, game: int = 0, legal: ArrayLike | None = None) -> None:
        """Before a truncated `setPerception`: the screen on which the time ran out."""
        mask = arguments.legal(legal, self.actions, None)
        self._last_states[game] = self.sight.pack(screen, None)[0], mask

    def add_demonstration(
        self,
        screens: Sequence[Any],
        actions: ArrayLike,
        rewards: ArrayLike,
        terminal: bool = True,
        legal: ArrayLike | None = None,
    ) -> None:
        """One episode to learn from: each action, the screen before it, and its reward."""
        steps = arguments.episode(len(screens), actions, rewards, legal, self.actions)
        self.checkpointer.check_open()
        film = Film.of(self.sight.as_bytes(screens[step]) for step in range(len(steps[0])))
        if self.actor.has_begun and not self._may_need_eyes:
            self.sight.pack(next(film.screens()), None)  # a mistake is told now, and not later
        how = 1 if self.games else self.settings.frames_per_action, self.settings.repeat_action
        with self.checkpointer.changing():
            self.demonstrations.append(Demonstration(film, *steps, bool(terminal), *how))

    def trainQNetwork(self) -> None:
        """Make one update now, besides those that `setPerception` makes."""
        self.checkpointer.check_open()
        if not self.timeStep:
            raise RuntimeError("There is nothing to learn from yet: call setPerception first.")
        with self.checkpointer.changing():
            self.agent.update()

    def _check_begun(self) -> None:
        if not self.actor.has_begun:
            raise RuntimeError("The brain has seen no frame yet: call setInitState(frame) first.")

    def _choose(self) -> np.ndarray:
        if not self.learns:
            return self.actor.best_actions()
        if not self.sight.survey:
            return self.agent.choose()
        shape, legal = (self.games or 1, self.actions), self.actor.legal
        return schedules.random_actions(self.metadata.seed, self.timeStep, 1, shape, legal)

    def _learn_from(self, decision: Decision, screens: Any, frames: np.ndarray) -> None:
        self.doubts.note(frames, decision, self.sight.blind_spots.share)
        if self.sight.survey:  # the first random play only sets up the eyes
            self.actor.see(frames, decision.ended)
            played, shown = (decision.action, decision.ended), self.demonstrations.some_screens()
            if self.sight.add_to_survey(screens, self.games, *played, shown):
                log.info("\n".join(self.sight.choices()))
                self._begin(screens)
        else:
            self.agent.store(decision, frames, self._last_states)
            if schedules.updates_between(self.settings, 0, self.agent.decisions):
                self._take_demonstrations()  # by the first update, the eyes are settled
                self.doubts.warn_once()
            if not self.doubts.sees_nothing:
                self.agent.learn()
        self._last_states = {}
        self.logs.note(decision)
        self.checkpointer.save_if_due()

    def _take_demonstrations(self) -> None:
        while self.demonstrations:
            shown = self.demonstrations.pop(0)
            frames = np.concatenate([self.sight.pack(screen, None) for screen in shown.screens()])
            self.agent.examples.add(frames, *shown.decisions(), shown.terminal)
            self.agent.replay.scale.count(shown.rewards, has_learned=bool(self.agent.updates))
            self.doubts.rewarded |= bool(shown.rewards.any())

    def _begin(self, screens: Any) -> None:
        if self.learns:
            self.sight.begin_survey(screens, self.games, self.actions)
        frames = self.sight.pack(screens, self.games)
        self.skip.clear()
        if self.learns and not self.sight.survey:
            self.agent.head_start = self.timeStep - self.agent.decisions
            self.agent.begin(frames)
        else:
            self.actor.begin(frames)

    def _choose_eyes(self, screens: Any) -> bool:
        """Until learning begins, any screen may show a need of eyes. Returns whether this did."""
        if not self._may_need_eyes:
            return False
        settings = with_eyes_chosen(self.settings, screens, self.games, bool(self._network))
        self._may_need_eyes = settings.eyes == "off" and not self.agent.updates
        if self.agent.updates:
            return False
        self.metadata = self.metadata.model_copy(update={"settings": settings})
        if settings.eyes == "on":  # their planes need a network with more inputs
            limits.check_all(settings, self.metadata.games)
            self.agent.close()
            self._make_agent()
        return settings.eyes == "on"

    def _make_agent(self, source: SavedNetwork | None = None) -> None:
        run = self.metadata
        make_model = partial(build_model, run, self._network)
        self.agent = Agent(
            make_model, run.settings, run.games, run.seed, run.reward_unit, run.muon_weights
        )
        self._use(self.agent.actor, source)
        say_if_code_differs(self.agent.online.model, run, self._network)
        if source:
            self.agent.set_weights(source.weights)

    def _use(self, actor: Actor, source: SavedNetwork | None) -> None:
        self.actor, self.sight = actor, Sight(self.settings, source.eyes if source else None)
        # With games side by side every call is a decision: the games skip the frames.
        frames = 1 if self.games else self.settings.frames_per_action
        self.skip = FrameSkip(frames, self.settings.repeat_action)

    def _shaped(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.games else rows[0]

    def q_values(self) -> np.ndarray:
        """The Q-values that `getAction` chooses by, in the game's own units."""
        self._check_begun()
        return self._shaped(np.array(self.actor.q_function.in_game_units(self.actor.q_values())))

    @property
    def settings(self) -> Settings:
        return self.metadata.settings

    @property
    def epsilon(self) -> float:
        """The present chance of a random action."""
        if not self.learns:
            return 0.0
        return 1.0 if self.sight.survey else self.agent.epsilon

    @property
    def recent_score(self) -> float:
        """The mean, over the last 100 episodes of training, of an episode's rewards."""
        return self.logs.recent_score if self.learns else math.nan

    @property
    def model(self) -> keras.Model:
        """The network that acts: from pixels of 0 to 1, to Q-values in the game's own units."""
        return self.actor.q_function.whole_model()

    def saved_network(self) -> SavedNetwork:
        """The average of the weights as of now, with all that it needs to be played."""
        average = self.agent.average
        return SavedNetwork(
            self.metadata, average.model.get_weights(), self.sight.saved_eyes()
        ).saying(
            step=self.timeStep,
            reward_unit=average.reward_unit,
            structure=self.metadata.structure or structure.describe(average.model),
            muon_weights=self.agent.optimizer.muon_weights,
        )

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
        parts = {name: getattr(self, name).export_state() for name in PARTS}
        return parts | {"decisions": self.timeStep}

    def restore_state(self, state: dict[str, Any], saved: SavedNetwork) -> None:
        self.agent.average.set_weights(saved.weights)  # explains any mismatch
        self.timeStep = state["decisions"]
        self._use(self.actor, saved)
        for name in PARTS:
            getattr(self, name).restore_state(state[name])
