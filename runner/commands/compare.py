"""The `compare` command."""

import contextlib
import csv
import functools
import itertools
import re
import statistics
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.table import Table

from brain import UserError
from brain.checkpoint import signals
from runner.asking import asked_for
from runner.commands import flags, one_run
from runner.commands.command import Call, Command
from runner.config import RunConfig
from runner.evaluation import figure
from runner.script import Script
from runner.sweeps.jobs import Job, Order
from runner.sweeps.process import Mailbox
from runner.sweeps.sources import code_digest, interpreter_arguments
from runner.sweeps.sweep import Maker, make_here, run_all, runs_that_fit
from runner.sweeps.user_files import UserFiles
from runner.ui import console

DEFAULT_MINUTES, MAX_RUNS = 2.0, 500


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


def compare_flags(script: Script) -> list[flags.Flag]:
    option, recipes = click.option, ", ".join(script.all_recipes)
    return [
        option("--dir", "folder", type=flags.FOLDER, help="Where the runs, table and plot go."),
        option("--recipe", "--recipes", "names", multiple=True, help=f"Any of {recipes}."),
        option(
            "--vary", "variations", multiple=True, metavar="'KEY=VALUE ...'", help="One more row."
        ),
        *(flags.CONFIG, flags.SET, flags.LEARN_FROM, *flags.BUDGET, flags.DEVICE, flags.HEADLESS),
        option("--seeds", type=_seeds, default="1,2,3", help="A list of seeds, or how many."),
        option("--jobs", type=flags.COUNT, help="Runs at a time. By default, one for each core."),
        option("--scheduler", metavar="ADDRESS", help="Make the runs on this Dask cluster."),
        option(
            "--send",
            "extras",
            type=flags.UserPath(exists=True, path_type=Path),
            multiple=True,
            help="A file or folder that your game reads, for the cluster's workers.",
        ),
        option("--mailbox", type=Mailbox, hidden=True),  # this process is then one of the runs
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
    scheduler: str | None,
    extras: Sequence[Path],
    learn_from: Sequence[Path],
    mailbox: Mailbox | None,
    device: str,
    **given: Any,
) -> int:
    """Train recipes, or variations of one, over several seeds; give a table and a plot."""
    if mailbox and folder:
        return one_run.run(call, mailbox, folder, learn_from)
    if jobs and scheduler is not None:
        raise UserError("Leave out --jobs: a cluster makes one run on each thread of its workers.")
    from runner.training.teacher import read_lessons

    script, game_flags = call.script, call.game_flags(given)
    minutes = minutes or (None if steps else DEFAULT_MINUTES)
    code = code_digest(script, learn_from)
    rows: dict[str, list[Job]] = {}
    for label, recipe, settings in _variants(names, assignments, variations):
        if (len(rows) + 1) * len(seeds) > MAX_RUNS:
            raise UserError(f"That is more than {MAX_RUNS} runs. Compare fewer things at a time.")
        asked = asked_for(script, recipe, given["config"], settings, game_flags)
        config = RunConfig.new(script, asked)
        read_lessons(learn_from, config)  # a bad file must not wait for a run to begin
        # The game's options as a run saves them: a maze, say, in place of its file's name.
        asked = to_jsonable_python(asked) | config.options.model_dump(mode="json", include={*asked})
        folder = folder or Path(f"{script.default_folder(config.options)}-compare")
        place = folder / re.sub(r"[^\w=.,+-]", "_", " ".join([recipe, *settings]))
        rows[label] = [
            Job(place / f"seed-{seed}", Order(asked, seed, steps, minutes, device), code)
            for seed in seeds
        ]
        for job in rows[label]:
            job.check_comparable(config)
    assert folder is not None
    if "compare" not in sys.argv[1:]:  # relaunching any other script would start it over, endlessly
        raise UserError("compare launches this program again, so run it from the command line.")

    in_order = [job for same_seed in zip(*rows.values(), strict=True) for job in same_seed]
    with signals.noted() as stops, contextlib.ExitStack() as stack:
        command = [*interpreter_arguments(), "compare", *script.game_words()]
        command += [f"--learn-from={path}" for path in learn_from]
        make: Maker = functools.partial(make_here, command)
        if scheduler is not None:
            files = UserFiles.pack(script, extras, learn_from)
            cluster = stack.enter_context(contextlib.closing(_cluster(scheduler, files)))
            make, jobs = cluster.make, len(in_order)
        report = stack.enter_context(console.progress_display("Comparing"))
        folder.mkdir(parents=True, exist_ok=True)  # a bad --dir must not wait for a run to end
        run_all(in_order, make, jobs or runs_that_fit(), stops, report)
    if stops:
        kept = "every run is" if scheduler is None else "the finished runs are"
        console.say(f"Stopped, and {kept} saved. The same command goes on from here.")
        return 130
    _tabulate(script, rows, folder / "table.csv")
    from runner.ui import plotting

    groups = {label: [job.folder for job in row] for label, row in rows.items()}
    plotting.plot(groups, folder / "curves.png")
    console.say(f"The table and the plot are in {folder}.")
    return 0


def _cluster(address: str, files: UserFiles) -> Any:
    try:
        from runner.sweeps.cluster import Cluster  # Dask is an extra, and slow to load
    except ImportError:
        raise UserError('--scheduler needs Dask: pip install "brain-dqn[cluster]"') from None
    return Cluster(address, files)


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


def _tabulate(script: Script, rows: Mapping[str, Sequence[Job]], out: Path) -> None:
    table = []
    for label, jobs in rows.items():
        measures = [script.headline(job.result() or {}) for job in jobs]
        values = [value for _, value in measures]
        figures = map(_short, (statistics.median(values), min(values), max(values)))
        cut_off = any((job.result() or {}).get("cut_off") for job in jobs)
        name = measures[0][0] + " (some episodes cut off)" * cut_off
        table.append([label, name, *figures, " ".join(map(_short, values))])
    header = ["variant", "measure", "median", "min", "max", "by seed"]
    shown = Table(*header, box=None)
    for row in table:
        shown.add_row(*map(str, row))
    Console(markup=False, emoji=False, width=200).print(shown)
    with out.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(map(_inert, row) for row in [header, *table])


def _inert(cell: str) -> str:
    """A spreadsheet would work out `=1+1`, and the scores `-1 -2`, as formulas."""
    is_formula = cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+", cell) else cell


def _short(value: float) -> str:
    return figure(value).replace(",", "")


COMMAND = Command("compare", run, compare_flags)
