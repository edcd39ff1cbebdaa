"""The settings of a run, gathered from the script, the recipe, the run itself and the flags."""

import contextlib
import json
import logging
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_origin

import numpy as np
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python as _as_json

from brain import Settings, UserError
from brain.backend.sight import Sight, needs_eyes
from brain.checkpoint.metadata import Metadata
from brain.checkpoint.saved_network import SavedNetwork
from brain.settings import FIXED, OF_THE_NETWORK, changes, check_names, validated
from game.text_files import read_text
from runner.script import Script

log = logging.getLogger(__name__)


class Training(BaseModel):
    """The runner's own settings. The defaults suit a game that is drawn one screen at a time."""

    model_config = Settings.model_config

    games: int = Field(1, ge=1, le=4096)
    """Games played side by side."""
    budget: int = Field(100_000, ge=1)
    """Decisions after which a run is finished, unless --steps or --minutes is given."""
    log_every: int = Field(1000, ge=1)
    """Decisions between two rows of metrics.csv."""
    eval_every: int = Field(10_000, ge=1)
    """Decisions between two evaluations. Smaller ones come at 0, and at 1/2, 1/4... of this."""
    eval_games: int = Field(10, ge=1, le=4096)
    """Games in each."""
    eval_steps: int = Field(300, ge=1)
    """Decisions after which each of those games is stopped."""
    proof_states: int = Field(0, ge=0)
    """If an evaluation sees no loss, try a proof of up to so many states. Success ends the run."""
    early_networks: int = Field(10, ge=0, le=30)
    """Networks kept for `watch --step`: at 0 and 4,000 decisions, and at each doubling."""
    rewind_share: float = Field(0.0, ge=0, lt=1)
    """The share of lost games that go on from a little before the loss, for practice."""
    rewind_steps: int = Field(10, ge=1, le=200)
    """How many decisions they go back, at most."""
    caution: float = Field(1.0, gt=0)
    """Multiplies the reward for a loss, late in a run. A costly loss at first slows learning."""
    caution_from: int = Field(0, ge=0)
    """The decision at which that begins."""


@dataclass(frozen=True)
class RunConfig:
    script: Script
    settings: Settings
    training: Training
    options: Any  # the game's own kind of GameOptions

    @classmethod
    def new(cls, script: Script, asked: Mapping[str, Any]) -> RunConfig:
        config = cls._of(script, script.settings_for(asked), asked)
        frame, is_screen = config.first_frame()
        settings, seen = config.settings, dict[str, Any]()
        if settings.eyes == "auto":
            seen["eyes"] = "on" if is_screen and needs_eyes(frame, settings, None) else "off"
        if seen.get("eyes", settings.eyes) == "off":
            binary = frame.dtype == np.bool_ or frame.ndim == 2
            found = {"frame_shape": frame.shape, "frame_type": "binary" if binary else "uint8"}
            given = script.settings_for(asked) | dict(asked)
            seen |= {name: value for name, value in found.items() if name not in given}
        config = cls._of(script, config.values() | seen)
        config.check_frame(frame)
        return config

    @classmethod
    def saved(cls, script: Script, metadata: Metadata, asked: Mapping[str, Any]) -> RunConfig:
        """A saved run's or network's own config, with `asked` laid over it."""
        if (game := metadata.notes.get("game")) != script.name:
            whose = f"the game {game!r}" if game else "a BrainDQN in a loop of its own"
            raise UserError(
                f"That folder holds a run of {whose}, not of {script.name!r}. Use another --dir."
            )
        training, options = (metadata.notes.get(name) for name in ("training", "options"))
        if not (isinstance(training, dict) and isinstance(options, dict)):
            raise UserError("That network is damaged: it lacks the notes that describe its game.")
        own = script.games.Options.OF_FORMAT_1 | dict(metadata.settings) | training | options
        return cls._of(script, own, asked)

    def starting_from(self, network: SavedNetwork, asked: Mapping[str, Any]) -> RunConfig:
        """This new run's config, with the settings that belong to the network it starts from."""
        source = network.metadata
        if source.actions != (actions := len(self.script.games.action_names)):
            raise UserError(f"That network has {source.actions} actions, and this game {actions}.")
        theirs = {name: getattr(source.settings, name) for name in sorted(OF_THE_NETWORK)}
        options = source.notes.get("options")
        if isinstance(options, dict) and source.notes.get("game") == self.script.name:
            fields = type(self.options).model_fields
            theirs |= {n: options.get(n, fields[n].default) for n in self.options.OF_THE_NETWORK}
        for name, value in theirs.items():
            if name in asked and (ours := self.values()[name]) != value:
                raise UserError(
                    f"--init-from names another network, with {name} = {value} (you asked for "
                    f"{ours}). Leave one of the two out."
                )
        config = self._of(self.script, self.values(), theirs)
        config.check_frame(config.first_frame()[0], network.eyes)
        return config

    def first_frame(self) -> tuple[np.ndarray, bool]:
        """What the game gives the brain, and whether that is a whole screen."""
        with contextlib.closing(self.make_games(1, 0)) as games:
            return games.observe()[0], games.gives_screens

    def check_frame(self, frame: np.ndarray, eyes: Any = None) -> None:
        if self.settings.eyes != "on" and frame.shape != self.settings.frame_shape:
            raise UserError(
                f"This network takes frame_shape = {self.settings.frame_shape}, and this game "
                f"gives {frame.shape}. A network plays only a board of its own size and view."
            )
        if eyes or self.settings.eyes != "on":
            Sight(self.settings, eyes).pack(frame, None)

    def with_script_edits(self, notes: Mapping[str, Any], asked: Mapping[str, Any]) -> RunConfig:
        """A resumed run takes what has been edited in its script's settings, where it can."""
        now, own = self.notes()["script"], _as_json(self.values())
        then = notes.get("script")
        before = self._of(self.script, then or {}).values()
        after = self._of(self.script, now).values()
        edits, kept = {}, []
        for name, value in after.items():
            edited = name in now if then is None else value != before[name]
            if edited and name not in asked and _as_json(value) != own[name] and value != "auto":
                # Without `then`, which format 1 lacks, an edit cannot be told from an old flag.
                untouched = then is not None and _as_json(before[name]) == own[name]
                if untouched and name not in FIXED | {"games", *self._fixed_options}:
                    edits[name] = value
                else:
                    kept.append(f"{name} = {own[name]} (the script has {now.get(name, value)})")
        if kept:
            log.warning("This run keeps its own %s.", ", ".join(kept))
        return self._of(self.script, self.values() | edits)

    @classmethod
    def _of(cls, script: Script, *layers: Mapping[str, Any]) -> RunConfig:
        models: list[Any] = [Settings, Training, script.games.Options]
        values: dict[str, Any] = {}
        for layer in layers:
            values |= script.games.Options.spelt_out(layer)
        check_names(values, [name for model in models for name in model.model_fields])
        shares = [{k: v for k, v in values.items() if k in m.model_fields} for m in models]
        return cls(script, *map(validated, models, shares, strict=True))

    def values(self) -> dict[str, Any]:
        return dict(self.settings) | dict(self.training) | dict(self.options)

    def notes(self) -> dict[str, Any]:
        """What the brain is to save, so that `saved` can rebuild this config."""
        return {
            "game": self.script.name,
            "options": self.options.model_dump(mode="json"),
            "training": self.training.model_dump(mode="json"),
            "script": _as_json(self.script.settings_for(dict(self.options))),
        }

    def as_toml(self) -> str:
        lines = []
        for part in (self.settings, self.training, self.options):
            for name, value in part:
                # These have flags of their own, or follow from the game.
                flag = "# " if name in (*self.options.FLAGS, "frame_shape", "frame_type") else ""
                lines.append(f"# {type(part).model_fields[name].description}")
                lines.append(f"{flag}{name} = {json.dumps(value, default=str)}\n")
        return "\n".join(lines)

    def changes_from(self, earlier: RunConfig) -> list[str]:
        """Refuse what a run cannot change, and list the rest. The brain logs its own."""
        found = changes(earlier.options, self.options, self._fixed_options)
        found += changes(earlier.training, self.training, {"games"})
        changes(earlier.settings, self.settings, FIXED)
        return found

    @property
    def _fixed_options(self) -> tuple[str, ...]:
        return *self.options.FLAGS, *self.options.OF_THE_NETWORK

    def plain(self, but: Sequence[str] = ()) -> RunConfig:
        """This config with the game as it really is, without training's variations."""
        fields = type(self.options).model_fields
        plain = {
            name: fields[name].default for name in self.options.TRAINING_ONLY if name not in but
        }
        return self._of(self.script, self.values(), plain)

    def make_games(self, count: int, seed: int | None = None, skip: bool = True) -> Any:
        """Games whose step is one decision or, without `skip`, one frame."""
        frames = self.settings.frames_per_action if skip else 1
        return self.script.games(
            count, seed, frames, self.settings.repeat_action, **dict(self.options)
        )


