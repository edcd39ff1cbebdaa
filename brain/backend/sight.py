"""From what a game shows to packed frames: just as it comes, or through the eyes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from brain import frames
from brain.backend import arguments
from brain.errors import UserError
from brain.eyes import Eyes, Survey, as_rgb
from brain.replay import Decision
from brain.settings import Settings


def needs_eyes(given: Any, settings: Settings, games: int | None) -> bool:
    """Whether this is a screen, and not a frame that is meant for the network as it is."""
    if (settings.frame_shape, settings.frame_type) != ((80, 80), "binary"):
        return False
    try:
        arguments.frames(given, settings, games)
    except UserError:
        as_rgb(given, games)  # refuses what is no picture at all
        return True
    return False


class Sight:
    """`games` is how many screens come at once; None is one, with no leading axis."""

    def __init__(
        self, settings: Settings, saved_eyes: Mapping[str, np.ndarray] | None = None
    ) -> None:
        self.settings = settings
        self.eyes = Eyes.from_state(saved_eyes) if saved_eyes else None
        if self.eyes and self.eyes.planes != settings.planes:
            raise UserError("The saved eyes are damaged: they do not fit their network.")
        self.survey: Survey | None = None
        self.surveyed = 0  # decisions of the random play that set up the eyes

    def pack(self, given: Any, games: int | None) -> np.ndarray:
        if self.settings.eyes != "on":
            return frames.pack(arguments.frames(given, self.settings, games), self.settings)
        screens = as_rgb(given, games)
        # Until there has been a survey, a guess from these screens alone must do.
        self.eyes = self.eyes or Survey(self.settings, 1, screens).eyes()
        return self.eyes(screens)

    def begin_survey(self, given: Any, games: int | None, actions: int) -> None:
        """With a run's first screens. It does nothing if there are eyes, or no need of any."""
        if self.settings.eyes == "on" and not self.eyes:
            self.survey = Survey(self.settings, actions, as_rgb(given, games))

    def add_to_survey(self, given: Any, games: int | None, decision: Decision) -> None:
        """Once it has seen enough, this sets up the eyes for good and ends the survey."""
        assert self.survey
        self.survey.add(as_rgb(given, games), decision.action, decision.ended)
        self.surveyed += len(decision.action)
        if self.survey.done:
            self.eyes, self.survey = self.survey.eyes(), None

    def choices(self) -> list[str]:
        """What the eyes have chosen, in one line each."""
        return self.eyes.choices() if self.eyes else []

    def saved_eyes(self) -> dict[str, np.ndarray] | None:
        return self.eyes.export_state() if self.eyes else None

    def export_state(self) -> dict[str, Any]:
        survey = self.survey.export_state() if self.survey else None
        return {"survey": survey, "surveyed": self.surveyed}

    def restore_state(self, state: dict[str, Any], actions: int) -> None:
        self.surveyed = state["surveyed"]
        if state["survey"]:
            self.survey = Survey(self.settings, actions, np.zeros((1, 1, 1, 3), np.uint8))
            self.survey.restore_state(state["survey"])
