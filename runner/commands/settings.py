"""The `settings` command."""

from typing import Any

import click

from runner.commands import flags
from runner.commands.command import Call, Command
from runner.config import RunConfig


def run(call: Call, **given: Any) -> None:
    """Print every setting with its meaning, as a file that --config can read."""
    click.echo(RunConfig.new(call.script, call.asked(given)).as_toml())


COMMAND = Command("settings", run, flags.settings)
