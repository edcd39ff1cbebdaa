"""The `compare` command. Each run is this same program's `train` and `eval`, in a process."""

import csv
import itertools
import json
import math
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil
from rich.console import Console
from rich.table import Table

from brain import UserError
from brain.checkpoint import signals
from brain.checkpoint.run_folder import RunFolder
from runner.commands.command import Call, Command
from runner.commands.flags import BUDGET, CONFIG, COUNT, DEVICE, FOLDER, HEADLESS, SET, Flag
from runner.config import RunConfig, asked_for
from runner.script import Script
from runner.training.logs import read_metrics
from runner.ui import console

DEFAULT_MINUTES, MAX_RUNS = 2.0, 500
RUN_BYTES = 2e9
# Or the last runs, which have the computer to themselves, would get more out of their minutes.
ONE_CORE = {"TF_NUM_INTEROP_THREADS": "1"}


@dataclass
class Job:
    """One run: it trains, is evaluated, and leaves a result that names what was asked for."""

    folder: Path
    arguments: list[str]
    steps: int | None
    minutes: float | None
    process: "subprocess.Popen[str] | None" = None
    evaluating: bool = False

    def check_comparable(self, config: RunConfig) -> None:
        """A run that is here already must be this one, stopped on its way."""
        if metadata := RunFolder(self.folder).metadata():
            too_many_steps = metadata.step >= (self.steps or math.inf) + metadata.games
            too_long = self._minutes_spent() > (self.minutes or math.inf) + 0.25
            if too_many_steps or too_long or RunConfig.saved(config.script, metadata, {}) != config:
                raise UserError(
                    f"{self.folder} holds a run with other settings or a larger budget, so the "
                    "comparison would not be equal. Use another --dir."
                )

    def _minutes_spent(self) -> float:
        return read_metrics(self.folder)["seconds"].max(initial=0) / 60

    def result(self) -> dict[str, Any] | None:
        try:
            saved = json.loads((self.folder / "result.json").read_text())
        except (OSError, ValueError):
            return None
        return saved["report"] if saved["asked"] == self._asked() else None

    def _asked(self) -> list[Any]:
        return [self.steps, self.minutes]

    def start(self) -> None:
        budget = ["--steps", str(self.steps)] if self.steps else []
        if self.minutes:
            budget += ["--minutes", str(max(self.minutes - self._minutes_spent(), 0.001))]
        self._launch("train", "--headless", *self.arguments, *budget)

    def _launch(self, *arguments: str) -> None:
        this_program = sys.orig_argv[: len(sys.orig_argv) - len(sys.argv) + 1]
        command = [*this_program, *arguments, f"--dir={self.folder}"]
        with self._messages().open("a") as messages:
            self.process = subprocess.Popen(
                command,
                stdout=subprocess.PIPE,
                stderr=messages,
                text=True,
                env=os.environ | ONE_CORE,
            )

    def _messages(self) -> Path:
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.folder / "messages.txt"

    def poll(self) -> bool:
        """Move on if the process has ended, and say whether there is more to do."""
        if self.process is None or self.process.poll() is None:
            return True
        output = self.process.communicate()[0]
        if self.process.returncode:
            last = self._messages().read_text(errors="replace").strip().rpartition("\n")[2]
            raise UserError(f"The run in {self.folder} failed: {last.removeprefix('Error: ')}")
        if self.evaluating:
            saved = {"asked": self._asked(), "report": json.loads(output)}
            (self.folder / "result.json").write_text(json.dumps(saved))
            return False
        self.evaluating = True
        self._launch("eval", "--json")
        return True


def _seeds(text: str) -> Sequence[int]:
    """`3` means 1,2,3. `3,` means that one seed."""
    seeds = (
        sorted({int(seed) for seed in text.split(",") if seed})
        if "," in text
        else range(1, int(text) + 1)
    )
    if not seeds or seeds[0] < 0:
        raise ValueError("give a count such as 3, or a list such as 4,5,6.")
    return seeds


def compare_flags(script: Script) -> list[Flag]:
    option, recipes = click.option, ", ".join(script.all_recipes)
    return [
        option("--dir", "folder", type=FOLDER, help="Where the runs, table and plot go."),
        option("--recipe", "--recipes", "names", multiple=True, help=f"Any of {recipes}."),
        option(
            "--vary", "variations", multiple=True, metavar="'KEY=VALUE ...'", help="One more row."
        ),
        *(CONFIG, SET, *BUDGET, DEVICE, HEADLESS),
        option("--seeds", type=_seeds, default="1,2,3", help="A list of seeds, or how many."),
        option("--jobs", type=COUNT, help="Runs at a time. By default, one for each core."),
    ]


