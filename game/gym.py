"""Gymnasium, both ways.

Importing this registers our games, so `gymnasium.make("game.gym:BrainDQN/Pacman-v0")` works.
`GymGame` goes the other way, and gives any environment a `frame_step`.
"""

from typing import Any

import gymnasium
import numpy as np

from game import flappy_bird, pacman
from game.base import BaseGames
from game.outside.gym_game import GymGame

__all__ = ["FlappyBirdEnv", "GymGame", "PacmanEnv"]


class GameEnv(gymnasium.Env[np.ndarray, np.int64]):
    """Observations are the brain's frames, one at a time. Keywords are the game's own."""

    Games: type[BaseGames]

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self.render_mode = render_mode
        self._games = self.Games(1, **options)
        self.action_names, self.keys = self.Games.action_names, self.Games.keys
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


class FlappyBirdEnv(GameEnv):
    Games = flappy_bird.Games
    metadata = {"render_modes": ["rgb_array"], "render_fps": Games.frames_per_second}  # noqa: RUF012


class PacmanEnv(GameEnv):
    Games = pacman.Games
    metadata = {"render_modes": ["rgb_array"], "render_fps": Games.frames_per_second}  # noqa: RUF012


for _name in ("FlappyBird", "Pacman"):
    if f"BrainDQN/{_name}-v0" not in gymnasium.registry:
        gymnasium.register(f"BrainDQN/{_name}-v0", f"game.gym:{_name}Env")
