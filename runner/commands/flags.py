"""The flags that several commands share."""

import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import option

from runner.script import Script

Flag = Callable[[Any], Any]


class Amount(click.FloatRange):
    """A positive, finite number."""

    def __init__(self, most: float = 1e9) -> None:
        super().__init__(0, most, min_open=True)

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("nan is not a number.", param, ctx)
        return number


class UserPath(click.Path):
    """Shells leave the ~ in --dir=~/run as it is, and so do Windows and notebooks."""

    def convert(self, value: Any, param: Any, ctx: Any) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111


class Output(UserPath):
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


COUNT = click.IntRange(1)
FOLDER = UserPath(path_type=Path, readable=False)
DIR = option("--dir", "folder", type=FOLDER, help="The run's folder.")
SEED = option("--seed", type=click.IntRange(0), help="The same seed gives the same games.")
DEVICE = option("--device", type=click.Choice(["auto", "cpu", "gpu"], False), default="auto")
HEADLESS = option("--headless", is_flag=True, help="Open no window.")
SET = option("--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a setting.")
TOML = UserPath(exists=True, dir_okay=False, path_type=Path)
CONFIG = option("--config", type=TOML, help="A TOML file of settings.")
LEARN_FROM = option(
    "--learn-from",
    type=UserPath(exists=True, dir_okay=False, path_type=Path),
    multiple=True,
    help="A recording from `play --save`.",
)
BUDGET = (
    option("--steps", type=COUNT, help="Stop once the run has made this many decisions in all."),
    option("--minutes", type=Amount(), help="Stop this many minutes after starting."),
)
NETWORK = (
    DIR,
    option("--pretrained", is_flag=True, help="Use the shipped network."),
    option("--latest", is_flag=True, help="Use the run's newest network, not its best."),
    option("--step", type=click.IntRange(0), help="Use the early network nearest this decision."),
    SET,
    DEVICE,
)


def settings(script: Script) -> list[Flag]:
    return [option("--recipe", help=f"One of {', '.join(script.all_recipes)}."), CONFIG, SET]
