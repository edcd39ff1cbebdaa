"""Runs on the workers of a Dask scheduler. They share no folder with this computer."""

import dataclasses
import logging
import tempfile
from concurrent.futures import CancelledError, Future
from pathlib import Path

from brain import UserError
from brain.checkpoint.files import replace_file
from brain.checkpoint.run_folder import RunFolder
from runner.sweeps.parcel import Parcel
from runner.sweeps.process import MESSAGES, Outcome, make_run
from runner.sweeps.sources import product_digest
from runner.training.jobs import Job, Order
from runner.ui import console

try:
    import distributed
except ImportError:
    raise UserError('--scheduler needs Dask: pip install "brain-dqn[cluster]"') from None

CONNECT_SECONDS = 5
# A run is known by its newest network, so that comes first. The rest of a checkpoint is too large.
NEWEST = "checkpoints/000001/network.npz"
RETURNED = (
    *(NEWEST, "best/network.npz", "run.json", "measure.json"),
    *("metrics.csv", "episodes.csv", "train.log", MESSAGES),
)
Returned = tuple[Outcome, dict[str, bytes]]


class ClusterPool:
    """Dask itself gives the run of a worker that has died to another."""

    def __init__(self, address: str, parcel: Parcel) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # we tell errors, in one line
        try:
            self._client = distributed.Client(address, timeout=CONNECT_SECONDS)
        except (OSError, ValueError, TypeError) as error:
            raise UserError(f"No Dask scheduler answers at {address!r}: {_line(error)}") from None
        if not self._client.nthreads():
            console.say("The scheduler has no workers yet. The runs wait for them.")
        self._executor = self._client.get_executor(pure=False)
        # As a task it is sent only once, and unlike scattered data it outlives any worker.
        self._parcel = self._client.submit(Parcel, **vars(parcel), pure=False)
        self._product = product_digest()

    def submit(self, job: Job) -> Future[Returned]:
        order = dataclasses.replace(job.order, product=self._product)
        return self._executor.submit(_on_worker, self._parcel, order)

    def collect(self, job: Job, future: Future[Returned]) -> Outcome:
        try:
            outcome, files = future.result()
        except CancelledError:
            raise UserError("The scheduler is gone. The same command goes on from here.") from None
        except distributed.KilledWorker as error:
            return Outcome(error=f"{error.allowed_failures + 1} workers died while they had it.")
        except Exception as error:
            advice = "The scheduler and the workers need this version of brain-dqn."
            return Outcome(error=f"{_line(error)} ({type(error).__name__}). {advice}")
        keep(job, outcome, files)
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


def _on_worker(parcel: Parcel, order: Order) -> Returned:
    worker = distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def is_cancelled() -> bool:  # Dask only marks the task, and would let the run go on
        return task.state == "cancelled"

    # Dask clears this folder away, even after a worker that was killed.
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as place:
        cwd, run = parcel.unpack(Path(place, "files")), RunFolder(Path(place, "run"))
        run.path.mkdir()
        outcome = make_run(parcel.command, order, run.path, is_cancelled, cwd)
        paths = {name: run.path / name for name in RETURNED}
        if checkpoints := run.checkpoints():
            paths[NEWEST] = checkpoints[0] / "network.npz"
        return outcome, {name: path.read_bytes() for name, path in paths.items() if path.exists()}


def _line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
