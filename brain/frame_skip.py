"""`frames_per_action` for a lone game, which shows the brain every one of its frames."""

from typing import Any

import numpy as np

from brain.replay import Decision


class FrameSkip:
    """Gathers the steps of several frames into one decision."""

    def __init__(self, frames: int, repeat_action: bool) -> None:
        self._frames, self._repeat_action = frames, repeat_action
        self.clear()

    def clear(self) -> None:
        self._held: Decision | None = None  # a decision whose frames are still being played
        self._played = 0

    def action(self, legal: np.ndarray | None) -> np.ndarray | None:
        """What to play in a skipped frame, or None if it is time to choose."""
        if not self._held:
            return None
        action = self._held.action if self._repeat_action else np.array([0])
        return action if legal is None or legal[0, action[0]] else None

    def add(self, step: Decision) -> Decision | None:
        """Returns the whole decision, once all of its frames are played."""
        if self._held:
            step = step._replace(action=self._held.action, reward=self._held.reward + step.reward)
        self._held, self._played = step, self._played + 1
        if self._played < self._frames and not step.ended.any():
            return None
        self.clear()
        return step

    def export_state(self) -> dict[str, Any]:
        return {"held": self._held._asdict() if self._held else None, "played": self._played}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._held = Decision(**state["held"]) if state["held"] else None
        self._played = state["played"]
