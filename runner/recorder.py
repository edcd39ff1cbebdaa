"""Plays one game's steps, and adds them to a recording."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import numpy as np

from brain import UserError
from brain.checkpoint import signals
from brain.film import Camera
from game.base import Outcome
from runner.config import RunConfig
from runner.recordings import MAX_BYTES, MAX_STEPS, TYPES, Episode, Game, Recording, Summary
from runner.ui import console


class Recorder:
    def __init__(self, path: Path, config: RunConfig) -> None:
        game = Game.of(config)
        self.recording = Recording.read(path, game) if path.exists() else Recording(path, game, [])
        self.earlier = len(self.recording.episodes)
        self._camera = Camera()
        self._steps: list[tuple[int, float, np.ndarray]] = []

    def step(self, games: Any, action: int) -> Outcome:
        if not self._steps:
            self._room = MAX_STEPS - self.recording.steps
        if len(self._steps) >= self._room or self.recording.size > 0.8 * MAX_BYTES:
            raise UserError(f"{self.recording.path} is full. Record to another file.")
        screen, legal = games.frames()[0], games.legal()
        legal = np.ones(len(games.action_names)) if legal is None else legal[0]
        outcome = games.step([action])
        self._camera.add(screen)
        self._steps.append((action, outcome.reward[0], legal))
        self._score, self._frames = outcome.score[0], games.frames_per_action
        if outcome.terminal[0] or outcome.truncated[0]:
            self.end("won" if outcome.won[0] else "over" if outcome.terminal[0] else "time")
        return outcome

    def end(self, how: Literal["won", "over", "time", "left"] = "left") -> None:
        if not self._steps:
            return
        film, columns = self._camera.film(), zip(*self._steps, strict=True)
        self._camera, self._steps = Camera(), []
        named = zip(TYPES.items(), (*columns, film.data), strict=True)
        arrays = {name: np.asarray(values, kind).ravel() for (name, kind), values in named}
        sizes = {"steps": film.length, "size": len(film.data), "frames_per_step": self._frames}
        summary = Summary(**sizes, score=self._score, ending=how)
        self.recording.episodes.append(Episode(summary, arrays))
        self.recording.write()


@contextlib.contextmanager
def recording_to(path: Path | None, config: RunConfig) -> Iterator[tuple[Recorder | None, list]]:
    """Also gives the signals to stop, which wait for a step to end. So nothing is lost."""
    recorder = Recorder(path, config) if path else None
    with signals.noted() as stops:
        try:
            yield recorder, stops
        finally:
            if recorder:
                recorder.end()
                count = len(recorder.recording.episodes)
                if new := count - recorder.earlier:
                    console.say(f"Episodes in {path}: {count}, {new} of them new.")
