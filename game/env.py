"""One running copy of a game that is played one screen at a time."""

import abc
from collections.abc import Mapping
from typing import Any

import numpy as np

# The reward, terminal, truncated, the score, the legal moves, and whether the game has already
# begun its next episode. It is plain data, since it may come from another process.
Status = tuple[float, bool, bool, float, list[bool] | None, bool]


class Env(abc.ABC):
    """After an ending it waits for `reset`. Its screen is drawn only when `render` asks for it."""

    screen: Any = None
    legal: list[bool] | None = None
    score = 0.0
    terminal = truncated = has_restarted = False
    is_fresh = True  # no move has been played in this episode

    @abc.abstractmethod
    def play(self, action: int) -> float:
        """Play one frame. Return the reward, and set the attributes above."""

    @abc.abstractmethod
    def restart(self) -> None: ...

    def draw(self) -> Any:
        """For games that leave `screen` as None."""
        raise NotImplementedError

    def step(self, action: int, frames: int = 1, repeat: bool = True) -> Status:
        reward = 0.0
        for frame in range(frames):
            if self.terminal or self.truncated or (frame and self.legal and not self.legal[action]):
                break
            reward += self.play(action)
            self.is_fresh, action = False, action if repeat else 0
        return self.status(reward)

    def reset(self) -> Status:
        if not self.is_fresh:
            self.restart()
            self.terminal, self.truncated, self.is_fresh = False, False, True
        return self.status()

    def status(self, reward: float = 0.0) -> Status:
        return reward, self.terminal, self.truncated, self.score, self.legal, self.has_restarted

    def render(self) -> Any:
        if self.screen is None:
            self.screen = self.draw()
        return self.screen

    def export_state(self) -> dict[str, Any] | None:
        """None if the game cannot be saved."""
        status = [self.score, self.terminal, self.truncated, self.is_fresh]
        return {"screen": np.array(self.render()), "status": status, "legal": self.legal}

    def restore_state(self, state: Mapping[str, Any]) -> Status:
        self.screen, self.legal = state["screen"], state["legal"]
        self.score, self.terminal, self.truncated, self.is_fresh = state["status"]
        return self.status()
