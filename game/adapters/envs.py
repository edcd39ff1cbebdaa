"""One copy of an outside game, in the form that a Gymnasium vector environment can step."""

import abc
import contextlib
import numbers
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
import pygame

from game.adapters import screens
from game.adapters.sandbox import Sandbox
from game.adapters.vector import ScreenEnv
from game.errors import GameError

WARM_UP_STEPS = 100


@dataclass
class Source:
    """How to make a game, and what its copies have in common."""

    make: Callable[[int], Any]  # from a seed
    actions: int = 0
    shape: tuple[int, ...] | None = None
    restarts_when_truncated: bool = False

    def checked(self, picture: Any) -> np.ndarray:
        array = screens.as_array(picture)
        self.shape = self.shape or array.shape
        if array.shape != self.shape:
            raise GameError(
                f"The game's screen changes its size, from {self.shape} to {array.shape}. "
                "It must keep one size."
            )
        return array


class SandboxedEnv(ScreenEnv, abc.ABC):
    game: Any
    sandbox: Sandbox

    def __init__(self, source: Source, seed: int) -> None:
        self.source = source
        self._begin(seed)
        super().__init__(source.actions)

    @abc.abstractmethod
    def _begin(self, seed: int) -> None: ...

    @property
    def resumes_exactly(self) -> bool:
        return hasattr(self.game, "export_state") and hasattr(self.game, "restore_state")

    def export_state(self) -> dict[str, Any]:
        shared, own = super().export_state(), self.sandbox.run(self.game.export_state)
        return shared | {"game": own, "sandbox": self.sandbox.export_state()}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        super().restore_state(state)
        self.sandbox.run(self.game.restore_state, state["game"])
        if "sandbox" in state:  # format 1 has none
            self.sandbox.restore_state(state["sandbox"])


class GymEnv(SandboxedEnv):
    def _begin(self, seed: int) -> None:
        self.sandbox = Sandbox(seed)
        self.env = self.sandbox.run(self.source.make, seed)
        self.game, actions = self.env.unwrapped, discrete_actions(self.env)
        self.source.actions, self._first_action = int(actions.n), int(actions.start)
        self.sandbox.only_reads_pixels = type(self.game).__module__.startswith("gymnasium.envs.")
        self._picture_in = screens.observation_reader(self.env)
        self._restart(seed)

    def _restart(self, seed: int | None = None) -> None:
        result = self.sandbox.run(self.env.reset, seed=seed)
        self._observe(_unpacked(result, "reset", "observation, info")[0])
        self.score = 0.0

    def play(self, action: int) -> float:
        result = self.sandbox.step(self.env.step, self._first_action + action)
        fields = "observation, reward, terminated, truncated, info"
        observation, reward, terminal, truncated, info = _unpacked(result, "step", fields)
        self._observe(observation)
        self.terminal, self.truncated = bool(terminal), bool(truncated and not terminal)
        own = info.get("score", getattr(self.game, "score", None))
        self.score = float(own) if _is_number(own) else self.score + float(reward)
        return float(reward)

    def _observe(self, observation: Any) -> None:
        self.screen = None
        if self._picture_in:
            self.screen = self.source.checked(self._picture_in(observation))

    def _draw(self) -> np.ndarray:
        return self.source.checked(self.sandbox.run(self.env.render))

    def export_state(self) -> dict[str, Any]:
        steps = [limit._elapsed_steps for limit in self._time_limits()]
        return super().export_state() | {"gym": [self.game.np_random.bit_generator.state, steps]}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        super().restore_state(state)
        self.game.np_random.bit_generator.state, steps = state["gym"]
        for limit, elapsed in zip(self._time_limits(), steps, strict=True):
            limit._elapsed_steps = elapsed

    def _time_limits(self) -> list[Any]:
        layers = [self.env]
        while isinstance(layers[-1], gymnasium.Wrapper):
            layers.append(layers[-1].env)
        return [layer for layer in layers if isinstance(layer, gymnasium.wrappers.TimeLimit)]

    def shut_down(self) -> None:
        self.sandbox.run(self.env.close)


