"""One stretch of training, from a start or a resume to a stop: what a script's loop talks to."""

import contextlib
import datetime
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from brain import BrainDQN
from brain.logs.stopwatch import Stopwatch
from runner.training.envs import TrainingEnvs
from runner.training.logger import RunLogger

SETTLING_UPDATES, SETTLING_SECONDS = 20, 3  # before the pace is worth showing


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
        self._reported = 0.0
        self._pace_from: tuple[int, float] | None = (
            None  # a decision after the slow start, and when
        )
        self._first_update = self.brain.agent.updates + SETTLING_UPDATES

    def run(self, loop: Callable[[BrainDQN, Session], None]) -> None:
        """Run a script's loop, and then the closing evaluation."""
        with contextlib.suppress(_InterruptedError):
            self.logger.best.renew(self._check_in)
            # Only one who asks for more can train a network that is proved already.
            self._ends_at_proof = self.limits.are_the_usual or not self.logger.proved
            loop(self.brain, self)
            if not self.wants_to_stop():
                self.logger.conclude(self._check_in)

    def running(self) -> bool:
        """False once the run has reached its limit, or has been told to stop."""
        self.brain.actor.legal = self.envs.games.legal()  # for the `getAction` that comes next
        within_limits = self._seconds_left() > 0 and self.brain.timeStep < self.limits.steps
        return within_limits and not (self._is_proved() or self.wants_to_stop())

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Log and evaluate as is due, and then play a one-hot action in each game.

        Returns the frames, the rewards, and which games are terminal and truncated.
        """
        self.logger.catch_up(self._check_in)
        if self._is_proved():
            raise _InterruptedError
        self._report_progress()
        outcome, finished = self.envs.step(actions.argmax(axis=1), self.brain.timeStep)
        self.brain.logs.add_episodes(self.brain.timeStep + len(actions), finished)
        for game, (screen, legal) in self.envs.last_states.items():
            self.brain.setLastScreen(screen, game, legal)
        return self.envs.games.frames(), outcome.reward, outcome.terminal, outcome.truncated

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
        brain, logger, step = self.brain, self.logger, self.brain.timeStep
        share = max(step / self.limits.steps, self._now() / self.limits.seconds)
        loss = f"{brain.agent.loss:.4f}" if brain.agent.updates else "-"
        lines = [f"{step:,} decisions  {self._pace()}epsilon {brain.epsilon:.2f}  loss {loss}"]
        lines += [logger.scores(), *(brain.doubts.present() or logger.doubts())]
        return min(share, 1), "\n".join(lines)

    def _pace(self) -> str:
        """Start-up, compiling and the first random play would make any estimate wrong."""
        step, now = self.brain.timeStep, self._now()
        if not self._pace_from and self.brain.agent.updates >= self._first_update:
            self._pace_from = step, now
        first_step, began = self._pace_from or (step, now)
        if now - began < SETTLING_SECONDS or step - first_step < 1000:
            return ""
        rate = (step - first_step) / (now - began)
        if self.logger.tries_proofs and self.limits.are_the_usual:
            return f"{rate:,.0f}/s  until it is proved  "
        left = max(0, min(self._seconds_left(), (self.limits.steps - step) / rate))
        return f"{rate:,.0f}/s  {datetime.timedelta(seconds=int(left))} left  "
