"""What a Dask worker does with one run."""

import tempfile
from pathlib import Path
from typing import Any

import distributed

from brain.checkpoint.run_folder import RunFolder
from runner.sweeps.jobs import Order
from runner.sweeps.process import MESSAGES, Outcome, make_run
from runner.sweeps.user_files import UserFiles

# A run is known by its newest network, so that comes first. The rest of a checkpoint is too large.
NEWEST = "checkpoints/000001/network.npz"
RETURNED = (
    *(NEWEST, "best/network.npz", "run.json", "measure.json"),
    *("metrics.csv", "episodes.csv", "train.log", MESSAGES),
)
Returned = tuple[Outcome, dict[str, bytes]]


def work(file_fields: dict[str, Any], order_fields: dict[str, Any]) -> Returned:
    user_files, worker = UserFiles(**file_fields), distributed.get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def is_cancelled() -> bool:  # Dask only marks the task, and would let the run go on
        return task.state == "cancelled"

    # Dask clears this folder away, even after a worker that was killed.
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as place:
        cwd, run = user_files.unpack(Path(place, "files")), RunFolder(Path(place, "run"))
        run.path.mkdir()
        outcome = make_run(user_files.command, Order(**order_fields), run.path, is_cancelled, cwd)
        paths = {name: run.path / name for name in RETURNED}
        if checkpoints := run.checkpoints():
            paths[NEWEST] = checkpoints[0] / "network.npz"
        return outcome, {name: path.read_bytes() for name, path in paths.items() if path.exists()}
