"""A teacher's episodes, and the rows of each batch that come from them.

In the replay a few good episodes would drown among thousands of poor ones. So they are kept
apart, and fill a share of every batch (after Hester et al. 2018). That share fades as the brain's
own episodes become as good, so the teacher is a start and not a ceiling.
"""

from collections import deque
from typing import Any

import numpy as np

from brain.replay import Batch, Decision
from brain.rewards import RewardScale
from brain.settings import Settings

RECENT = 50  # of the brain's own episodes, with which a teacher's is compared
HORIZON = 500  # rewards in a return, at most
STEP = np.dtype(
    [
        ("action", "i4"),
        ("reward", "f4"),
        ("age", "i4"),  # steps since its episode began
        ("left", "i4"),  # and until it ends
        ("terminal", "?"),  # whether that ending is the game's own
        ("total", "f8"),  # of the episode's rewards
    ]
)


class Examples:
    def __init__(self, settings: Settings, games: int, actions: int) -> None:
        self._settings = settings
        self.steps = np.zeros(0, STEP)
        self._frames = np.zeros((0, settings.frame_bytes), np.uint8)  # on which each was chosen
        self._legal = np.zeros((0, actions), bool)
        self._so_far = np.zeros(games)
        self._recent: deque[float] = deque(maxlen=RECENT)
        self._needs: np.ndarray | None = None

    def add(
        self,
        frames: np.ndarray,
        actions: np.ndarray,
        rewards: np.ndarray,
        legal: np.ndarray,
        terminal: bool,
    ) -> None:
        """One episode. With more steps than the replay holds, those of the worst episodes go."""
        steps = np.zeros(len(actions), STEP)
        steps["action"], steps["reward"], steps["terminal"] = actions, rewards, terminal
        steps["age"], steps["total"] = np.arange(len(steps)), rewards.sum(dtype=float)
        steps["left"] = steps["age"][::-1]
        tables = (self.steps, steps), (self._frames, frames), (self._legal, legal)
        self.steps, self._frames, self._legal = map(np.concatenate, tables)
        if len(self.steps) > (most := self._settings.replay_size):
            kept = np.sort(np.argsort(-self.steps["total"], kind="stable")[:most])
            self.steps, self._frames = self.steps[kept], self._frames[kept]
            self._legal, starts = self._legal[kept], np.arange(most) - self.steps["age"]
            left = np.searchsorted(starts, starts, side="right") - 1 - np.arange(most)
            self.steps["terminal"] &= left == self.steps["left"]  # one may have lost its end
            self.steps["left"] = left
        self._needs = None

    def note(self, decision: Decision) -> None:
        """Keep count of how well the brain does by itself."""
        self._so_far += decision.reward
        if (ended := decision.ended).any():
            self._recent.extend(self._so_far[ended].tolist())
            self._so_far[ended], self._needs = 0, None

    def begin(self) -> None:
        self._so_far[:] = 0

    def sample(self, rng: np.random.Generator, scale: RewardScale, gamma: float) -> Batch | None:
        if not len(self.steps):
            return None
        if self._needs is None:  # a step is needed as often as the brain does worse
            recent = np.sort(self._recent or [-np.inf])
            self._needs = np.cumsum(np.searchsorted(recent, self.steps["total"]) / len(recent))
        share = self._settings.teacher_share * self._needs[-1] / len(self.steps)
        whole = self._settings.batch_size
        if not (size := min(int(share * whole + rng.random()), whole - 1)):
            return None
        rows = np.searchsorted(self._needs, rng.random(size) * self._needs[-1], side="right")
        steps, ahead = self.steps[rows], np.arange(HORIZON)
        later = rows[:, None] + np.minimum(ahead, steps["left"][:, None])
        rewards = scale.in_units(self.steps["reward"][later])
        # An episode that was cut short would have gone on paying whatever each step costs.
        costs = np.minimum(rewards[:, -1:], 0) * ~steps["terminal"][:, None]
        returns = np.where(ahead <= steps["left"][:, None], rewards, costs) @ gamma**ahead
        return Batch(
            states=self._stacks(rows),
            actions=steps["action"].copy(),
            rewards=rewards[:, 0].astype(np.float32),
            discounts=np.where(steps["terminal"] & (steps["left"] == 0), 0, np.float32(gamma)),
            next_states=self._stacks(later[:, 1]),
            next_legal=self._legal[later[:, 1]],
            weights=np.ones(size, np.float32),
            shown_returns=returns.astype(np.float32),
            times=np.full(size, -1),
            games=np.zeros(size, int),
        )

    def _stacks(self, rows: np.ndarray) -> np.ndarray:
        back = np.arange(self._settings.stack_depth)[::-1]
        return self._frames[rows[:, None] - np.minimum(back, self.steps["age"][rows, None])]

    def export_state(self) -> dict[str, Any]:
        state = {"steps": self.steps, "frames": self._frames, "legal": self._legal}
        return state | {"so_far": self._so_far, "recent": list(self._recent)}

    def restore_state(self, state: dict[str, Any]) -> None:
        if state:
            self.steps, self._frames, self._legal = state["steps"], state["frames"], state["legal"]
            self._so_far = state["so_far"]
            self._recent.extend(state["recent"])
