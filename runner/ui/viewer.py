"""One game at a person's speed, played by a network or by a person."""

from typing import Any

import numpy as np

from brain.actor import Actor
from brain.frame_skip import FrameSkip
from brain.replay import Decision
from game.base import Outcome
from runner.config import RunConfig
from runner.evaluation import Player
from runner.seeds import Use, seed_for
from runner.ui.saliency import heat_of_frame

LINGER_SECONDS = 1.0  # on the last picture of a game
REPEAT_SECONDS = 0.3, 0.1  # the first time, and then


class Viewer:
    """A person's game: it goes where `wish` says, and waits to be restarted."""

    def __init__(self, config: RunConfig, seed: int | None) -> None:
        seed = None if seed is None else seed_for(Use.SHOWING, seed)
        # A script is shown a decision at a time, so that it gets its keys just as in training.
        self.games = config.make_games(1, seed, skip=config.script.games.kind == "script")
        self._steps_a_second = self.games.frames_per_second / self.games.frames_per_action
        self.score = self.best = 0.0
        self.ending = ""
        self.wish: int | None = None
        self.held: set[str] = set()
        self.progress = 1.0  # through the present frame
        self.frames_since_ending = 0
        self.recorder: Any = None
        self._until_repeat = 0.0

    def take_turn(self, seconds: float) -> None:
        """A step for each press. A key that is held repeats, as in typing."""
        self._until_repeat -= seconds
        is_held = not self.held.isdisjoint(self.games.keys)
        if self.ending:
            self.advance(seconds)
        elif self.wish is not None or (is_held and self._until_repeat <= 0):
            self._until_repeat = REPEAT_SECONDS[self.wish is None]
            self.step()
            self.wish = None

    def advance(self, seconds: float) -> None:
        self.progress += seconds * self._steps_a_second
        while self.progress > 1:
            self.progress -= 1
            self.step()

    def step(self) -> None:
        if self.ending:
            self.frames_since_ending += 1
            return
        outcome = self._play()
        self.score = float(outcome.score[0])
        self.best = max(self.best, self.score)
        if outcome.terminal[0] or outcome.truncated[0]:
            self.ending = (
                "Won!" if outcome.won[0] else "Game over" if outcome.terminal[0] else "Time is up"
            )

    def _play(self) -> Outcome:
        action, self.wish = self.games.steer(self.wish, self.held)
        if (legal := self.games.legal()) is not None and not legal[0, action]:
            self.wish = None
            return Outcome(*np.array([[0], [0], [0], [self.score], [0]]))  # it waits for another
        return (
            self.recorder.step(self.games, action) if self.recorder else self.games.step([action])
        )

    def restart(self) -> None:
        if self.recorder:
            self.recorder.end()
        self.games.reset()
        self.progress = 1.0
        self.score, self.ending, self.wish, self.frames_since_ending = 0, "", None, 0

    @property
    def has_lingered(self) -> bool:
        return self.frames_since_ending >= LINGER_SECONDS * self._steps_a_second

    @property
    def shown_progress(self) -> float:
        return 1.0 if self.frames_since_ending else self.progress

    def picture(self) -> np.ndarray:
        return self.games.picture(0, self.shown_progress)


class NetworkViewer(Viewer):
    """A network's games, one after another."""

    def __init__(self, config: RunConfig, seed: int | None, player: Player) -> None:
        super().__init__(config, seed)
        self.sight = player.sight
        self.actor = Actor(player.q_function, config.settings)
        frames = config.settings.frames_per_action // self.games.frames_per_action
        self._skip = FrameSkip(frames, config.settings.repeat_action)
        self.actor.begin(self._frame())
        self._heat: tuple[np.ndarray, np.ndarray] | None = None  # with the Q-values it explains

    def heat(self) -> np.ndarray:
        """The saliency of the present state. It is costly, so it lasts as long as the Q-values."""
        actor, q_values = self.actor, self.actor.q_values()
        if self._heat is None or self._heat[1] is not q_values:
            self._heat = (
                heat_of_frame(actor.q_function, actor.stacks()[0], actor.settings),
                q_values,
            )
        return self._heat[0]

    def step(self) -> None:
        super().step()
        if self.has_lingered:
            self.restart()
            self.actor.begin(self._frame())

    def _play(self) -> Outcome:
        self.actor.legal = self.games.legal()
        if (action := self._skip.action(self.actor.legal)) is None:
            action = self.actor.best_actions()
        outcome = self.games.step(action)
        step = Decision(action, outcome.reward, outcome.terminal, outcome.truncated)
        if self._skip.add(step) and not step.ended[0]:
            self.actor.see(self._frame())
        return outcome

    def _frame(self) -> np.ndarray:
        return self.sight.pack(self.games.frames(), 1)
