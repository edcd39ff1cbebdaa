"""The `export` command."""

from pathlib import Path
from typing import Any

import click

from runner.commands.command import Call, Command
from runner.commands.flags import NETWORK, Output

OUT = click.option("--out", type=Output(".keras", ".weights.h5"), required=True)


def run(call: Call, out: Path, **given: Any) -> None:
    """Write the network as a file for plain Keras."""
    network, _, player = call.choice(given).open()
    from runner.keras_files import export

    export(network, player.q_function, out)
    click.echo(out)


COMMAND = Command("export", run, lambda _: [*NETWORK, OUT])
