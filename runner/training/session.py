"""One stretch of training, from a start or a resume to a stop: what a script's loop talks to."""

import contextlib
import datetime
import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brain import BrainDQN
from runner.training.envs import TrainingEnvs
from runner.training.logger import RunLogger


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
    envs: TrainingEnvs
    logger: RunLogger
    limits: Limits
    report: Callable[[float, str], None]  # the share that is done, and a text
    wants_to_stop: Callable[[], bool]  # called often: it also keeps the window alive

    def __post_init__(self) -> None:
        self._first_step, self._began, self._reported = self.brain.timeStep, time.time(), 0.0

    def run(self, loop: Callable[[BrainDQN, "Session"], None]) -> None:
        """Run a script's loop, and then the closing evaluation."""
        with contextlib.suppress(_InterruptedError):
            loop(self.brain, self)
            if not self.wants_to_stop():
                self.logger.catch_up(self._check_in)
                self.logger.conclude(self._check_in)

    def running(self) -> bool:
        """False once the run has reached its limit, or has been told to stop."""
        within_limits = self.brain.timeStep < self.limits.steps and self._seconds_left() > 0
        return within_limits and not self.wants_to_stop()

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Log and evaluate as is due, and then play a one-hot action in each game.

        Returns the frames, the rewards, and which games are terminal and truncated.
        """
        self.logger.catch_up(self._check_in)
        self._report_progress()
        outcome, finished = self.envs.step(actions.argmax(axis=1), self.brain.timeStep)
        self.logger.note_games(finished)
        return self.envs.games.frames(), outcome.reward, outcome.terminal, outcome.truncated

    def _check_in(self) -> None:
        if self.wants_to_stop():
            raise _InterruptedError
        self._report_progress()

    def _report_progress(self) -> None:
        if time.time() - self._reported > 0.2:
            self._reported = time.time()
            self.report(*self._status())

    def _seconds_left(self) -> float:
        return self.limits.started + self.limits.seconds - time.time()

    def _status(self) -> tuple[float, str]:
        brain, logger, step = self.brain, self.logger, self.brain.timeStep
        rate = max(1, step - self._first_step) / max(1e-3, time.time() - self._began)
        left = max(0, min(self._seconds_left(), (self.limits.steps - step) / rate))
        share = max(
            step / self.limits.steps, (time.time() - self.limits.started) / self.limits.seconds
        )
        text = (
            f"{step:,} decisions  {rate:,.0f}/s  {datetime.timedelta(seconds=int(min(left, 1e9)))} "
            f"left  epsilon {brain.epsilon:.2f}  loss {brain.learner.loss:.4f}\n"
            f"score: recent {logger.recent_score:,.1f}  best {logger.told(logger.best_rank)}  "
            f"random play {logger.random_score:,.1f}"
        )
        return min(share, 1), text.replace(" nan", " -")
