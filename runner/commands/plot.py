"""The `plot` command."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from runner.commands.command import Call, Command
from runner.commands.flags import FOLDER, Output

FLAGS = (
    click.argument("runs", nargs=-1, type=FOLDER),
    click.option("--dir", "folders", type=FOLDER, multiple=True, help="A run; may be repeated."),
    click.option("--out", type=Output(".png", ".svg", ".pdf"), default="curves.png"),
    click.option("--all", "everything", is_flag=True, help="Draw every logged figure."),
)


def run(
    call: Call,
    runs: Sequence[Path],
    folders: Sequence[Path],
    out: Path,
    everything: bool,
    **given: Any,
) -> None:
    """Draw the learning curve of one run, of several, or of a folder of `compare`."""
    from runner.measure import TITLES
    from runner.ui.plotting import plot
    from runner.ui.runs import grouped

    groups = grouped([*folders, *runs] or [call.choice(given).run_folder().path])
    plot(groups, out, list(TITLES) if everything else ())
    click.echo(out)


COMMAND = Command("plot", run, lambda _: FLAGS)
