"""The `compare` command."""

import csv
import itertools
import re
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import psutil
from rich.console import Console
from rich.table import Table

from brain import UserError
from runner.commands.command import Call, Command
from runner.commands.flags import BUDGET, CONFIG, COUNT, DEVICE, FOLDER, HEADLESS, SET, Flag
from runner.config import RunConfig, asked_for
from runner.evaluation import figure
from runner.script import Script
from runner.training.jobs import Job, code_digest, run_all
from runner.ui import console

DEFAULT_MINUTES, MAX_RUNS = 2.0, 500
RUN_BYTES = 2e9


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
    shared = [f"--{name}={value}" for name, value in flags.items()]
    common, code = [f"--device={device}", *script.game_flags], code_digest(script)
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
            Job(
                place / f"seed-{seed}", common, [*arguments, f"--seed={seed}"], steps, minutes, code
            )
            for seed in seeds
        ]
        for job in rows[label]:
            job.check_comparable(config)
    assert folder is not None
    if "compare" not in sys.argv[1:]:  # relaunching any other script would start it over, endlessly
        raise UserError("compare launches this program again, so run it from the command line.")

    in_order = [job for same_seed in zip(*rows.values(), strict=True) for job in same_seed]
    with console.progress_display("Comparing") as report:
        finished = run_all(in_order, jobs or _runs_that_fit(), folder / ".stop", report)
    if not finished:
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
    named = [] if varied or variations or len(recipes) > 1 else common  # a lone row tells them
    return [
        (
            " ".join([recipe, *named, *chosen, *extra.split()]),
            recipe,
            [*common, *chosen, *extra.split()],
        )
        for recipe, extra, *chosen in itertools.product(recipes, ["", *variations], *varied)
    ]


def _runs_that_fit() -> int:
    """One for each real core, as far as the memory goes."""
    cores = psutil.cpu_count(logical=False) or 1
    return max(1, min(cores, int(psutil.virtual_memory().available / RUN_BYTES)))


def _tabulate(script: Script, rows: Mapping[str, Sequence[Job]], out: Path) -> None:
    table = []
    for label, jobs in rows.items():
        measures = [script.headline(job.result() or {}) for job in jobs]
        values = [value for _, value in measures]
        figures = map(_short, (statistics.median(values), min(values), max(values)))
        table.append([label, measures[0][0], *figures, " ".join(map(_short, values))])
    header = ["variant", "measure", "median", "min", "max", "by seed"]
    shown = Table(*header, box=None)
    for row in table:
        shown.add_row(*map(str, row))
    Console(markup=False, width=200).print(shown)
    with out.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *table])


def _short(value: float) -> str:
    return figure(value).replace(",", "")


COMMAND = Command("compare", run, compare_flags)
