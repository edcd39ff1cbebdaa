"""Gymnasium, both ways. Needs the `gymnasium` extra.

Importing this registers FlappyBird-v0 and Pacman-v0, so `gymnasium.make("game.gym:Pacman-v0")`
works. `GymGame` goes the other way, and gives any environment a `frame_step`.
"""

from typing import Any

import gymnasium
import numpy as np
from numpy.typing import ArrayLike

from game import flappy_bird, pacman
from game.base import BaseGames


class GameEnv(gymnasium.Env[np.ndarray, np.int64]):
    """Observations are the brain's frames, one at a time. Keywords are the game's own."""

    Games: type[BaseGames]

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self._games = self.Games(1, **options)
        self.action_space = gymnasium.spaces.Discrete(len(self._games.action_names))
        self.observation_space = gymnasium.spaces.Box(0, 255, self._frame().shape, np.uint8)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self._games.state["rng"][0] = self.np_random.integers(2**63)
        self._games.reset()
        return self._frame(), {}

    def step(self, action: np.int64) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        reward, terminal, truncated, score, won = (x.item() for x in self._games.step([action]))
        return self._frame(), reward, terminal, truncated, {"score": score, "won": won}

    def render(self) -> Any:
        return self._games.picture().swapaxes(0, 1).copy() if self.render_mode else None

    def _frame(self) -> np.ndarray:
        frame = self._games.frames()[0]
        return frame * np.uint8(255) if frame.dtype == np.bool_ else frame


def _register(name: str, games: type[BaseGames]) -> None:
    metadata = {"render_modes": ["rgb_array"], "render_fps": games.frames_per_second}
    env: Any = type(name, (GameEnv,), {"Games": games, "metadata": metadata})
    gymnasium.register(f"{name}-v0", env)


_register("FlappyBird", flappy_bird.Games)
_register("Pacman", pacman.Games)


class GymGame:
    """An environment with discrete actions, played from what it renders."""

    def __init__(self, name: str, seed: int | None = None, **options: Any) -> None:
        self._env: Any = gymnasium.make(name, render_mode="rgb_array", **options)
        if not isinstance(self._env.action_space, gymnasium.spaces.Discrete):
            raise ValueError(
                f"A DQN needs discrete actions, and {name} has {self._env.action_space}."
            )
        self._env.reset(seed=seed)
        self.truncated = False

    def frame_step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool]:
        number = self._env.action_space.start + np.argmax(action)
        _, reward, terminal, truncated, _ = self._env.step(int(number))
        self.truncated = truncated and not terminal
        if terminal or truncated:
            self._env.reset()
        return self._env.render(), float(reward), terminal or truncated
