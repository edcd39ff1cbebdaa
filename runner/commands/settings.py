"""The `settings` command."""

import json
from typing import Any

import click

from runner.commands import flags
from runner.commands.command import Call, Command
from runner.config import RunConfig

FIRST = (
    *("budget", "games", "frames_per_action", "gamma", "learning_rate", "batch_size"),
    *("update_every", "replay_size", "epsilon_end", "epsilon_decisions", "n_steps", "widths"),
)


def run(call: Call, **given: Any) -> None:
    """Print every setting with its meaning, as a file that --config can read."""
    config, entries = RunConfig.new(call.script, call.asked(given)), {}
    for part in (config.settings, config.training, config.options):
        for name, value in part:
            # These have flags of their own, or follow from the game.
            flag = "# " if name in (*config.options.FLAGS, "frame_shape", "frame_type") else ""
            meaning = type(part).model_fields[name].description
            entries[name] = f"# {meaning}\n{flag}{name} = {json.dumps(value, default=str)}\n"
    first = [entries.pop(name) for name in FIRST]
    titles = "### The twelve that matter most\n", "### The others seldom need to change\n"
    click.echo("\n".join([titles[0], *first, titles[1], *entries.values()]))


COMMAND = Command("settings", run, flags.settings)
