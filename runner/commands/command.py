"""What a command is, and what it is given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click

from brain.logs.stopwatch import Stopwatch
from runner.asking import asked_for
from runner.commands.flags import Flag
from runner.networks import Choice
from runner.script import Script
from runner.ui.console import Messages

GAME_FLAGS = {
    "keys": "A plain script's keys, such as left,right,up+space.",
    "score": "The name of the score's variable, or `rewards` for their sum.",
    "over": "The name of a plain script's variable that turns true at an ending.",
    "actions": "Names for the actions of a game that has none.",
}


@dataclass(frozen=True)
class Call:
    script: Script
    messages: Messages
    stopwatch: Stopwatch

    def game_flags(self, given: dict[str, Any]) -> dict[str, Any]:
        """Take the game's own flags out of a command's arguments."""
        flags = {name: given.pop(name) for name in self.script.games.Options.FLAGS}
        return {name: value for name, value in flags.items() if value is not None}

    def asked(self, given: dict[str, Any]) -> dict[str, Any]:
        """Take the settings, too."""
        recipe, config = given.pop("recipe", None), given.pop("config", None)
        assignments = given.pop("assignments", ())
        return asked_for(self.script, recipe, config, assignments, self.game_flags(given))

    def choice(self, given: dict[str, Any]) -> Choice:
        return Choice(self.script, self.asked(given), **given)


@dataclass(frozen=True)
class Command:
    """`run(call, **flags)` may return an exit status, and its docstring is the help.

    It imports TensorFlow, pygame or Matplotlib only once its arguments are found to be good.
    """

    name: str
    run: Callable[..., int | None]
    flags: Callable[[Script], Sequence[Flag]]

    def for_script(self, script: Script) -> click.Command:
        options = script.games.Options
        own = [
            click.option(f"--{name}", help=options.model_fields[name].description)
            for name in options.FLAGS
        ]
        if script.game is not None:  # these have been read already
            for name, what in (
                {"game": "A Gymnasium id, FILE.py or FILE.py:Class."} | GAME_FLAGS
            ).items():
                own.append(click.option(f"--{name}", expose_value=False, help=what))
        function = click.pass_obj(self.run)  # a new function, on which the flags are noted
        for flag in reversed([*self.flags(script), *own]):
            function = flag(function)
        return click.command(self.name, context_settings={"show_default": True})(function)
