"""Make one run in a new process. This computer and a cluster's workers do it alike.

The process is the user's program, started again: so nothing is forked or pickled, the script
needs no `__main__` guard, and no run inherits a warm TensorFlow or another's state.
"""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from brain.checkpoint import signals
from runner.sweeps.jobs import STOP_FILE, Order

MESSAGES = "messages.txt"
# Or the last runs, which have the computer to themselves, would get more out of their minutes.
ONE_CORE = {"TF_NUM_INTEROP_THREADS": "1"}


class Outcome(NamedTuple):
    """With neither a report nor an error, the run was stopped or killed."""

    report: dict[str, Any] | None = None
    error: str | None = None


class Mailbox:
    """The folder through which a run's process and its parent talk."""

    def __init__(self, path: str | Path) -> None:
        self.order, self.report, self.stop = (Path(path, n) for n in ("order", "report", "stop"))
        self.running = Path(path, "running")  # Windows gives a kill the exit status of an error


def make_run(
    command: Sequence[str],
    order: Order,
    folder: Path,
    wants_to_stop: Callable[[], bool],
    cwd: Path | None = None,
) -> Outcome:
    """`command` is what Python needs to start this program's `compare`."""
    with tempfile.TemporaryDirectory() as place, (folder / MESSAGES).open("ab+") as messages:
        box = Mailbox(place)
        box.order.write_text(json.dumps([os.getpid(), dataclasses.asdict(order)]))
        variables = os.environ | ONE_CORE | {STOP_FILE: str(box.stop), "PYTHONIOENCODING": "utf-8"}
        variables.pop("MALLOC_TRIM_THRESHOLD_", None)  # Dask sets it, and it costs an eighth
        process = subprocess.Popen(
            [sys.executable, *command, f"--mailbox={place}", f"--dir={folder}"],
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=messages,
            env=variables,
        )
        while (status := process.poll()) is None:
            if wants_to_stop():
                box.stop.touch()
            time.sleep(0.1)
        if box.report.exists():
            return Outcome(report=json.loads(box.report.read_bytes()))
        if status < 0 or status - 128 in signals.STOPS or box.running.exists() or box.stop.exists():
            return Outcome()
        messages.seek(0)
        last = messages.read().decode(errors="replace").strip().rpartition("\n")[2]
        return Outcome(error=last.removeprefix("Error: ") if status else "it quit with no result.")
