"""Give every run that is not done to an executor, and make a killed one again."""

import collections
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Protocol

from brain import UserError
from runner.sweeps.jobs import Job
from runner.sweeps.process import Outcome
from runner.ui import console

MOST_KILLS = 3


class Pool(Protocol):
    """A `concurrent.futures.Executor`, with what it takes to make a job's run there."""

    def submit(self, job: Job) -> Future: ...

    def collect(self, job: Job, future: Future) -> Outcome:
        """Once the future is done. Afterwards the job's folder holds the run and its result."""

    def close(self) -> None:
        """Stop the runs that are under way, and start no more."""


def run_all(jobs: Sequence[Job], pool: Pool, stops: list[int], report: console.Report) -> None:
    """Returns early once `stops` holds a signal."""
    waiting = {pool.submit(job): job for job in jobs if job.result() is None}
    kills = collections.Counter[object]()
    while waiting and not stops:
        for future in wait(waiting, 0.1, FIRST_COMPLETED).done:
            job = waiting.pop(future)
            outcome = pool.collect(job, future)
            if outcome.report is not None or stops:  # Ctrl-C reaches the runs too
                continue
            if outcome.error is not None:
                raise UserError(f"The run in {job.folder} failed: {outcome.error}")
            kills[job.folder] += 1
            if kills[job.folder] == MOST_KILLS:
                raise UserError(
                    f"The run in {job.folder} was killed {MOST_KILLS} times. It may lack memory."
                )
            console.say(f"The run in {job.folder} was killed, and is started again.")
            waiting[pool.submit(job)] = job
        count = len(jobs) - len(waiting)
        report(count / len(jobs), f"{count} of {len(jobs)} runs are done")
