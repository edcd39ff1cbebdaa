"""A Gymnasium environment with a `frame_step`, for a loop of your own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from game.outside import finding, pictures
from game.outside.guest.gym_env import GymEnv
from game.outside.guest.source import Source


class GymGame:
    """An environment, by its id or ready made, that is played from its pictures."""

    def __init__(self, name: Any, seed: int | None = None, **options: Any) -> None:
        is_id = isinstance(name, str)
        made = finding.make_env(finding.find_spec(name), **options) if is_id else name
        self._env = GymEnv(Source(), lambda _: made, seed)
        self.action_names, self.truncated = self._env.action_names(), False
        self.last_screen: np.ndarray | None = None  # on which the last time limit fell

    def screen(self) -> np.ndarray:
        return pictures.as_screen(self._env.render())

    def action_masks(self) -> list[bool] | None:
        return self._env.legal

    def frame_step(self, action: ArrayLike) -> tuple[np.ndarray, float, bool]:
        reward, terminal, self.truncated, *_ = self._env.step(int(np.argmax(action)))
        if self.truncated:
            self.last_screen = self.screen()
        if terminal or self.truncated:
            self._env.reset()
        return self.screen(), reward, terminal or self.truncated
