"""A recording: the episodes that a person or a script has played, in one HDF5 file.

People share these, so nothing in one is trusted. It holds plain arrays, and one of them is JSON.
"""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

import h5py
import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt

from brain import UserError
from brain.checkpoint.files import replace_file
from brain.demonstrations import Demonstration
from brain.film import Film
from runner.config import RunConfig

MAX_BYTES, MAX_STEPS = 1e9, 250_000  # an hour at 60 frames a second has 216,000
TYPES = {"actions": "<i4", "rewards": "<f4", "legal": "u1", "screens": "u1"}
Text = Annotated[str, Field(pattern=r"^\P{C}*$", max_length=300)]


class Game(BaseModel):
    """What must be the same for a recording to teach anything."""

    name: Text
    actions: tuple[Text, ...]
    screen: tuple[PositiveInt, ...]
    look: str  # the game's settings that change its frames

    @classmethod
    def of(cls, config: RunConfig) -> Self:
        script, options = config.script, config.options
        screen, look = (
            config.first_frame()[0],
            options.model_dump_json(include={*options.OF_THE_NETWORK}),
        )
        return cls(
            name=script.name, actions=script.games.action_names, screen=screen.shape, look=look
        )


class Summary(BaseModel):
    """Of one episode."""

    steps: PositiveInt
    size: NonNegativeInt  # of its screens, in bytes
    frames_per_step: PositiveInt
    score: float = Field(allow_inf_nan=False)
    ending: Literal["won", "over", "time", "left"]


class About(BaseModel):
    format: Literal[1] = 1
    game: Game
    episodes: list[Summary]
    digest: str


class Episode(NamedTuple):
    summary: Summary
    arrays: dict[str, np.ndarray]  # by the names of TYPES, and flat

    @property
    def digest(self) -> str:
        return _digest([self])


@dataclass
class Recording:
    path: Path
    game: Game
    episodes: list[Episode]

    @classmethod
    def read(cls, path: Path, game: Game) -> Self:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"{path} is larger than a recording may be, {MAX_BYTES / 1e9:g} GB.")
        try:
            with path.open("rb") as opened, h5py.File(opened) as file:
                about = About.model_validate_json(_array(file, "about", "u1").tobytes())
                arrays = {name: _array(file, name, kind) for name, kind in TYPES.items()}
            episodes = _split(about, arrays)
        except OSError, ValueError, LookupError, TypeError, RuntimeError, OverflowError:
            raise UserError(f"{path} is damaged, or is not from `play --save`.") from None
        for name, theirs in about.game:
            if theirs != (ours := getattr(game, name)):
                raise UserError(
                    f"{path} is a recording of another game, whose {name} is {theirs!r} and not "
                    f"{ours!r}."
                )
        recording = cls(path, game, episodes)
        if recording.steps > MAX_STEPS:
            raise UserError(f"{path} has more steps than a recording may have, {MAX_STEPS:,}.")
        return recording

    @property
    def steps(self) -> int:
        return sum(episode.summary.steps for episode in self.episodes)

    @property
    def size(self) -> int:
        return sum(array.nbytes for episode in self.episodes for array in episode.arrays.values())

    def write(self) -> None:
        summaries = [episode.summary for episode in self.episodes]
        about = About(game=self.game, episodes=summaries, digest=_digest(self.episodes))
        with h5py.File(buffer := io.BytesIO(), "w") as file:
            file["about"] = np.frombuffer(about.model_dump_json().encode(), np.uint8)
            for name in TYPES:
                file[name] = np.concatenate([episode.arrays[name] for episode in self.episodes])
        replace_file(self.path, buffer.getvalue())

    def demonstration(self, episode: Episode, config: RunConfig) -> Demonstration:
        (summary, arrays), settings = episode, config.settings
        stride, rest = divmod(settings.frames_per_action, summary.frames_per_step)
        if rest:
            raise UserError(
                f"{self.path} has a screen for every {summary.frames_per_step} frames, so "
                "frames_per_action must be a multiple of that."
            )
        return Demonstration(
            Film(arrays["screens"], self.game.screen, summary.steps),
            arrays["actions"],
            config.options.as_learned(arrays["rewards"]),
            arrays["legal"].reshape(summary.steps, -1) != 0,
            summary.ending in ("won", "over"),
            stride,
            settings.repeat_action,
        )


def _array(file: h5py.File, name: str, kind: str) -> np.ndarray:
    """HDF5 could also name other files, or promise more than it holds."""
    dataset: Any = file[name] if type(file.get(name, getlink=True)) is h5py.HardLink else None
    if not isinstance(dataset, h5py.Dataset) or dataset.id.get_offset() is None:
        raise ValueError(name)  # only plain data in this very file has an offset
    if (dataset.dtype, dataset.ndim) != (kind, 1) or dataset.nbytes > file.id.get_filesize():
        raise ValueError(name)
    return dataset[...]


def _split(about: About, arrays: dict[str, np.ndarray]) -> list[Episode]:
    actions, episodes = len(about.game.actions), []
    is_sound = ((arrays["actions"] >= 0) & (arrays["actions"] < actions)).all()
    is_sound &= (np.abs(arrays["rewards"]) < 1e30).all()
    for summary in about.episodes:
        counts = summary.steps, summary.steps, summary.steps * actions, summary.size
        parts = {}
        for name, count in zip(TYPES, counts, strict=True):
            parts[name], arrays[name] = np.split(arrays[name], [count])
            is_sound &= len(parts[name]) == count
        episodes.append(Episode(summary, parts))
    if not is_sound or _digest(episodes) != about.digest:
        raise ValueError("digest")
    return episodes


def _digest(episodes: list[Episode]) -> str:
    digest = hashlib.sha256()
    for summary, arrays in episodes:
        digest.update(summary.model_dump_json().encode())
        for name in TYPES:
            digest.update(arrays[name].data)
    return digest.hexdigest()
