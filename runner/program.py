"""A script's command line."""

import abc
import argparse
import dataclasses
import gc
import io
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import click
import psutil

from brain import DivergedError, UserError
from brain.logs.stopwatch import Stopwatch
from game.base import BaseGames
from game.errors import GameError, ScriptNeedsFlagsError
from runner.commands import compare, evaluate, export, look, play, plot, settings, train, watch
from runner.commands.command import GAME_FLAGS, Call, Command
from runner.networks import remembered_flags
from runner.script import Script, typed_command
from runner.ui import console

HELP = ["--help", "-h"]


class CommandLine(abc.ABC):
    def main(self, arguments: Sequence[str] | None = None) -> None:
        """Run the command line, and exit with its status."""
        # TensorFlow makes a million lasting objects, and Python would search them for garbage
        # again and again as they load, and once more on the way out.
        gc.set_threshold(200_000)
        if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows a pipe lacks most letters
            sys.stdout.reconfigure(errors="backslashreplace")
        arguments = sys.argv[1:] if arguments is None else arguments
        status = self.status_of(arguments, time.time() - psutil.Process().create_time())
        gc.freeze()
        sys.exit(status)

    def run(self, *arguments: object) -> None:
        """Run one command from Python, as in `run("train", "--minutes", 1)`. Mistakes raise."""
        self._run([str(argument) for argument in arguments], 0)

    def status_of(self, arguments: Sequence[str], seconds_gone: float = 0) -> int:
        """Run one command, and tell any mistake in one line."""
        try:
            return self._run(arguments, seconds_gone)
        except click.Abort:
            return 130
        except click.ClickException as error:
            console.say(f"Error: {error.format_message()} See --help.")
        except (UserError, GameError, DivergedError, OSError) as error:
            console.say(f"Error: {error}")
        return 2

    @abc.abstractmethod
    def _run(self, arguments: Sequence[str], seconds_gone: float) -> int: ...


@dataclass(frozen=True)
class Program(Script, CommandLine):
    """A `Script` that can be run. `commands` are its own, beside the usual ones."""

    commands: Sequence[Command] = ()

    def _run(self, arguments: Sequence[str], seconds_gone: float) -> int:
        if not arguments or (arguments[0].startswith("-") and arguments[0] not in HELP):
            arguments = ["train", *arguments]
        usual = [train, look, settings, evaluate, watch, plot, export, compare]
        if self.games.keys:
            usual.append(play)
        group = click.Group(help=f"A Deep Q-Network that learns {self.name} from its pixels.")
        for command in [*(module.COMMAND for module in usual), *self.commands]:
            group.add_command(command.for_script(self))
        with console.messages() as messages:
            call = Call(self, messages, Stopwatch(seconds_gone))
            how: dict[str, Any] = {"standalone_mode": False, "help_option_names": HELP}
            try:
                return group.main(arguments, typed_command(), obj=call, **how) or 0
            finally:
                self.games.stand_by(0)


@dataclass(frozen=True)
class AnyGame(CommandLine):
    """A command line whose program depends on --game: `program_for(game, **its_flags)`."""

    program_for: Callable[..., Program]

    def _run(self, arguments: Sequence[str], seconds_gone: float) -> int:
        began = time.monotonic()
        flags, others = _read_flags(arguments, "game", *GAME_FLAGS)
        game = flags.pop("game", "")
        if game and not (flags and "--fresh" in others):
            known = remembered_flags(game, _read_flags(others, "dir")[0].get("dir"))
            flags = {name: known[name] for name in GAME_FLAGS if name in known} | flags
        if set(others) & set(HELP) or (others[:1] == ["plot"] and not game):
            program = Program("any game", type("Games", (BaseGames,), {"keys": {"space": 1}}))
        elif game:
            try:
                program = self.program_for(game, **flags)
            except ScriptNeedsFlagsError as found:
                return look.suggest_flags(found, game, flags, is_look=others[:1] == ["look"])
        else:
            raise UserError("Name the game, as in --game CartPole-v1 or --game snake.py:Snake.")
        program = dataclasses.replace(program, game=game, game_flags=flags)
        return program._run(others, seconds_gone + time.monotonic() - began)


def _read_flags(arguments: Sequence[str], *names: str) -> tuple[dict[str, str], list[str]]:
    """The values of those flags, and the other arguments."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    for name in names:
        parser.add_argument(f"--{name}", nargs="?")
    given, others = parser.parse_known_args(arguments)
    return {name: value for name, value in vars(given).items() if value}, others
