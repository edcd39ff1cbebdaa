"""The command line. Each command imports what it needs only once its arguments are good."""

import json
import math
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import psutil

from brain import DivergedError, UserError
from game import flappy_bird
from runner import recipes
from runner.config import RunConfig, asked_for
from runner.networks import Choice
from runner.program import Program, typed_command
from runner.seeds import Use, seed_for
from runner.ui import console

Decorator = Callable[[Any], Any]
MAX_GAMES = 100_000


class Amount(click.FloatRange):
    """A positive, finite number."""

    def __init__(self, most: float = 1e9) -> None:
        super().__init__(0, most, min_open=True)

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("nan is not a number.", param, ctx)
        return number


class Output(click.Path):
    """A file to write, with one of these endings, in a folder that can be written to."""

    def __init__(self, *endings: str) -> None:
        super().__init__(dir_okay=False, writable=True, path_type=Path)
        self.endings = endings

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        path = Path(str(super().convert(value, param, ctx)))
        if not path.name.endswith(self.endings):
            self.fail(f"the name must end in {' or '.join(self.endings)}.", param, ctx)
        if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
            self.fail(f"{path.parent} is not a folder that can be written to.", param, ctx)
        return path


def _seeds(text: str) -> Sequence[int]:
    """`3` means 1,2,3. `3,` means that one seed."""
    seeds = (
        sorted({int(seed) for seed in text.split(",") if seed})
        if "," in text
        else range(1, int(text) + 1)
    )
    if not seeds or seeds[0] < 0:
        raise ValueError("give a count such as 3, or a list such as 4,5,6.")
    return seeds


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Any) -> Any:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


option, COUNT = click.option, click.IntRange(1)
FOLDER = click.Path(path_type=Path, readable=False)
DIR = option("--dir", "folder", type=FOLDER, help="The run's folder.")
SEED = option("--seed", type=click.IntRange(0), help="The same seed gives the same games.")
DEVICE = option("--device", type=click.Choice(["auto", "cpu", "gpu"], False), default="auto")
HEADLESS = option("--headless", is_flag=True, help="Open no window.")
SET = option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a setting.")
CONFIG = option(
    "--config",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A TOML file of settings.",
)
BUDGET = _together(
    option("--steps", type=COUNT, help="Stop once the run has made this many decisions in all."),
    option("--minutes", type=Amount(), help="Stop this many minutes after starting."),
)
NETWORK = _together(
    DIR,
    option("--pretrained", is_flag=True, help="Use the shipped network."),
    option("--latest", is_flag=True, help="Use the run's newest network, not its best."),
    option("--step", type=click.IntRange(0), help="Use the early network nearest this decision."),
    SET,
    DEVICE,
)


@dataclass(frozen=True)
class Call:
    program: Program
    messages: console.Messages
    started: float

    def asked(self, given: dict[str, Any]) -> dict[str, Any]:
        """Take the settings and the game's own flags out of a command's arguments."""
        flags = {name: given.pop(name, None) for name in self.program.games.Options.FLAGS}
        sources = given.pop("recipe", None), given.pop("config", None), given.pop("assignments")
        return asked_for(self.program, *sources, flags)

    def choice(self, given: dict[str, Any]) -> Choice:
        return Choice(self.program, self.asked(given), **given)


def _train(call: Call, **given: Any) -> int:
    """Resume the run in --dir, or start one. This is the default command."""
    from runner.commands.train import train

    return train(call.program, call.asked(given), call.messages, started=call.started, **given)


def _eval(
    call: Call, games: int, seed: int | None, as_json: bool, max_steps: int | None, **given: Any
) -> None:
    """Play greedy games, each to its end or its cap, and report."""
    from runner.evaluation import evaluate

    max_score = given.pop("max_score", math.inf)
    del given["headless"]
    choice = call.choice(given)
    network = choice.read()
    plan, q_values = choice.plan(network), choice.load(network)
    has_own_cap = plan.program.games.can_win or max_score < math.inf
    cap = max_steps or (math.inf if has_own_cap else 10_000)
    seed = seed_for(Use.REPORTING, seed or 0)
    with console.progress_display("Evaluating") as report:
        results = evaluate(
            plan, q_values, games, seed, cap, max_score, lambda done: report(done, "")
        )
    step = network.metadata.step
    click.echo(json.dumps(results.as_json(step)) if as_json else results.as_text(step))


def _watch(
    call: Call, record: Path | None, seconds: float | None, seed: int | None, **given: Any
) -> None:
    """Show the network playing, with what it sees and what it expects."""
    from runner.commands import watch as watching

    if given.pop("headless") and not record:
        raise UserError("With --headless there is nothing to watch. Add --record FILE.gif.")
    if record:
        watching.record(call.choice(given), record, seconds or 10, seed)
    else:
        watching.watch(call.choice(given), seconds or math.inf, seed)


def _play(call: Call, seed: int | None, **given: Any) -> None:
    """Play the game yourself, by keyboard."""
    from runner.commands.play import play

    play(RunConfig.new(call.program, call.asked(given)).plain(), seed)


