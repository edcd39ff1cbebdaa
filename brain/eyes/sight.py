"""From what a game shows to packed frames: just as it comes, or through the eyes."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from brain import frames
from brain.errors import UserError
from brain.eyes import Eyes, Survey, as_rgb
from brain.eyes.blind_spots import BlindSpots
from brain.eyes.screens import describe
from brain.settings import Settings

log = logging.getLogger(__name__)


def with_eyes_chosen(
    settings: Settings, given: Any, games: int | None, own_network: bool = False
) -> Settings:
    """Settle eyes = "auto": they are on unless these are frames that the network can take."""
    chosen: dict[str, Any] = {"eyes": "off"}
    if (settings.frame_shape, settings.frame_type) == ((80, 80), "binary"):
        pixels = _as_frames(given, settings, games)
        if pixels is None or not _is_binary(pixels):
            as_rgb(given, games)  # refuses what is no picture at all
            chosen = {"eyes": "on", "planes": 1} if own_network else {"eyes": "on"}
    return settings.model_copy(update=chosen)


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
        self.blind_spots = BlindSpots()
        self._has_met_shades = False

    def pack(self, given: Any, games: int | None) -> np.ndarray:
        if self.settings.eyes != "on":
            return frames.pack(self._checked(given, games), self.settings)
        screens = as_rgb(given, games)
        # Until there has been a survey, a guess from these screens alone must do.
        self.eyes = self.eyes or Survey(self.settings, 1, screens).eyes()
        packed = self.eyes(screens)
        if not self.survey:
            self.blind_spots.note(screens[0], packed[0])
        return packed

    def as_bytes(self, given: Any) -> np.ndarray:
        """One screen or frame as uint8, which `pack` takes just as it would take `given`."""
        pixels = _as_frames(given, self.settings, None)
        if pixels is not None and (pixels.dtype == np.uint8 or _is_binary(pixels)):
            return pixels[0] if pixels.dtype == np.uint8 else 255 * (pixels[0] != 0).view(np.uint8)
        return as_rgb(given, None)[0]

    def _checked(self, given: Any, games: int | None) -> np.ndarray:
        pixels, binary = (
            _as_frames(given, self.settings, games),
            self.settings.frame_type == "binary",
        )
        if pixels is None or not (binary or pixels.dtype == np.uint8):
            shape = (games, *self.settings.frame_shape) if games else self.settings.frame_shape
            raise UserError(
                f"A frame must have shape {shape} and values of "
                f"{'0/255, 0/1 or bool' if binary else 'uint8'}, but {describe(given)} arrived. "
                "This run takes frames as they are. For whole screens, start a new run with "
                'eyes = "on".'
            )
        return pixels if not binary or _is_binary(pixels) else self._without_shades(pixels)

    def _without_shades(self, pixels: np.ndarray) -> np.ndarray:
        if not self._has_met_shades:
            self._has_met_shades = True
            log.warning(
                "This run takes binary frames, and a grey one has come. All but its commonest "
                'shade is lit. To tell the shades apart, start a new run with eyes = "on".'
            )
        lit = pixels != 0
        for frame, bits in zip(pixels, lit, strict=True):
            if not _is_binary(frame):
                shades, counts = np.unique(frame, return_counts=True)
                bits[:] = frame != shades[counts.argmax()]
        return lit

    def begin_survey(self, given: Any, games: int | None, actions: int) -> None:
        """With a run's first screens. It does nothing if there are eyes, or no need of any."""
        if self.settings.eyes == "on" and not self.eyes:
            self.survey = Survey(self.settings, actions, as_rgb(given, games))

    def add_to_survey(
        self,
        given: Any,
        games: int | None,
        actions: np.ndarray,
        ended: np.ndarray,
        shown: Iterable[np.ndarray] = (),
    ) -> bool:
        """Once it has seen enough, this sets up the eyes for good, and returns True.

        They are also set up on the screens that a teacher has `shown`.
        """
        assert self.survey
        self.survey.add(as_rgb(given, games), actions, ended)
        if self.survey.done:
            self.survey.add_shown(as_rgb(screen, None) for screen in shown)
            self.eyes, self.survey = self.survey.eyes(), None
        return not self.survey

    def choices(self) -> list[str]:
        """What the eyes have chosen, in one line each."""
        return self.eyes.choices() if self.eyes else []

    def saved_eyes(self) -> dict[str, np.ndarray] | None:
        return self.eyes.export_state() if self.eyes else None

    def export_state(self) -> dict[str, Any]:
        return {"survey": self.survey.export_state() if self.survey else None}

    def restore_state(self, state: dict[str, Any]) -> None:
        if survey := state["survey"]:
            self.survey = Survey(self.settings, survey["actions"], np.zeros((1, 1, 1, 3), np.uint8))
            self.survey.restore_state(survey)


def _as_frames(given: Any, settings: Settings, games: int | None) -> np.ndarray | None:
    """With a leading axis for the games, or None if they are no numbers of the frames' shape."""
    try:
        pixels = np.asarray(given)
    except ValueError:  # lists of unequal lengths
        return None
    shape = settings.frame_shape if games is None else (games, *settings.frame_shape)
    if pixels.shape not in (shape, (*shape, 1)) or pixels.dtype.kind not in "buif":
        return None
    return pixels if games else pixels[None]


def _is_binary(pixels: np.ndarray) -> bool:
    if pixels.dtype == np.uint8:
        signed = pixels.view(np.int8)  # 255 reads as -1, and two quick passes settle it
        return bool(signed.min() >= -1 and signed.max() <= 1)
    return bool(np.isin(pixels, (0, 1, 255)).all())
