"""Our contract for many games, on top of a Gymnasium vector environment."""

import abc
import contextlib
import functools
from collections.abc import Mapping
from typing import Any

import cv2
import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, SyncVectorEnv

from game.base import BaseGames, Frames


class ScreenEnv(gymnasium.Env):
    """One game that waits after an ending. Its screen is drawn only when `render` asks for it.

    A vector environment does not let an ended game wait, so endings travel in the observation.
    """

    observation_space = gymnasium.spaces.MultiBinary(2)
    screen: np.ndarray | None = None
    score = 0.0
    terminal = truncated = False

    def __init__(self, actions: int) -> None:
        self.action_space = gymnasium.spaces.Discrete(actions)
        self._is_fresh = True

    @abc.abstractmethod
    def play(self, action: int) -> float:
        """Return the reward, and set `screen`, `score`, `terminal` and `truncated`."""

    @abc.abstractmethod
    def _restart(self) -> None: ...

    def _draw(self) -> np.ndarray:
        """For games that leave `screen` as None."""
        raise NotImplementedError

    @abc.abstractmethod
    def shut_down(self) -> None:
        """Not `close`, since a vector environment that is thrown away may call that."""

    @property
    def resumes_exactly(self) -> bool:
        return True

    def step(self, action: Any) -> Any:
        reward = 0.0 if self.terminal or self.truncated else self.play(int(action))
        self._is_fresh = False
        return (self.terminal, self.truncated), reward, False, False, {}

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if options and options["restart"] and not self._is_fresh:
            self._restart()
            self.terminal, self.truncated, self._is_fresh = False, False, True
        return (self.terminal, self.truncated), {}

    def render(self) -> Any:
        if self.screen is None:
            self.screen = self._draw()
        return self.screen

    def export_state(self) -> dict[str, Any]:
        status = [self.score, self.terminal, self.truncated, self._is_fresh]
        return {"screen": self.render().copy(), "status": status}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        self.screen = state["screen"]
        self.score, self.terminal, self.truncated, self._is_fresh = state["status"]


class VectorGames(BaseGames):
    """Its frames are the screens as they are, rows first."""

    x_first, gives_screens = False, True

    def _around_calls(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    @abc.abstractmethod
    def _make_env(self, seed: int) -> ScreenEnv: ...

    def _set_up(self) -> None:
        self._use([self._make_env(int(own) % 2**31) for own in self.state["rng"][:, 0]])
        self.resumes_exactly = self.envs[0].resumes_exactly

    def _use(self, envs: list[Any]) -> None:
        self.envs = envs
        if envs:
            makers = [functools.partial(envs.__getitem__, index) for index in range(len(envs))]
            self._vector = SyncVectorEnv(makers, copy=False, autoreset_mode=AutoresetMode.DISABLED)
            self._vector.reset()  # it must see a first observation. No game restarts

    def _play_frame(self, actions: np.ndarray, outcomes: np.ndarray) -> None:
        with self._around_calls():
            observations, rewards, *_ = self._vector.step(actions)
        outcomes["reward"] += rewards
        outcomes["terminal"], outcomes["truncated"] = observations.T
        outcomes["score"] = [env.score for env in self.envs]

    def _reset(self, which: np.ndarray) -> None:
        if len(which):
            mask = np.zeros(self.n, bool)
            mask[which] = True
            with self._around_calls():
                self._vector.reset(options={"reset_mask": mask, "restart": True})

    def frames(self) -> np.ndarray:
        return np.stack(list(self.observe()))

    def observe(self) -> Frames:
        with self._around_calls():
            return [self.screen(index) for index in range(self.n)]

    def screen(self, index: int = 0) -> np.ndarray:
        return self.envs[index].render()

    def picture(self, index: int = 0, progress: float = 1.0) -> np.ndarray:
        columns = cv2.transpose(self.screen(index))
        return columns if columns.ndim == 3 else cv2.cvtColor(columns, cv2.COLOR_GRAY2RGB)

    def keep(self, mask: np.ndarray) -> None:
        super().keep(mask)
        for index in np.flatnonzero(np.logical_not(mask)):
            self.envs[index].shut_down()
        self._use([self.envs[index] for index in np.flatnonzero(mask)])

    def close(self) -> None:
        self.keep(np.zeros(self.n, bool))

    def export_state(self) -> dict[str, Any]:
        if not self.resumes_exactly:
            return {}
        return {f"env{index}": env.export_state() for index, env in enumerate(self.envs)}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        if state and self.resumes_exactly:
            if set(state) != {f"env{index}" for index in range(self.n)}:
                raise ValueError("That state is of another game or number of games.")
            for index, env in enumerate(self.envs):
                env.restore_state(state[f"env{index}"])
