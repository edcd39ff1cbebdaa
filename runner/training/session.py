"""One sitting of training: what a script's loop talks to."""

import contextlib
import datetime
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brain import BrainDQN
from runner.training.envs import TrainingEnvs
from runner.training.logger import RunLogger
from runner.ui.console import Report


@dataclass(frozen=True)
class Limits:
    steps: float
    started: float  # by `time.time()`
    seconds: float


class _InterruptedError(Exception):
    """Cuts an evaluation short. It is played again after the resume."""


@dataclass
class Session:
    brain: BrainDQN
    arena: TrainingEnvs
    journal: RunLogger
    limits: Limits
    report: Report
    wants_to_stop: Callable[[], bool]  # called often: it also keeps the window alive

    def __post_init__(self) -> None:
        self._first_step, self._began, self._reported = self.brain.timeStep, time.time(), 0.0

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Play a one-hot action in each game; return frames, rewards, terminal and truncated."""
        outcome, finished = self.arena.step(actions.argmax(axis=1), self.brain.timeStep)
        self.journal.note_games(finished)
        return self.arena.games.frames(), outcome.reward, outcome.terminal, outcome.truncated

    def running(self) -> bool:
        """Log and evaluate as is due, and say whether to play on."""
        with contextlib.suppress(_InterruptedError):
            self.journal.catch_up(self._check_in)
            self._check_in()
            if self.brain.timeStep < self.limits.steps and self._seconds_left() > 0:
                return True
            self.journal.conclude(self._check_in)
        return False

    def _check_in(self) -> None:
        if self.wants_to_stop():
            raise _InterruptedError
        if time.time() - self._reported > 0.2:
            self._reported = time.time()
            self.report(*self._status())

    def _seconds_left(self) -> float:
        return self.limits.started + self.limits.seconds - time.time()

    def _status(self) -> tuple[float, str]:
        brain, journal, step = self.brain, self.journal, self.brain.timeStep
        rate = max(1, step - self._first_step) / max(1e-3, time.time() - self._began)
        left = max(0, min(self._seconds_left(), (self.limits.steps - step) / rate))
        share = max(
            step / self.limits.steps, (time.time() - self.limits.started) / self.limits.seconds
        )
        text = (
            f"{step:,} decisions  {rate:,.0f}/s  {datetime.timedelta(seconds=int(min(left, 1e9)))} "
            f"left  epsilon {brain.epsilon:.2f}  loss {brain.trainer.loss:.4f}\n"
            f"score: recent {journal.recent_score:,.1f}  best {journal.told(journal.best_rank)}  "
            f"random play {journal.random_score:,.1f}"
        )
        return min(share, 1), text.replace(" nan", " -")
