"""Runs on the workers of a Dask scheduler. They share no folder with this computer."""

import logging
import operator
import pkgutil
import re
from collections.abc import Callable
from concurrent.futures import CancelledError, wait

import distributed
from dask.task_spec import Task

from brain import UserError
from brain.checkpoint.files import replace_file
from runner.sweeps.jobs import Job
from runner.sweeps.process import MESSAGES, Outcome
from runner.sweeps.sources import product_digest
from runner.sweeps.user_files import UserFiles
from runner.sweeps.worker import RETURNED, work
from runner.ui import console

CONNECT_SECONDS = 5


class Cluster:
    """Dask itself gives the run of a worker that has died to another."""

    def __init__(self, address: str, user_files: UserFiles) -> None:
        for name in ("distributed", "distributed.client"):  # we tell errors, in one line
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS)
        except (OSError, ValueError, TypeError) as error:
            raise UserError(f"No Dask scheduler answers at {address!r}: {_line(error)}") from None
        if not self._client.nthreads():
            console.say("The scheduler has no workers yet. The runs wait for them.")
        self._executor = self._client.get_executor(pure=False)
        # As a task it is sent only once, and unlike scattered data it outlives any worker.
        self._user_files: distributed.Future = self._client.submit(
            dict, vars(user_files), pure=False
        )
        self._product = product_digest()

    def make(self, job: Job, wants_to_stop: Callable[[], bool]) -> Outcome:
        # A worker dies of a task that it cannot unpickle. So ours holds only plain values and a
        # function's name, and a worker that lacks brain-dqn answers with an ImportError.
        function = Task(None, pkgutil.resolve_name, f"{work.__module__}:{work.__name__}")
        order = vars(job.order) | {"product": self._product}
        future = self._executor.submit(operator.call, function, self._user_files, order)
        while not wait([future], 0.1).done:
            if wants_to_stop():
                return Outcome()
        try:
            outcome, files = future.result()
        except CancelledError:
            raise UserError("The scheduler is gone. The same command goes on from here.") from None
        except distributed.KilledWorker as error:
            return Outcome(error=f"{error.allowed_failures + 1} workers died while they had it.")
        except Exception as error:
            advice = "Every worker needs this version of brain-dqn."
            return Outcome(error=f"{_line(error)} ({type(error).__name__}). {advice}")
        keep(job, outcome, files)
        if re.search("FileNotFound|No such file|ModuleNotFound", outcome.error or ""):
            return Outcome(error=f"{outcome.error}. If that is a file of yours, add --send PATH.")
        return outcome

    def close(self) -> None:
        self._client.close()  # the scheduler then cancels our tasks


def keep(job: Job, outcome: Outcome, files: dict[str, bytes]) -> None:
    """The names are ours: a worker has no say in where anything is written."""
    if outcome.report is None:
        job.folder.mkdir(parents=True, exist_ok=True)
        with (job.folder / MESSAGES).open("ab") as messages:
            messages.write(files.get(MESSAGES, b""))
        return
    job.begin(on_cluster=True)
    for name in filter(files.__contains__, RETURNED):
        (job.folder / name).parent.mkdir(parents=True, exist_ok=True)
        replace_file(job.folder / name, files[name])
    job.finish(outcome.report)


def _line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
