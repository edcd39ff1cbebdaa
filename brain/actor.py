"""The actor: keeps each game's stack of frames, and chooses actions by the Q-values."""

from typing import Any

import numpy as np

from brain.frames import FrameRing
from brain.replay import Decision
from brain.settings import Settings


class Actor:
    """Plays some games side by side. Every argument and result has one row for each.

    `q_function` takes states, (n, depth, frame_bytes), and gives Q-values, (n, actions).
    """

    def __init__(self, q_function: Any, settings: Settings, frames_per_action: int = 1) -> None:
        self.q_function, self.settings = q_function, settings
        self._frames_per_action = frames_per_action  # above 1 for a lone game that cannot skip
        self._ring: FrameRing | None = None
        self._q_values: np.ndarray | None = None  # of the present states, once asked for
        self._held: Decision | None = None  # a decision whose frames are still being played
        self._frames_played = 0

    def begin(self, frames: np.ndarray) -> None:
        """Start new games from their first frames."""
        self._ring = FrameRing(self.settings.stack_depth, len(frames), self.settings)
        self.see(frames, new_game=True)

    def see(self, frames: np.ndarray, new_game: np.ndarray | bool = False) -> None:
        self.ring.append(frames, new_game)
        self._q_values, self._held, self._frames_played = None, None, 0

    def choose(self, random_actions: np.ndarray | int = -1) -> np.ndarray:
        """Epsilon-greedy: each game's best action, unless it is given a random one, from 0 up."""
        if self._held:
            return self._held.action if self.settings.repeat_action else np.array([0])
        return np.where(random_actions < 0, self.q_values().argmax(axis=1), random_actions)

    def perceive(self, frames: np.ndarray, step: Decision) -> Decision | None:
        """Take in one frame. Returns the whole decision, once all of its frames are played."""
        if self._held:
            step = step._replace(
                action=self._held.action,
                greedy=self._held.greedy,
                reward=self._held.reward + step.reward,
            )
        else:
            step = step._replace(greedy=step.action == self.q_values().argmax(axis=1))
        self._frames_played += 1
        if self._frames_played < self._frames_per_action and not step.ended.any():
            self._held = step
            return None
        self.see(frames, new_game=step.ended)
        return step

    @property
    def ring(self) -> FrameRing:
        if self._ring is None:
            raise RuntimeError("The brain has seen no frame yet: call setInitState(frame) first.")
        return self._ring

    def stacks(self) -> np.ndarray:
        """Each game's present state."""
        games = self.ring.frames.shape[1]
        return self.ring.stacks(np.full(games, self.ring.now), np.arange(games))

    def q_values(self) -> np.ndarray:
        if self._q_values is None:
            self._q_values = self.q_function(self.stacks())
        return self._q_values

    def forget_q_values(self) -> None:
        """Call this when the weights have changed."""
        self._q_values = None

    def keep(self, mask: np.ndarray) -> None:
        """Drop the games where `mask` is false."""
        self.ring.frames, self.ring.ages = self.ring.frames[:, mask], self.ring.ages[:, mask]
        self._q_values = None

    def export_state(self) -> dict[str, Any]:
        return {
            "stacks": self.stacks() if self._ring else None,
            "held": self._held._asdict() if self._held else None,
            "frames_played": self._frames_played,
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        if state["stacks"] is not None:
            self.restack(state["stacks"])
        self._held = Decision(**state["held"]) if state["held"] else None
        self._frames_played = state["frames_played"]

    def restack(self, history: np.ndarray) -> None:
        """Start from some frames of each game, oldest first: (games, frames, frame_bytes)."""
        first, *later = history.swapaxes(0, 1)
        self.begin(first)
        for frames in later:
            self.see(frames)
