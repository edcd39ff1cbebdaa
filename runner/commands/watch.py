"""The `watch` command."""

import math
from pathlib import Path
from typing import Any

from click import option

from brain import UserError
from runner.commands.command import Call, Command
from runner.commands.flags import HEADLESS, NETWORK, SEED, Amount, Output

FLAGS = (
    option("--record", type=Output(".gif", ".mp4"), help="Write a .gif or .mp4; no window."),
    option("--seconds", type=Amount(), help="For how long. A recording's default is 10."),
    option("--saliency", is_flag=True, help="Light up what sways the Q-values, as S does."),
)


def run(
    call: Call,
    record: Path | None,
    seconds: float | None,
    seed: int | None,
    saliency: bool,
    **given: Any,
) -> None:
    """Show the network playing, with what it sees and what it expects."""
    from runner.ui import notebook, watching

    headless = given.pop("headless")
    if record or notebook.is_running():
        watching.record(call.choice(given), record, seconds or 10, seed, saliency)
    elif headless:
        raise UserError("With --headless there is nothing to watch. Add --record FILE.gif.")
    else:
        watching.watch(call.choice(given), seconds or math.inf, seed, saliency)


COMMAND = Command("watch", run, lambda _: [*NETWORK, SEED, HEADLESS, *FLAGS])
