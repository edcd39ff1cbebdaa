"""What the benchmarks share: train and evaluate by the real commands, and print a table."""

import contextlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import click
import psutil

from brain.logs.run_logs import read_metrics
from game.pacman.maze import BUILT_IN
from runner.evaluation import figure
from runner.sweeps.jobs import STOP_FILE
from runner.sweeps.process import ONE_CORE

ROOT = Path(__file__).parents[1]
EFFORT = "Decisions", "Seeds", "Seconds"
LAYOUTS = click.option(
    "--layouts",
    type=click.Path(exists=True, path_type=Path, resolve_path=True),
    required=True,
    help="A folder with Berkeley's mazes: see docs/games.md.",
)


class Run(NamedTuple):
    name: str
    script: str  # with the flags that `train` and `eval` both need
    train: str
    seed: int
    test: str | None = ""  # flags for `eval`; None leaves it out
    alone: bool = False  # it has every core, where others have one each. Tables mark it with †
    until: Callable[[dict], bool] = lambda metrics: False


class Bench:
    def __init__(self, folder, workers, only):
        self._folder, self._workers, self._only = folder, workers, only

    def make(self, runs):
        """The results by name, each with a list of its seeds'."""
        runs = [run for run in runs if not self._only or self._only & {run.name, _path(run)}]
        with ThreadPoolExecutor(self._workers) as pool:
            beside = [run for run in runs if not run.alone]
            made = dict(zip(beside, pool.map(self._result, beside), strict=True))
        results = {}
        for run in runs:
            results.setdefault(run.name, []).append(made.get(run) or self._result(run))
        return results

    def evaluate(self, run):
        line = [*self._line(run, "eval"), "--json", *shlex.split(run.test)]
        quietly = {"env": os.environ | ONE_CORE, "stderr": subprocess.DEVNULL}
        return json.loads(subprocess.check_output(line, **quietly))

    def _result(self, run):
        folder = self._folder / _path(run)
        note, asked = folder / "benchmark.json", [run.script, run.train, run.test]
        if not note.exists() or json.loads(note.read_text())["asked"] != asked:
            memory, metrics = self._train(run, folder), read_metrics(folder)
            result = {} if run.test is None else self.evaluate(run)
            result |= {
                "asked": asked,
                "seed": run.seed,
                "decisions": int(metrics["step"][-1]),
                "seconds": metrics["seconds"][-1],
                "memory": memory / 1e6,
                "disk": sum(file.stat().st_size for file in folder.rglob("*")) / 1e6,
            }
            note.write_text(json.dumps(result))
        click.echo(f"{_path(run)} is made.", err=True)
        about = {"run": run, "folder": folder, "mark": "†" * run.alone}
        return json.loads(note.read_text()) | about

    def _train(self, run, folder):
        """Returns the most memory that it took."""
        line = [*self._line(run, "train"), f"--seed={run.seed}", *shlex.split(run.train)]
        with tempfile.TemporaryDirectory() as scratch:
            stop, messages, peak = Path(scratch, "stop"), Path(scratch, "messages"), 0
            variables = os.environ | {STOP_FILE: str(stop)} | ({} if run.alone else ONE_CORE)
            with messages.open("w") as file:
                process = psutil.Popen(line, stderr=file, env=variables)
            looked = time.monotonic()
            while process.poll() is None:
                with contextlib.suppress(psutil.NoSuchProcess):
                    peak = max(peak, process.memory_info().rss)
                if time.monotonic() > looked + 10 and (folder / "metrics.csv").exists():
                    looked = time.monotonic()
                    if run.until(read_metrics(folder)):
                        stop.touch()
                time.sleep(0.1)
            if process.returncode:
                raise click.ClickException(f"{shlex.join(line)} failed:\n{messages.read_text()}")
        return peak

    def _line(self, run, command):
        script, *flags = shlex.split(run.script)
        where = f"--dir={self._folder / _path(run)}"
        return [sys.executable, str(ROOT / script), command, *flags, where, "--headless"]


def _path(run):
    return f"{run.name}/{run.seed}"


def benchmark(main):
    """Make `main(bench, ...)` a command, with the flags that all tables of runs have."""

    @click.option("--keep", type=click.Path(path_type=Path), help="Keep the runs there, or go on.")
    @click.option("--workers", default=2, help="Runs at once, on a core each.")
    @click.option("--only", multiple=True, metavar="NAME[/SEED]", help="Make these runs alone.")
    def command(keep, workers, only, **others):
        with tempfile.TemporaryDirectory() as scratch:
            main(Bench(Path(keep or scratch), workers, set(only)), **others)

    return click.command(help=sys.modules[main.__module__].__doc__)(command)


def seconds_of(script, *words, folder):
    """How long one command takes, start-up and all."""
    line, started = [sys.executable, ROOT / script, *words], time.perf_counter()
    subprocess.run(line, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - started


def layout(folder, maze):
    """The flag for one of our mazes, or for one of Berkeley's in `folder`."""
    ours = (BUILT_IN / f"{maze}.lay").exists()
    return shlex.quote(f"--layout={maze if ours else folder / f'{maze}.lay'}")


def effort(results):
    """The cells under EFFORT, for several seeds of one run."""
    counts = dict.fromkeys(f"{result['decisions']:,}" for result in results)
    return "; ".join(counts), each(results, "{seed}"), each(results, "{seconds:,.0f}{mark}")


def headlines(program, results):
    return "; ".join(figure(program.headline(result)[1]) for result in results)


def each(results, pattern):
    """The figures of several seeds, for one cell."""
    return "; ".join(pattern.format(**result) for result in results)


def print_table(*rows):
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("|", " | ".join(map(str, row)), "|")
