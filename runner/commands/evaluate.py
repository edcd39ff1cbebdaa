"""The `eval` command."""

import json
import math
from typing import Any

import click
from click import option

from runner.commands.command import Call, Command
from runner.commands.flags import COUNT, HEADLESS, NETWORK, SEED, Flag
from runner.evaluation import evaluate
from runner.script import Script
from runner.seeds import Use, seed_for
from runner.ui import console

MAX_GAMES, ENDLESS_STEPS = 100_000, 10_000


def flags(script: Script) -> list[Flag]:
    games, unit = 400 if script.games.can_win else 20, script.games.score_unit
    cap = option(f"--max-{unit}", "max_score", type=COUNT, default=500, help="Stop a game there.")
    return [
        *(*NETWORK, SEED, HEADLESS),
        option("--games", type=click.IntRange(1, MAX_GAMES), default=games),
        *([cap] if unit else []),
        option("--max-steps", type=COUNT, help="Stop a game after this many decisions."),
        option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    ]


def run(
    call: Call, games: int, seed: int | None, as_json: bool, max_steps: int | None, **given: Any
) -> None:
    """Play greedy episodes, each to its end or its cap, and report."""
    max_score = given.pop("max_score", math.inf)
    del given["headless"]
    network, config, player = call.choice(given).open()
    has_own_cap = call.script.games.has_time_limit or max_score < math.inf
    cap = max_steps or (math.inf if has_own_cap else ENDLESS_STEPS)
    seed = seed_for(Use.REPORTING, seed or 0)
    with console.progress_display("Evaluating") as report:
        results = evaluate(config, player, games, seed, cap, max_score, report)
    step = network.metadata.step
    click.echo(json.dumps(results.as_json(step)) if as_json else results.as_text(step))


COMMAND = Command("eval", run, flags)
