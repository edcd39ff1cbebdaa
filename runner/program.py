"""A game, its settings and its loop: all that a script has to say."""

import gc
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from game.base import BaseGames, GameOptions


@dataclass(frozen=True)
class Program:
    """`loop(brain, session)` plays while `session.running()`. `name` names the run's folder."""

    name: str
    games: type[BaseGames]
    loop: Callable[[Any, Any], None]
    settings: Mapping[str, Any] = field(default_factory=dict)
    settings_if: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by "flag=value"

    def settings_for(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """The script's settings for the version of the game that is asked for."""
        values = dict(self.settings)
        for name, value in asked.items():
            values |= self.settings_if.get(f"{name}={value}".lower(), {})
        return values

    def main(self, arguments: Sequence[str] | None = None) -> None:
        """Run the command line, and exit with its status."""
        # TensorFlow makes a million lasting objects, and Python would search them for garbage
        # again and again as they load, and once more on the way out.
        gc.set_threshold(200_000)
        from runner import cli

        status = cli.main(self, sys.argv[1:] if arguments is None else arguments)
        gc.freeze()
        sys.exit(status)

    def run(self, *arguments: object) -> None:
        """Run one command from Python, as in `run("train", "--minutes", 1)`. Mistakes raise."""
        from runner import cli

        cli.run(self, [str(argument) for argument in arguments])

    def default_folder(self, options: GameOptions | None = None) -> Path:
        variant = options.variant() if options else ""
        return Path("saved_networks", f"{self.name}-{variant}" if variant else self.name)

    @property
    def pretrained_folder(self) -> Path:
        return Path(__file__).parents[1] / "saved_networks" / "pretrained" / self.name


def typed_command(*arguments: object) -> str:
    """A command of this program, as its user would type it."""
    if hasattr(sys, "ps1"):  # a notebook, or Python's prompt
        return f"program.run({', '.join(repr(str(each)) for each in arguments)})"
    script = Path(sys.argv[0]).name
    start = ["python", sys.argv[0]] if script.endswith(".py") else [script]
    return shlex.join([*start, *map(str, arguments)])
