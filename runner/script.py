"""What a script says about its game. The runner knows nothing else of any game."""

import re
import shlex
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from brain.checkpoint.own_folder import portable_name
from game.base import BaseGames, GameOptions
from runner import recipes as history

Values = Mapping[str, Any]


class Proof(NamedTuple):
    """What a walk through every state of a game has found out about a network."""

    score: float  # the exact one; infinite if the network never loses
    verdict: str
    practice: dict[str, Any]  # states from before its losses, as `export_state` gives them


def usual_loop(brain: Any, session: Any) -> None:
    while session.running():
        action = brain.getAction()
        frame, reward, terminal, truncated = session.step(action)
        brain.setPerception(frame, action, reward, terminal, truncated)


def usual_headline(report: Values) -> tuple[str, float]:
    if "wins" in report:
        return "% won", 100 * report["wins"] / report["games"]
    return "mean score", report["mean"]


@dataclass(frozen=True)
class Script:
    name: str  # also names the run's folder
    games: type[BaseGames]
    loop: Callable[[Any, Any], None] = usual_loop  # (brain, session)
    settings: Values = field(default_factory=dict)
    variants: Mapping[str, Mapping[str, Values]] = field(default_factory=dict)  # by flag, by value
    recipes: Mapping[str, Values] = field(default_factory=dict)  # beside, or for, the usual ones
    headline: Callable[[Values], tuple[str, float]] = usual_headline  # of what `eval --json` gives
    network: Callable[[int], Any] | None = None  # as `BrainDQN` takes it
    prove: Callable[..., Proof | None] | None = None  # (config, player, meanwhile)
    tuning: int = 0  # we raise it when we change a shipped script's settings: old runs keep theirs
    game: str | None = None  # what was typed after --game, if the game had to be chosen
    game_flags: Mapping[str, str] = field(default_factory=dict)  # such as --keys, by name

    @cached_property
    def game_digest(self) -> str:
        return self.games.digest()

    def notes(self) -> dict[str, Any]:
        """What a run remembers of its game."""
        notes = {"game": self.name, "tuning": self.tuning, "digest": self.game_digest}
        if self.game and (file := self.games.source_file):
            notes["file"] = portable_name(file)
        return notes | {"actions": list(self.games.action_names), "flags": dict(self.game_flags)}

    def game_words(self) -> list[str]:
        """What to type to choose this game."""
        flags = {"game": self.game, **self.game_flags} if self.game else {}
        return [word for name, value in flags.items() for word in (f"--{name}", value)]

    @property
    def all_recipes(self) -> dict[str, Values]:
        return {**history.RECIPES, **self.recipes}

    def settings_for(self, asked: Values) -> dict[str, Any]:
        """The script's settings for the version of the game that is asked for."""
        values = {"repeat_action": self.games.repeats_action, **self.games.suggested_settings}
        values |= self.settings
        for flag, by_value in self.variants.items():
            values |= by_value.get(str(asked.get(flag)).lower(), {})
        return values

    def typed(self, *arguments: object) -> str:
        """A command for this game, as its user would type it."""
        return typed_command(*arguments, *self.game_words())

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
    words = [*start, *map(str, arguments)]
    if sys.platform != "win32":
        return shlex.join(words)
    # Double quotes are the only ones that both cmd and PowerShell know.
    return " ".join(word if re.fullmatch(r"[\w=:./\\-]+", word) else f'"{word}"' for word in words)
