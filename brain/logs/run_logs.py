"""A run's two logs: metrics.csv has a row now and then, and episodes.csv one for each episode."""

import collections
import contextlib
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from brain.logs.stopwatch import Stopwatch
from brain.logs.tables import Table, read_rows

METRICS = (
    *("step", "seconds", "updates", "epsilon", "loss", "mean_q", "train_score"),
    *("eval_score", "eval_wins", "eval_reward", "eval_cut_off"),
)
EPISODES = ("step", "score", "decisions", "won")
LOG_EVERY = 1000  # decisions, in a loop of one's own


def is_due(every: int, before: int, step: int) -> bool:
    """Whether a multiple of `every` lies after `before`, up to `step`."""
    return max(before, 0) // every < step // every


def read_metrics(folder: Path) -> dict[str, np.ndarray]:
    rows = read_rows(folder / "metrics.csv")
    return {name: np.array([row.get(name, math.nan) for row in rows]) for name in METRICS}


class RunLogs:
    """With `by_itself` it scores an episode by its rewards, and adds a row now and then."""

    def __init__(self, folder: Path, brain: Any, by_itself: bool) -> None:
        self._brain, self._by_itself, self.stopwatch = brain, by_itself, Stopwatch()
        self._earlier_seconds = 0.0  # before the run was last stopped
        self._recent: collections.deque[float] = collections.deque(maxlen=100)
        self._last_row: list[float] = []  # held back, since a closing row may take its place
        self._metrics = Table(folder.resolve() / "metrics.csv", METRICS)
        self._episodes = Table(folder.resolve() / "episodes.csv", EPISODES)
        self._so_far = np.zeros((brain.metadata.games, 2))  # each episode's rewards and length

    @property
    def recent_score(self) -> float:
        return statistics.fmean(self._recent) if self._recent else math.nan

    def begin(self) -> None:
        self._so_far[:] = 0

    def note(self, decision: Any) -> None:
        if not self._by_itself:
            return
        step, ended = self._brain.timeStep, decision.ended
        self._so_far[:, 0] += decision.reward
        self._so_far[:, 1] += 1
        self.add_episodes(step, [(*each, False) for each in self._so_far[ended].tolist()])
        self._so_far[ended] = 0
        if is_due(LOG_EVERY, step - len(ended), step):
            with contextlib.suppress(OSError):  # a full disk is for the next save to report
                self.add_row()

    def add_episodes(self, step: int, episodes: Sequence[Sequence[float]]) -> None:
        """Each has its score, its length, and whether it was won."""
        self._episodes.add((step, *episode) for episode in episodes)
        self._recent.extend(score for score, _, _ in episodes)

    def add_row(self, **evaluation: float) -> dict[str, float]:
        self._metrics.add([self._last_row] if self._last_row else [])
        self._last_row = self._row(evaluation)
        self._show(self._last_row)
        return dict(zip(METRICS, self._last_row, strict=True))

    def close(self, **evaluation: float) -> None:
        """End with a row for this moment. A resume takes it away, so a stop leaves no trace."""
        same_step = self._last_row[:1] == [self._brain.timeStep]
        self._show([] if same_step else self._last_row, self._row(evaluation))

    def _show(self, *last_rows: list[float]) -> None:
        self._metrics.end_with(filter(None, last_rows))
        self._metrics.flush()
        self._episodes.flush()

    def _row(self, evaluation: dict[str, float]) -> list[float]:
        brain, agent = self._brain, self._brain.agent
        row = [brain.timeStep, self._seconds(), agent.updates, brain.epsilon]
        row += [agent.loss, agent.mean_q, self.recent_score]
        return row + [evaluation.get(name, math.nan) for name in METRICS[len(row) :]]

    def _seconds(self) -> float:
        return self._earlier_seconds + self.stopwatch.seconds

    def export_state(self) -> dict[str, Any]:
        if self._by_itself:
            self.close()  # any checkpoint may be the last
        return {
            "recent": list(self._recent),
            "seconds": self._seconds(),
            "last": self._last_row,
            "so_far": self._so_far,
            "metrics": self._metrics.export_state(),
            "episodes": self._episodes.export_state(),
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        self._recent.extend(state["recent"])
        self._earlier_seconds, self._last_row = state["seconds"], state["last"]
        self._so_far = state["so_far"]
        self._metrics.restore_state(state["metrics"], self._brain.timeStep)
        self._episodes.restore_state(state["episodes"], self._brain.timeStep)
        self._metrics.end_with(filter(None, [self._last_row]))
