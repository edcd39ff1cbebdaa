"""The actor: keeps each game's stack of frames, and finds the best actions for them."""

from typing import Any

import numpy as np

from brain.frames import FrameRing
from brain.settings import Settings


class Actor:
    """Plays some games side by side. Every argument and result has one row for each.

    `q_function` takes states, (n, depth, frame_bytes), and gives Q-values, (n, actions).
    """

    def __init__(self, q_function: Any, settings: Settings) -> None:
        self.q_function, self.settings = q_function, settings
        self.legal: np.ndarray | None = None  # (n, actions) for the present states; None is all
        self.has_begun = False
        self._q_values: np.ndarray | None = None  # of the present states, once asked for

    def begin(self, frames: np.ndarray) -> None:
        """Start new games from their first frames."""
        self.ring = FrameRing(self.settings.stack_depth, len(frames), self.settings)
        self.has_begun = True
        self.see(frames, new_game=True)

    def see(self, frames: np.ndarray, new_game: np.ndarray | bool = False) -> None:
        self.ring.append(frames, new_game)
        self._q_values = self.legal = None

    def best_actions(self) -> np.ndarray:
        if self.legal is None:
            return self.q_values().argmax(axis=1)
        return np.where(self.legal, self.q_values(), -np.inf).argmax(axis=1)

    def q_values(self) -> np.ndarray:
        if self._q_values is None:
            self._q_values = self.q_function(self.stacks())
        return self._q_values

    def forget_q_values(self) -> None:
        """Call this when the weights have changed."""
        self._q_values = None

    def stacks(self) -> np.ndarray:
        """Each game's present state."""
        games = self.ring.frames.shape[1]
        return self.ring.stacks(np.full(games, self.ring.now), np.arange(games))

    def keep(self, mask: np.ndarray) -> None:
        """Drop the games where `mask` is false."""
        self.ring.frames, self.ring.ages = self.ring.frames[:, mask], self.ring.ages[:, mask]
        self._q_values = self.legal = None

    def restack(self, history: np.ndarray) -> None:
        """Start from some frames of each game, oldest first: (games, frames, frame_bytes)."""
        first, *later = history.swapaxes(0, 1)
        self.begin(first)
        for frames in later:
            self.see(frames)
