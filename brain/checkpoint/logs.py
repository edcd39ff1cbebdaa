"""A run's two logs: metrics.csv has a row now and then, and episodes.csv one for each episode."""

import collections
import contextlib
import math
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from brain.checkpoint.stopwatch import Stopwatch
from brain.checkpoint.tables import Table, read_rows
from brain.replay import Decision

METRICS = (
    *("step", "seconds", "updates", "epsilon", "loss", "mean_q"),
    *("train_score", "eval_score", "eval_wins"),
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
    def __init__(self, brain: Any, stopwatch: Stopwatch) -> None:
        self._brain, self._stopwatch, folder = brain, stopwatch, brain.checkpointer.folder.path
        self._earlier_seconds = 0.0  # before the run was last stopped
        self._recent: collections.deque[float] = collections.deque(maxlen=100)
        self._last_row: list[float] = []  # held back, since a closing row may take its place
        self._metrics = Table(folder / "metrics.csv", METRICS, brain.timeStep)
        self._episodes = Table(folder / "episodes.csv", EPISODES, brain.timeStep)
        for name, part in (
            ("logs", self),
            ("metrics", self._metrics),
            ("episodes", self._episodes),
        ):
            brain.attach(f"brain.{name}", part)

    @property
    def recent_score(self) -> float:
        return statistics.fmean(self._recent) if self._recent else math.nan

    def add_episodes(self, step: int, episodes: Sequence[tuple[float, int, bool]]) -> None:
        """Each has its score, its length, and whether it was won."""
        self._episodes.add((step, *episode) for episode in episodes)
        self._recent.extend(score for score, _, _ in episodes)

    def add_row(
        self, eval_score: float = math.nan, eval_wins: float = math.nan
    ) -> dict[str, float]:
        self._metrics.add([self._last_row] if self._last_row else [])
        self._last_row = self._row(eval_score, eval_wins)
        self._show(self._last_row)
        return dict(zip(METRICS, self._last_row, strict=True))

    def close(self, eval_score: float = math.nan, eval_wins: float = math.nan) -> None:
        """End with a row for this moment. A resume takes it away, so a stop leaves no trace."""
        same_step = self._last_row[:1] == [self._brain.timeStep]
        self._show([] if same_step else self._last_row, self._row(eval_score, eval_wins))

    def _show(self, *last_rows: list[float]) -> None:
        self._metrics.end_with(filter(None, last_rows))
        self._metrics.flush()
        self._episodes.flush()

    def _row(self, eval_score: float, eval_wins: float) -> list[float]:
        brain, learner = self._brain, self._brain.learner
        return [
            *(brain.timeStep, self._seconds(), learner.updates, brain.epsilon),
            *(learner.loss, learner.mean_q, self.recent_score, eval_score, eval_wins),
        ]

    def _seconds(self) -> float:
        return self._earlier_seconds + self._stopwatch.seconds

    def export_state(self) -> dict[str, Any]:
        return {"recent": list(self._recent), "seconds": self._seconds(), "last": self._last_row}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._recent.extend(state["recent"])
        self._earlier_seconds, self._last_row = state["seconds"], state["last"]
        self._metrics.end_with(filter(None, [self._last_row]))


class LoopLogs:
    """The same logs for a loop of one's own. An episode's score is the sum of its rewards."""

    def __init__(self, brain: Any) -> None:
        self._brain, self.logs = brain, RunLogs(brain, Stopwatch())
        self._scores, self._lengths = np.zeros((2, brain.metadata.games))
        brain.attach("brain.loop", self)

    def begin(self) -> None:
        self._scores[:] = self._lengths[:] = 0

    def note(self, decision: Decision) -> None:
        step, ended = self._brain.timeStep, decision.ended
        self._scores += decision.reward
        self._lengths += 1
        if ended.any():
            rows = zip(self._scores[ended].tolist(), self._lengths[ended].tolist(), strict=True)
            self.logs.add_episodes(step, [(score, length, False) for score, length in rows])
            self._scores[ended] = self._lengths[ended] = 0
        if is_due(LOG_EVERY, step - len(ended), step):
            with contextlib.suppress(OSError):  # a full disk is for the next save to report
                self.logs.add_row()

    def export_state(self) -> dict[str, Any]:
        self.logs.close()  # any checkpoint may be the last
        return {"scores": self._scores, "lengths": self._lengths}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._scores, self._lengths = state["scores"], state["lengths"]
