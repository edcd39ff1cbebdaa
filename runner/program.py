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

import click
import psutil

from brain import DivergedError, UserError
from brain.checkpoint.stopwatch import Stopwatch
from game.base import BaseGames
from game.errors import RAISED_BY_THE_GAME, GameError
from runner.commands import compare, evaluate, export, look, play, plot, settings, train, watch
from runner.commands.command import Call, Command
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
            if RAISED_BY_THE_GAME in getattr(error, "__notes__", ()):
                raise  # its author needs the traceback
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
            status = group.main(
                arguments, typed_command(), standalone_mode=False, obj=call, help_option_names=HELP
            )
        return status or 0


@dataclass(frozen=True)
class AnyGame(CommandLine):
    """A command line whose program depends on --game."""

    program_for: Callable[[str], Program]

    def _run(self, arguments: Sequence[str], seconds_gone: float) -> int:
        began = time.monotonic()
        parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        parser.add_argument("--game", nargs="?")
        given, others = parser.parse_known_args(arguments)
        if given.game:
            program = self.program_for(given.game)
        elif set(others) & set(HELP) or others[:1] == ["plot"]:
            program = Program("any game", type("Games", (BaseGames,), {"keys": {"space": 1}}))
        else:
            raise UserError("Name the game, as in --game CartPole-v1 or --game snake.py:Snake.")
        program = dataclasses.replace(program, game_flags=("--game", given.game or ""))
        return program._run(others, seconds_gone + time.monotonic() - began)
