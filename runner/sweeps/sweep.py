"""Make every run that is not done, several at a time, and make a killed one again."""

from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

import psutil

from brain import UserError
from runner.sweeps.jobs import Job
from runner.sweeps.process import Outcome, make_run
from runner.ui import console

MOST_KILLS, RUN_BYTES = 3, 2e9
# It makes a job's run, and leaves it in the job's folder. It asks often whether to stop.
Maker = Callable[[Job, Callable[[], bool]], Outcome]


def run_all(
    jobs: Sequence[Job], make: Maker, at_once: int, stops: list[int], report: console.Report
) -> None:
    """Returns early once `stops` holds a signal. A thread only waits for its run's process."""
    failures: list[BaseException] = []

    def finish(job: Job) -> None:
        for _ in range(MOST_KILLS):
            if stops or failures:
                return
            outcome = make(job, lambda: bool(stops or failures))
            if outcome.report is not None or stops or failures:  # Ctrl-C reaches the runs too
                return
            if outcome.error is not None:
                raise UserError(f"The run in {job.folder} failed: {outcome.error}")
            console.say(f"The run in {job.folder} was killed, and is started again.")
        raise UserError(f"The run in {job.folder} was killed {MOST_KILLS} times. Is memory short?")

    with ThreadPoolExecutor(at_once) as threads:
        waiting = {threads.submit(finish, job) for job in jobs if job.result() is None}
        while waiting and not failures:
            done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
            failures += filter(None, (future.exception() for future in done))
            count = len(jobs) - len(waiting)
            report(count / len(jobs), f"{count} of {len(jobs)} runs are done")
    if failures:
        raise failures[0]


def make_here(command: Sequence[str], job: Job, wants_to_stop: Callable[[], bool]) -> Outcome:
    job.begin(on_cluster=False)
    outcome = make_run(command, job.order, job.folder, wants_to_stop)
    if outcome.report is not None:
        job.finish(outcome.report)
    return outcome


def runs_that_fit() -> int:
    """One for each real core, as far as the memory goes."""
    cores = psutil.cpu_count(logical=False) or 1
    return max(1, min(cores, int(psutil.virtual_memory().available / RUN_BYTES)))
