"""One stretch of training, from a start or a resume to a stop: what a script's loop talks to."""

import contextlib
import datetime
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brain import BrainDQN
from brain.checkpoint.stopwatch import Stopwatch
from game.base import Frames
from runner.training.envs import TrainingEnvs
from runner.training.logger import RunLogger


@dataclass(frozen=True)
class Limits:
    steps: float
    seconds: float
    stopwatch: Stopwatch  # since the command began
    are_the_usual: bool  # neither --steps nor --minutes was given


class _InterruptedError(Exception):
    """Leaves the loop at once. An evaluation that it cuts short is played again on the resume."""


@dataclass
class Session:
    brain: BrainDQN
    envs: TrainingEnvs
    logger: RunLogger
    limits: Limits
    report: Callable[[float, str], None]  # the share that is done, and a text
    wants_to_stop: Callable[[], bool]  # called often: it also keeps the window alive

    def __post_init__(self) -> None:
        self._first_step, self._began, self._reported = self.brain.timeStep, self._now(), 0.0
        # Only one who asks for more can train a network that is proved already.
        self._ends_at_proof = self.limits.are_the_usual or not self.logger.proved

    def run(self, loop: Callable[[BrainDQN, Session], None]) -> None:
        """Run a script's loop, and then the closing evaluation."""
        with contextlib.suppress(_InterruptedError):
            loop(self.brain, self)
            if not self.wants_to_stop():
                self.logger.conclude(self._check_in)

    def running(self) -> bool:
        """False once the run has reached its limit, or has been told to stop."""
        within_limits = self._seconds_left() > 0 and self.brain.timeStep < self.limits.steps
        return within_limits and not (self._is_proved() or self.wants_to_stop())

    def step(self, actions: np.ndarray) -> tuple[Frames, np.ndarray, np.ndarray, np.ndarray]:
        """Log and evaluate as is due, and then play a one-hot action in each game.

        Returns the frames, the rewards, and which games are terminal and truncated.
        """
        self.logger.catch_up(self._check_in)
        if self._is_proved():
            raise _InterruptedError
        self._report_progress()
        outcome, finished = self.envs.step(actions.argmax(axis=1), self.brain.timeStep)
        self.logger.logs.add_episodes(self.brain.timeStep + len(actions), finished)
        return self.envs.games.observe(), outcome.reward, outcome.terminal, outcome.truncated

    def _is_proved(self) -> bool:
        return self._ends_at_proof and self.logger.proved

    def _check_in(self) -> None:
        if self.wants_to_stop():
            raise _InterruptedError
        self._report_progress()

    def _report_progress(self) -> None:
        if self._now() - self._reported > 0.2:
            self._reported = self._now()
            self.report(*self._status())

    def _now(self) -> float:
        return self.limits.stopwatch.seconds

    def _seconds_left(self) -> float:
        return self.limits.seconds - self._now()

    def _status(self) -> tuple[float, str]:
        brain, best, step = self.brain, self.logger.best, self.brain.timeStep
        rate = max(1, step - self._first_step) / max(1e-3, self._now() - self._began)
        left = max(0, min(self._seconds_left(), (self.limits.steps - step) / rate))
        share = max(step / self.limits.steps, self._now() / self.limits.seconds)
        told, time = best.scoring.told, datetime.timedelta(seconds=int(min(left, 1e9)))
        awaits_proof = self.logger.tries_proofs and self.limits.are_the_usual
        end = "until it is proved" if awaits_proof else f"{time} left"
        text = (
            f"{step:,} decisions  {rate:,.0f}/s  {end}  "
            f"epsilon {brain.epsilon:.2f}  loss {brain.learner.loss:.4f}\n"
            f"{best.scoring.name}: now {told(self.logger.latest)}  best {told(best.rank)}  "
            f"random play {told(best.scoring.random_play)}"
        )
        return min(share, 1), text.replace(" nan", " -")