def _plot(
    call: Call, runs: Sequence[Path], folders: Sequence[Path], out: Path, **given: Any
) -> None:
    """Draw the learning curves of one run, or of several in one figure."""
    from runner.ui.plotting import plot_runs

    usual = call.choice(given | {"assignments": ()}).run_folder().path
    plot_runs([*folders, *runs] or [usual], out)
    click.echo(out)


def _export(call: Call, out: Path, **given: Any) -> None:
    """Write the network as a file for plain Keras."""
    choice = call.choice(given)
    network = choice.read()
    choice.plan(network)  # refuses another game's
    from runner.keras_files import export

    export(choice.load(network).model, out)
    click.echo(out)


def _settings(call: Call, **given: Any) -> None:
    """Print every setting with its meaning, as a file that --config can read."""
    click.echo(RunConfig.new(call.program, call.asked(given)).as_toml())


def _prove(call: Call, max_states: int, **given: Any) -> int:
    """Walk every state that the network can reach, and say whether the bird can ever die."""
    from runner.proof import prove_command

    return prove_command(call.choice(given), max_states)


def _compare(call: Call, **given: Any) -> int:
    """Train recipes, or variations of one, over several seeds; give a table and a plot."""
    from runner.commands.compare import compare

    del given["headless"]
    flags = {name: given.pop(name) for name in call.program.games.Options.FLAGS}
    return compare(call.program, flags={k: v for k, v in flags.items() if v is not None}, **given)


def _commands(program: Program) -> click.Group:
    games, fields = program.games, program.games.Options.model_fields
    flags = _together(
        *(option(f"--{name}", help=fields[name].description) for name in games.Options.FLAGS)
    )
    named = ", ".join(recipes.names(program))
    settings = _together(option("--recipe", help=f"One of {named}."), CONFIG, SET)
    group = click.Group(help=f"A Deep Q-Network that learns {program.name} from its pixels.")

    def add(function: Callable[..., Any], *decorators: Decorator) -> None:
        command = click.command(
            function.__name__.strip("_"), context_settings={"show_default": True}
        )
        # `pass_obj` wraps the function, so that each program's options go on a copy of their own.
        group.add_command(command(_together(*decorators, flags)(click.pass_obj(function))))

    add(
        _train,
        *(DIR, BUDGET, SEED, HEADLESS, DEVICE),
        option("--init-from", metavar="RUN|FILE|pretrained", help="Start from those weights."),
        settings,
    )
    add(_settings, settings)
    cap = option(
        f"--max-{games.score_unit}", "max_score", type=COUNT, default=500, help="Stop a game there."
    )
    add(
        _eval,
        *(NETWORK, SEED, HEADLESS),
        option("--games", type=click.IntRange(1, MAX_GAMES), default=400 if games.can_win else 20),
        *([cap] if games.score_unit else []),
        option("--max-steps", type=COUNT, help="Stop a game after this many decisions."),
        option("--json", "as_json", is_flag=True, help="Print one JSON object."),
    )
    add(
        _watch,
        *(NETWORK, SEED, HEADLESS),
        option("--record", type=Output(".gif", ".mp4"), help="Write a .gif or .mp4; no window."),
        option("--seconds", type=Amount(), help="For how long. A recording's default is 10."),
    )
    if games.keys:
        add(_play, SEED, SET)
    add(
        _plot,
        click.argument("runs", nargs=-1, type=FOLDER),
        option("--dir", "folders", type=FOLDER, multiple=True, help="A run; may be repeated."),
        option("--out", type=Output(".png", ".svg", ".pdf"), default="curves.png"),
    )
    add(_export, NETWORK, option("--out", type=Output(".keras", ".weights.h5"), required=True))
    add(
        _compare,
        option("--dir", "folder", type=FOLDER, help="Where the runs, table and plot go."),
        option("--recipe", "--recipes", "names", multiple=True, help=f"Any of {named}."),
        option(
            "--vary", "variations", multiple=True, metavar="'KEY=VALUE ...'", help="One more row."
        ),
        *(CONFIG, SET, BUDGET, DEVICE, HEADLESS),
        option("--seeds", type=_seeds, default="1,2,3", help="A list of seeds, or how many."),
        option("--jobs", type=COUNT, help="Runs at a time. By default, one for each core."),
    )
    if issubclass(games, flappy_bird.Games):
        limit = option("--max-states", type=COUNT, default=5_000_000, help="Give up beyond this.")
        add(_prove, NETWORK, limit)
    return group


def run(program: Program, arguments: Sequence[str], started: float | None = None) -> int:
    """Run one command and return its status. A mistake raises."""
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("--help", "-h")):
        arguments = ["train", *arguments]
    with console.messages() as messages:
        status = _commands(program).main(
            arguments,
            typed_command(),
            standalone_mode=False,
            obj=Call(program, messages, started or time.time()),
            help_option_names=["--help", "-h"],
        )
    return status or 0


def main(program: Program, arguments: Sequence[str]) -> int:
    try:
        return run(program, arguments, psutil.Process().create_time())
    except click.Abort:
        return 130
    except click.ClickException as error:
        console.say(f"Error: {error.format_message()} See --help.")
    except (UserError, DivergedError, OSError) as error:
        console.say(f"Error: {error}")
    return 2
