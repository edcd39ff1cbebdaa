"""The `play` command."""

from typing import Any

from runner.commands.command import Call, Command
from runner.commands.flags import SEED, SET
from runner.config import RunConfig


def run(call: Call, seed: int | None, **given: Any) -> None:
    """Play the game yourself, by keyboard."""
    from runner.ui.playing import play

    play(RunConfig.new(call.script, call.asked(given)).plain(), seed)


COMMAND = Command("play", run, lambda _: [SEED, SET])
