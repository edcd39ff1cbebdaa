"""Runs on this computer, each in its own folder, where it saves and from where it goes on."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor

import psutil

from runner.script import Script
from runner.sweeps.jobs import Job
from runner.sweeps.process import Outcome, make_run
from runner.sweeps.sources import interpreter_arguments

RUN_BYTES = 2e9


class LocalPool:
    """Each thread only waits for a process. A `ProcessPoolExecutor` ends all if one is killed."""

    def __init__(self, script: Script, at_once: int | None) -> None:
        self._command = [*interpreter_arguments(), "compare", *script.game_words()]
        self._executor = ThreadPoolExecutor(at_once or _runs_that_fit())
        self._closing = threading.Event()

    def submit(self, job: Job) -> Future[Outcome]:
        return self._executor.submit(self._make, job)

    def collect(self, job: Job, future: Future[Outcome]) -> Outcome:
        return future.result()

    def close(self) -> None:
        self._closing.set()
        self._executor.shutdown(cancel_futures=True)

    def _make(self, job: Job) -> Outcome:
        job.begin(on_cluster=False)
        outcome = make_run(self._command, job.order, job.folder, self._closing.is_set)
        if outcome.report is not None:
            job.finish(outcome.report)
        return outcome


def _runs_that_fit() -> int:
    """One for each real core, as far as the memory goes."""
    cores = psutil.cpu_count(logical=False) or 1
    return max(1, min(cores, int(psutil.virtual_memory().available / RUN_BYTES)))
