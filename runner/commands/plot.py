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
)


def run(call: Call, runs: Sequence[Path], folders: Sequence[Path], out: Path, **given: Any) -> None:
    """Draw the learning curves of one run, or of several in one figure."""
    from runner.ui.plotting import plot_runs

    plot_runs([*folders, *runs] or [call.choice(given).run_folder().path], out)
    click.echo(out)


COMMAND = Command("plot", run, lambda _: FLAGS)
