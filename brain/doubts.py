"""Signs that a game cannot be learned as it is."""

import logging
from typing import Any

import numpy as np

from brain.replay import Decision

log = logging.getLogger(__name__)
ENOUGH_DECISIONS, STUCK_STEPS = 200, 50
CONSTANT = "The game has shown one constant picture so far. Does it draw before each step returns?"
NO_REWARD = (
    "The game has never given a reward so far. Reward something that random play can reach, or "
    "show it how with `play --save` and --learn-from."
)
NO_RESTART = "The game ends on every step and never restarts. After an ending it must start anew."
BLIND = (
    "Different screens are giving the same frame. See with `look --dir` what is lost. If things "
    "move by very little, raise frames_per_action. If they are tiny, raise zoom."
)
MOSTLY = 0.5


class Doubts:
    def __init__(self) -> None:
        self.frames_vary = self.rewarded = self._is_blind = False
        self._decisions = self._stuck_for = 0
        self._last_frames: np.ndarray | None = None
        self._told: set[str] = set()

    def note(self, frames: np.ndarray, decision: Decision, missed: float = 0) -> None:
        """`missed` is the share of the screen's changes that do not show in the frames."""
        self._is_blind = missed > MOSTLY
        ended, before = decision.ended.all(), self._last_frames
        if ended or not self.frames_vary:
            changed = before is not None and not np.array_equal(frames, before)
            self.frames_vary = self.frames_vary or changed
            self._stuck_for = self._stuck_for + 1 if ended and not changed else 0
        else:
            self._stuck_for = 0
        self.rewarded = self.rewarded or bool(decision.reward.any())
        self._decisions += len(frames)
        self._last_frames = frames

    @property
    def sees_nothing(self) -> bool:
        frames = self._last_frames
        return not self.frames_vary and frames is not None and frames.min() == frames.max()

    def present(self) -> list[str]:
        if self._decisions < ENOUGH_DECISIONS:
            return []
        stuck = self._stuck_for >= STUCK_STEPS and self.frames_vary
        found = {CONSTANT: not self.frames_vary, NO_REWARD: not self.rewarded, NO_RESTART: stuck}
        found |= {BLIND: True, CONSTANT: False} if self._is_blind else {}
        return [doubt for doubt, holds in found.items() if holds]

    def warn_once(self) -> None:
        for doubt in self.present():
            if doubt not in self._told:
                self._told.add(doubt)
                log.warning(doubt)

    def export_state(self) -> dict[str, Any]:
        counts = [self.frames_vary, self.rewarded, self._decisions, self._stuck_for]
        return {"counts": counts, "last_frames": self._last_frames}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.frames_vary, self.rewarded, self._decisions, self._stuck_for = state["counts"]
        self._last_frames = state["last_frames"]