def run(
    call: Call,
    folder: Path | None,
    names: Sequence[str],
    variations: Sequence[str],
    assignments: Sequence[str],
    seeds: Sequence[int],
    steps: int | None,
    minutes: float | None,
    jobs: int | None,
    device: str,
    **given: Any,
) -> int:
    """Train recipes, or variations of one, over several seeds; give a table and a plot."""
    from runner.ui import plotting

    script, flags, file = call.script, call.game_flags(given), given["config"]
    minutes = minutes or (None if steps else DEFAULT_MINUTES)
    shared = [f"--{name}={value}" for name, value in {**flags, "device": device}.items()]
    shared += [f"--config={file}"] if file else []
    rows: dict[str, list[Job]] = {}
    for label, recipe, settings in _variants(names, assignments, variations):
        if (len(rows) + 1) * len(seeds) > MAX_RUNS:
            raise UserError(f"That is more than {MAX_RUNS} runs. Compare fewer things at a time.")
        config = RunConfig.new(script, asked_for(script, recipe, file, settings, flags))
        folder = folder or Path(f"{script.default_folder(config.options)}-compare")
        place = folder / re.sub(r"[^\w=.,+-]", "_", " ".join([recipe, *settings]))
        arguments = [*shared, f"--recipe={recipe}", *(f"--set={each}" for each in settings)]
        rows[label] = [
            Job(place / f"seed-{seed}", [*arguments, f"--seed={seed}"], steps, minutes)
            for seed in seeds
        ]
        for job in rows[label]:
            job.check_comparable(config)
    assert folder is not None
    if sys.argv[1:2] != ["compare"]:  # relaunching any other script would start it over, endlessly
        raise UserError("compare launches this program again, so run it from the command line.")

    in_order = [job for same_seed in zip(*rows.values(), strict=True) for job in same_seed]
    if not _run_all(in_order, jobs or _runs_that_fit()):
        console.say("Stopped, and every run is saved. The same command goes on from here.")
        return 130
    _tabulate(script, rows, folder / "table.csv")
    groups = {label: [job.folder for job in row] for label, row in rows.items()}
    plotting.plot(groups, folder / "curves.png", ["eval_wins", "eval_score", "train_score"])
    console.say(f"The table and the plot are in {folder}.")
    return 0


def _variants(
    names: Sequence[str], assignments: Sequence[str], variations: Sequence[str]
) -> list[tuple[str, str, list[str]]]:
    """Each row's label, recipe and settings. `--set key=a,b` makes a row for each value."""
    recipes = [name.strip() for listed in names or ["default"] for name in listed.split(",")]
    alternatives = []
    for text in assignments:
        key, equals, values = text.partition("=")
        choices = re.findall(r"\[.*?\]|[^,]+", values)
        alternatives.append([f"{key}{equals}{choice}" for choice in choices] or [text])
    common = [choices[0] for choices in alternatives if len(choices) == 1]
    varied = [choices for choices in alternatives if len(choices) > 1]
    return [
        (" ".join([recipe, *chosen, *extra.split()]), recipe, [*common, *chosen, *extra.split()])
        for recipe, extra, *chosen in itertools.product(recipes, ["", *variations], *varied)
    ]


def _runs_that_fit() -> int:
    """One for each real core, as far as the memory goes."""
    cores = psutil.cpu_count(logical=False) or 1
    return max(1, min(cores, int(psutil.virtual_memory().available / RUN_BYTES)))


def _run_all(jobs: list[Job], at_once: int) -> bool:
    """Returns False if it was told to stop."""
    waiting, running = [job for job in jobs if job.result() is None], list[Job]()
    with signals.noted() as stops, console.progress_display("Comparing") as report:
        try:
            while (waiting or running) and not stops:
                running = [job for job in running if job.poll()]
                while waiting and len(running) < at_once:
                    running.append(waiting.pop(0))
                    running[-1].start()
                done = len(jobs) - len(waiting) - len(running)
                report(done / len(jobs), f"{done} of {len(jobs)} runs are done")
                time.sleep(0.1)
        finally:
            for process in filter(None, (job.process for job in running)):
                process.terminate()  # it saves
                process.communicate()
    return not stops


def _tabulate(script: Script, rows: Mapping[str, Sequence[Job]], out: Path) -> None:
    table = []
    for label, jobs in rows.items():
        measures = [script.headline(job.result() or {}) for job in jobs]
        values = [round(value, 1) for _, value in measures]
        figures = round(statistics.median(values), 1), min(values), max(values)
        table.append([label, measures[0][0], *figures, " ".join(map(str, values))])
    header = ["variant", "measure", "median", "min", "max", "by seed"]
    with out.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *table])
    shown = Table(*header, box=None)
    for row in table:
        shown.add_row(*map(str, row))
    Console(markup=False, width=200).print(shown)


COMMAND = Command("compare", run, compare_flags)
