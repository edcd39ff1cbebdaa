"""What a run remembers of the recordings that it has learned from."""

import logging
import statistics
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brain import UserError
from brain.demonstrations import Demonstration
from game.base import BaseGames
from runner.config import RunConfig
from runner.recordings import Game, Recording

log = logging.getLogger(__name__)
Lessons = dict[str, tuple[Demonstration, float, str]]  # with its score and ending, by its digest


def read_lessons(paths: Sequence[Path], config: RunConfig) -> Lessons:
    lessons: Lessons = {}
    for path in paths:
        if not config.settings.teacher_share:
            raise UserError("With teacher_share = 0, --learn-from would teach nothing.")
        recording = Recording.read(path, Game.of(config.plain()))
        for episode in recording.episodes:
            shown = recording.demonstration(episode, config)
            lessons[episode.digest] = shown, episode.summary.score, episode.summary.ending
    return lessons


class Teacher:
    def __init__(self, games: type[BaseGames]) -> None:
        self._games = games
        self._episodes: dict[str, tuple[float, str]] = {}

    def teach(self, brain: Any, lessons: Lessons) -> None:
        """The same command can be given again: no episode is taken twice."""
        new = {digest: each for digest, each in lessons.items() if digest not in self._episodes}
        for digest, (demonstration, score, ending) in new.items():
            brain.demonstrations.append(demonstration)
            brain.checkpointer.mark_unsaved()
            self._episodes[digest] = score, ending
        if lessons:
            log.info("The teacher's episodes: %d, %d of them new.", len(self._episodes), len(new))

    @property
    def score(self) -> float | None:
        """In the run's own measure. An episode that was left half played would lower it."""
        played = list(self._episodes.values())
        whole = [(score, ending) for score, ending in played if ending != "left"] or played
        if not whole:
            return None
        if self._games.can_win:
            return statistics.fmean(ending == "won" for _, ending in whole)
        return statistics.fmean(score for score, _ in whole)

    def export_state(self) -> dict[str, Any]:
        return {"episodes": list(self._episodes.items())}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._episodes = dict(state["episodes"])
