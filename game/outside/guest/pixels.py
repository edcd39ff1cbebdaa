"""Where a game's picture is, and its pixels as an array."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pygame

from game.errors import GameError
from game.outside.guest.source import Source

CHANNELS = (1, 3, 4)
_real_array3d = pygame.surfarray.array3d
SMALLEST_SIDE = 16  # a smaller observation is more likely a table of codes than a picture


def checked(picture: Any, source: Source) -> Any:
    """A Surface stays one, since a view of its pixels would lock it against drawing."""
    if isinstance(picture, pygame.Surface):
        shape = picture.get_size()[::-1]
    else:
        given, picture = picture, np.asarray(picture)
        if picture.dtype.kind not in "buif" or _side(shape := picture.shape) < 1:
            found = f"an array of shape {picture.shape}" if picture.ndim else repr(given)[:40]
            raise GameError(
                f"The game gives no picture, but {found}. A screen is a pygame Surface, or an "
                "array of rows of grey or RGB pixels."
            )
    source.shape = source.shape or shape
    if shape != source.shape:
        raise GameError(
            f"The game's screen changes its size, from {source.shape} to {shape}. "
            "It must keep one size."
        )
    return picture


def as_array(picture: Any) -> np.ndarray:
    """The usual Surface gives rows of four raw bytes a pixel: the trainer converts them faster."""
    if not isinstance(picture, pygame.Surface):
        return picture
    if picture.get_bitsize() == 32 and picture.get_shifts()[:3] == (16, 8, 0):
        return np.asarray(picture.get_view("2")).T.view("V4")
    return _real_array3d(picture).swapaxes(0, 1)


def as_rgb(picture: Any, room: np.ndarray | None = None) -> np.ndarray:
    """A Surface, or its raw pixels, as rows of RGB. Any other array stays as it is."""
    array = as_array(picture)
    if array.dtype.kind != "V":
        return array
    import cv2  # most games' processes do without it

    return cv2.cvtColor(array[..., None].view(np.uint8), cv2.COLOR_BGRA2RGB, dst=room)


def array3d(surface: pygame.Surface) -> np.ndarray:
    """The same pixels as pygame's, which takes most of many a game's time to copy them."""
    return as_rgb(surface).swapaxes(0, 1)


def observation_reader(space: Any, renders: bool) -> Callable[[Any], Any] | None:
    """The function from an observation to its picture, or None if `render` gives the better."""
    if _side(getattr(space, "shape", None) or ()) >= (SMALLEST_SIDE if renders else 2):
        return _scaler(space)
    if renders:
        return None
    parts = getattr(space, "spaces", None)
    parts = dict(enumerate(parts)) if isinstance(parts, tuple) else parts or {}
    sides = {key: _side(part.shape or ()) for key, part in parts.items()}
    if max(sides.values(), default=0) < 2:
        raise GameError(
            "The game gives no picture: its observation is none, and it has no "
            'render_mode "rgb_array".'
        )
    key = max(sides, key=lambda each: (sides[each], np.prod(parts[each].shape or 0)))
    scale = _scaler(parts[key])
    return lambda observation: scale(observation[key])


def _scaler(space: Any) -> Callable[[Any], np.ndarray]:
    low, high = float(np.min(getattr(space, "low", 0))), float(np.max(getattr(space, "high", 1)))
    if (low, high, space.dtype) == (0, 255, np.uint8) or not 0 < high - low < np.inf:
        return np.asarray
    return lambda values: ((values - low) * (255 / (high - low))).round().astype(np.uint8)


def _side(shape: tuple[int, ...]) -> int:
    """The shorter side of a picture of that shape, or 0 if no picture has that shape."""
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in CHANNELS):
        return min(shape[:2])
    return min(shape[1:]) if len(shape) == 3 and shape[0] in CHANNELS else 0