def asked_for(
    script: Script,
    recipe: str | None = None,
    file: Path | None = None,
    assignments: Sequence[str] = (),
    flags: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """What the command line asks for, the later over the earlier."""
    options = script.games.Options
    assigned = dict(_assignment(text, options.FLAGS) for text in assignments)
    from_file = options.as_edited(_lowered(_read(file), options)) if file else {}
    layers = [from_file, _lowered(assigned, options), _lowered(flags or {}, options)]
    spelt_out = options.spelt_out
    asked = {k: v for layer in layers for k, v in spelt_out(layer).items() if v is not None}
    if recipe:
        if recipe not in script.all_recipes:
            names = ", ".join(script.all_recipes)
            raise UserError(f"There is no recipe {recipe!r}. Choose from {names}.")
        return spelt_out({**script.settings_for(asked), **script.all_recipes[recipe]}) | asked
    return asked


def _assignment(text: str, flags: Sequence[str]) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise UserError(f"--set {text}: write it as key=value, such as --set gamma=0.9.")
    if _key(name) not in flags or value.startswith("["):  # a flag's value is text
        is_list = "," in value or value.startswith(("[", "("))
        written = f"[{value.strip('[]()')}]" if is_list else value
        with contextlib.suppress(tomllib.TOMLDecodeError):  # then it is a word
            return _key(name), tomllib.loads(f"value = {written}")["value"]
    return _key(name), value.strip("\"'")


def _lowered(values: Mapping[str, Any], options: type[BaseModel]) -> dict[str, Any]:
    """A word from a fixed list may be typed in any case."""
    fields = Settings.model_fields | options.model_fields
    words = {name for name, field in fields.items() if get_origin(field.annotation) is Literal}
    return {k: v.lower() if k in words and isinstance(v, str) else v for k, v in values.items()}


def _key(name: str) -> str:
    return name.lower().replace("-", "_")


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Write lines like gamma = 0.9."
        ) from None
    except ValueError as error:
        raise UserError(str(error)) from None
    for name, value in table.items():
        if isinstance(value, dict):
            raise UserError(
                f"{path}: remove the [{name}] heading; settings stand at the top level."
            )
    values = {_key(name): value for name, value in table.items()}
    if len(values) < len(table):
        raise UserError(f"{path} gives a setting twice, in different spellings. Keep one.")
    return values