class FrameStepEnv(SandboxedEnv):
    """A game with `frame_step`, which starts its next episode by itself."""

    def _begin(self, seed: int) -> None:
        """Get the first screen without costing the episode a move.

        Most such games only show a screen after a move. But an ending shows the next episode's
        first, so we play one episode away. If that takes long, a twin's first move must do.
        """
        self.make_game(seed)
        if callable(getattr(self.game, "screen", None)):
            self.screen = self.source.checked(self.sandbox.run(self.game.screen))
            return
        self.play(0)
        twins_screen = self.screen
        for action in np.random.default_rng(seed).integers(self.source.actions, size=WARM_UP_STEPS):
            if self.terminal or self.truncated:
                break
            self.play(action)
        if not self.has_restarted:
            self.make_game(seed)
            self.screen = twins_screen
        self.score, self.terminal, self.truncated = 0.0, False, False

    def make_game(self, seed: int) -> None:
        self.sandbox = Sandbox(seed)
        self.game = self.sandbox.run(self.source.make, seed)
        self.score, self.has_restarted = 0.0, False
        self._first_score = getattr(self.game, "score", 0)
        self._scores: list[Any] = []  # the values that `game.score` took in this step
        if _is_number(getattr(self.game, "score", None)):
            _note_scores(self.game, self._scores)

    def _restart(self) -> None:
        if not self.has_restarted:
            self.shut_down()
            self._begin(self.sandbox.run(random.getrandbits, 31))
        self.score, self.has_restarted = 0.0, False

    def play(self, action: int) -> float:
        one_hot = np.zeros(self.source.actions, int)
        one_hot[action] = 1
        self._scores[:] = [self.score]
        result = self.sandbox.step(self.game.frame_step, one_hot)
        picture, reward, ended = _unpacked(result, "frame_step", "screen, reward, terminal")
        self.screen = self.source.checked(picture)
        if self.screen is picture:  # copies of the game may all draw into one array
            self.screen = self.screen.copy("K")
        self.truncated = bool(getattr(self.game, "truncated", False))
        if self.truncated:
            with contextlib.suppress(AttributeError):  # some games set it only at an ending
                self.game.truncated = False
        self.terminal = bool(ended) and not self.truncated
        self.has_restarted = bool(ended) or (self.truncated and self.source.restarts_when_truncated)

        own: Any = getattr(self.game, "score", None)
        if not _is_number(own):
            own = self.score + reward
        elif self.has_restarted and own == self._first_score:  # the restart may have wiped it
            own = self._scores[-2] if len(self._scores) > 1 else self.score
        self.score = float(own)
        return float(reward)

    def is_x_first(self) -> bool:
        """Whether the last screen came from pygame's `surfarray`."""
        if self.sandbox.window is None:
            return False
        columns = pygame.surfarray.array3d(self.sandbox.window)
        is_symmetric = np.array_equal(columns, columns.swapaxes(0, 1))
        return np.array_equal(self.render(), columns) and not is_symmetric

    def restore_state(self, state: Mapping[str, Any]) -> None:
        super().restore_state(state)
        self.has_restarted = self.terminal or self.truncated

    def shut_down(self) -> None:
        if callable(getattr(self.game, "close", None)):
            self.sandbox.run(self.game.close)


def discrete_actions(env: gymnasium.Env) -> gymnasium.spaces.Discrete:
    if not isinstance(env.action_space, gymnasium.spaces.Discrete):
        is_box = isinstance(env.action_space, gymnasium.spaces.Box)
        kind = "continuous" if is_box else type(env.action_space).__name__
        raise GameError(f"A DQN needs a few discrete actions, and this game's are {kind}.")
    return env.action_space


def _note_scores(game: Any, scores: list[Any]) -> None:
    """An episode's last points and the restart come in one step, so we watch every change."""
    kind: Any = type(game)

    def note(self: Any, name: str, value: Any) -> None:
        if name == "score":
            scores.append(value)
        kind.__setattr__(self, name, value)

    with contextlib.suppress(TypeError, AttributeError):  # not every class allows it
        game.__class__ = type(kind.__name__, (kind,), {"__setattr__": note, "__slots__": ()})


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real)


def _unpacked(result: Any, method: str, fields: str) -> Any:
    if not isinstance(result, tuple | list) or len(result) != fields.count(",") + 1:
        raise GameError(f"The game's {method} must return ({fields}).")
    return result
