"""The runs of `compare`. Each is this same program's `train` and `eval`, in processes."""

import hashlib
import json
import math
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brain import UserError
from brain.checkpoint import signals
from brain.checkpoint.logs import read_metrics
from brain.checkpoint.run_folder import RunFolder
from runner.config import RunConfig
from runner.script import Script

# A run saves and stops once the file that this variable names exists. Windows has no kind signal.
STOP_FILE = "BRAIN_DQN_STOP_FILE"
# Or the last runs, which have the computer to themselves, would get more out of their minutes.
ONE_CORE = {"TF_NUM_INTEROP_THREADS": "1"}


def code_digest(script: Script) -> str:
    """Changes with any edit to the brain, the games, or the files beside the user's own."""
    root = Path(__file__).parents[2]
    files = {path for name in ("brain", "game") for path in (root / name).rglob("*.py")}
    own = [Path(sys.argv[0]).resolve(), script.games.source_file]
    folders = {path.parent for path in own if path}
    for module in list(sys.modules.values()):
        path = Path(vars(module).get("__file__") or "") if module else Path()
        if path.parent in folders and path.suffix == ".py":
            files.add(path)
    texts = sorted(path.read_bytes() for path in files | set(own) if path and path.is_file())
    return hashlib.sha256(b"".join(texts)).hexdigest()


@dataclass(frozen=True)
class Job:
    """One run: it trains, is evaluated, and leaves a result that names what was asked for."""

    folder: Path
    common: Sequence[str]  # flags for both commands
    training: Sequence[str]
    steps: int | None
    minutes: float | None
    code: str

    def check_comparable(self, config: RunConfig) -> None:
        """A run that is here already must be this one, stopped on its way."""
        if not (metadata := RunFolder(self.folder).metadata()):
            return
        too_many_steps = metadata.step >= (self.steps or math.inf) + metadata.games
        too_long = self._note().get("minutes", 0) > (self.minutes or math.inf)
        if too_many_steps or too_long or RunConfig.saved(config.script, metadata, {}) != config:
            how = "with other settings or a larger budget"
        elif self._note().get("code") != self.code:
            how = "from before the code was edited"
        else:
            return
        raise UserError(
            f"{self.folder} holds a run {how}, so the comparison would not be equal. "
            "Use another --dir."
        )

    def result(self) -> dict[str, Any] | None:
        note = self._note()
        return note.get("report") if self._asked().items() <= note.items() else None

    def _asked(self) -> dict[str, Any]:
        return {"steps": self.steps, "minutes": self.minutes or 0, "code": self.code}

    def _note(self) -> dict[str, Any]:
        try:
            return json.loads((self.folder / "result.json").read_bytes())
        except (OSError, ValueError):
            return {}

    def run(self, stop_file: Path) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "result.json").write_text(json.dumps(self._asked()))
        budget = ["--steps", str(self.steps)] if self.steps else []
        if self.minutes:
            spent = read_metrics(self.folder)["seconds"].max(initial=0) / 60
            budget += ["--minutes", str(max(self.minutes - spent, 0.001))]
        self._launch(stop_file, "train", "--headless", *self.training, *budget)
        if not stop_file.exists():
            report = json.loads(self._launch(stop_file, "eval", "--json").splitlines()[-1])
            (self.folder / "result.json").write_text(json.dumps(self._asked() | {"report": report}))

    def _launch(self, stop_file: Path, *arguments: str) -> bytes:
        # The first of `orig_argv` may be the interpreter outside our virtual environment.
        program = sys.executable, *sys.orig_argv[1 : len(sys.orig_argv) - len(sys.argv) + 1]
        with (self.folder / "messages.txt").open("ab+") as messages:
            done = subprocess.run(
                [*program, *arguments, *self.common, f"--dir={self.folder}"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=messages,
                env=os.environ
                | ONE_CORE
                | {STOP_FILE: str(stop_file), "PYTHONIOENCODING": "utf-8"},
            )
            if done.returncode:
                messages.seek(0)
                last = messages.read().decode(errors="replace").strip().rpartition("\n")[2]
                raise UserError(f"The run in {self.folder} failed: {last.removeprefix('Error: ')}")
        return done.stdout


def run_all(jobs: Sequence[Job], at_once: int, stop_file: Path, report: Any) -> bool:
    """Returns False if it was told to stop. Either way, every process has ended."""
    stop_file.parent.mkdir(parents=True, exist_ok=True)
    stop_file.unlink(missing_ok=True)
    with signals.noted() as stops:
        executor = ThreadPoolExecutor(at_once)
        waiting = {executor.submit(job.run, stop_file) for job in jobs if job.result() is None}
        try:
            while waiting and not stops:
                done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
                for future in () if stops else done:  # Ctrl-C reaches the runs too
                    future.result()
                count = len(jobs) - len(waiting)
                report(count / len(jobs), f"{count} of {len(jobs)} runs are done")
        finally:
            stop_file.touch()
            executor.shutdown(cancel_futures=True)
            stop_file.unlink()
    return not stops
