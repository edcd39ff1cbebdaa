"""The settings of a run, gathered from the script, the recipe, the run itself and the flags."""

import contextlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, Field
from pydantic_core import to_jsonable_python as _as_json

from brain import Settings, UserError
from brain.checkpoint.metadata import Metadata
from brain.checkpoint.saved_network import SavedNetwork
from brain.eyes.sight import Sight, with_eyes_chosen
from brain.settings import FIXED, OF_THE_NETWORK, changes, check_names, validated
from runner.script import Script

log = logging.getLogger(__name__)
Values = Mapping[str, Any]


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
    """Episodes in each. Of long ones, a game that is drawn one screen at a time plays fewer."""
    eval_steps: int = Field(10_000, ge=1)
    """Decisions after which an episode of an evaluation is cut off."""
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
    def new(cls, script: Script, asked: Values) -> RunConfig:
        given = script.settings_for(asked) | dict(asked)
        config = cls._of(script, script.settings_for(asked), asked)
        frame, is_screen = config.first_frame()
        if config.settings.eyes == "auto" and is_screen:
            config = config._with(dict(with_eyes_chosen(config.settings, frame, None)))
        if config.settings.eyes != "on":
            kind = "binary" if frame.dtype == np.bool_ or frame.ndim == 2 else "uint8"
            found = {"frame_shape": frame.shape, "frame_type": kind}
            config = config._with(
                {k: v for k, v in found.items() if k not in given}, {"eyes": "off"}
            )
        config.check_frame(frame)
        return config

    @classmethod
    def saved(cls, script: Script, metadata: Metadata, asked: Values) -> RunConfig:
        """A saved run's own config, with `asked` laid over it."""
        if metadata.notes.get("game") != script.name:
            raise UserError(
                f"That folder holds a run of {_whose(metadata)}, not of {script.name!r}. "
                "Use another --dir."
            )
        training, options = (metadata.notes.get(name) for name in ("training", "options"))
        if not (isinstance(training, dict) and isinstance(options, dict)):
            raise UserError("That network is damaged: it lacks the notes that describe its game.")
        return cls._of(script, dict(metadata.settings) | training | options, asked)

    @classmethod
    def to_play(cls, script: Script, network: SavedNetwork, asked: Values) -> RunConfig:
        """Any network can play a game that has its number of actions and its kind of screen."""
        about = network.metadata
        _check_actions(script, about)
        if about.notes.get("game") == script.name:
            config = cls.saved(script, about, asked)
        else:
            log.info("This network was trained on %s.", _whose(about))
            noted = dict(about.notes.get("options") or {}).items()
            shared = {k: v for k, v in noted if k in script.games.Options.model_fields}
            config = cls._of(script, dict(about.settings), shared, asked)
        config = config.plain(but=list(asked))
        config.check_frame(config.first_frame()[0], network.eyes)
        return config

    def starting_from(self, network: SavedNetwork, asked: Values) -> RunConfig:
        """This new run's config, with the settings that belong to the network it starts from."""
        source = network.metadata
        _check_actions(self.script, source)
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
        config = self._with(theirs)
        config.check_frame(config.first_frame()[0], network.eyes)
        return config

    def first_frame(self) -> tuple[np.ndarray, bool]:
        """What the game gives the brain, and whether that is a whole screen."""
        with contextlib.closing(self.make_games(1, 0)) as games:
            return games.sample_frame(), games.gives_screens

    def check_frame(self, frame: np.ndarray, eyes: Any = None) -> None:
        if self.settings.eyes != "on" and frame.shape != self.settings.frame_shape:
            raise UserError(
                f"This network takes frame_shape = {self.settings.frame_shape}, and this game "
                f"gives {frame.shape}. A network plays only a board of its own size and view."
            )
        if eyes or self.settings.eyes != "on":
            Sight(self.settings, eyes).pack(frame, None)

    def with_script_edits(self, notes: Values, asked: Values) -> RunConfig:
        """A resumed run takes what the user has edited in its script's settings, where it can."""
        own, fixed = _as_json(self.values()), FIXED | {"games", *self._fixed_options}
        known = {k: v for k, v in notes["script"].items() if k in own}
        before, after = (self._of(self.script, s).values() for s in (known, self.notes()["script"]))
        # After we have retuned the script, its user's edits cannot be told from ours.
        is_the_users, edits, kept = notes["tuning"] == self.script.tuning, {}, []
        for name, value in after.items():
            if name in asked or value in (before[name], "auto") or _as_json(value) == own[name]:
                continue
            if is_the_users and name not in fixed and _as_json(before[name]) == own[name]:
                edits[name] = value
            else:
                kept.append(f"{name} = {own[name]} (the script has {value})")
        if kept:
            log.warning("This run keeps its own %s.", ", ".join(kept))
        return self._with(edits)

    @classmethod
    def _of(cls, script: Script, *layers: Values) -> RunConfig:
        models: list[Any] = [Settings, Training, script.games.Options]
        values: dict[str, Any] = {}
        for layer in layers:
            values |= script.games.Options.spelt_out(layer)
        check_names(values, [name for model in models for name in model.model_fields])
        shares = [{k: v for k, v in values.items() if k in m.model_fields} for m in models]
        return cls(script, *map(validated, models, shares, strict=True))

    def _with(self, *layers: Values) -> RunConfig:
        return self._of(self.script, self.values(), *layers)

    def values(self) -> dict[str, Any]:
        return dict(self.settings) | dict(self.training) | dict(self.options)

    def notes(self) -> dict[str, Any]:
        """What the brain is to save, so that `saved` can rebuild this config."""
        return self.script.notes() | {
            "options": self.options.model_dump(mode="json"),
            "training": self.training.model_dump(mode="json"),
            "script": _as_json(self.script.settings_for(dict(self.options))),
        }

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
        return self._with(
            {n: fields[n].default for n in self.options.TRAINING_ONLY if n not in but}
        )

    def make_games(self, count: int, seed: int | None = None, skip: bool = True) -> Any:
        """Games whose step is one decision or, without `skip`, one frame."""
        frames, repeat = self.settings.frames_per_action if skip else 1, self.settings.repeat_action
        return self.script.games(count, seed, frames, repeat, **dict(self.options))


def _whose(network: Metadata) -> str:
    game = network.notes.get("game")
    return f"the game {game!r}" if game else "a game in a loop of its own"


def _check_actions(script: Script, network: Metadata) -> None:
    if network.actions != (actions := len(script.games.action_names)):
        raise UserError(
            f"That network is for {_whose(network)}, with {network.actions} actions. "
            f"This game has {actions}."
        )
