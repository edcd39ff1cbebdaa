"""Screens on their way in: whatever a game draws, as RGB."""

import itertools
from typing import Any

import cv2
import numpy as np

from brain.errors import UserError

Screens = list[np.ndarray] | np.ndarray  # each is uint8 (height, width, 3)
MAX_SIDE = 4096
CHANNELS = (1, 3, 4)
# Greys this dark would all look black, so they must be the numbers of things on a board.
NUMBERED = np.array(
    [
        (0, 0, 0),
        (255, 255, 255),
        *itertools.islice(itertools.product((224, 32, 128), repeat=3), 1, 15),
    ],
    np.uint8,
)


def as_rgb(screens: Any, games: int | None) -> Screens:
    """Turn one screen, or one for each of `games`, into RGB. It copies only what it must."""
    if games is None:
        return [_one_as_rgb(screens)]
    is_batch = isinstance(screens, list | tuple) or getattr(screens, "ndim", 0) > 2
    if not is_batch or len(screens) != games:
        raise UserError(f"{games} games need {games} screens, but {describe(screens)} arrived.")
    each = [_one_as_rgb(screen) for screen in screens]
    if len({screen.shape for screen in each}) > 1:
        raise UserError("The games' screens differ in size. All must have the same.")
    return each


def _one_as_rgb(screen: Any) -> np.ndarray:
    try:
        pixels = _from_surface(screen) if hasattr(screen, "get_masks") else np.asarray(screen)
    except ValueError:  # lists of unequal lengths
        pixels = np.empty(0)
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    elif pixels.ndim == 3 and pixels.shape[2] not in CHANNELS:
        pixels = np.moveaxis(pixels, 0, 2)
    if pixels.ndim != 3 or pixels.shape[2] not in CHANNELS or pixels.dtype.kind not in "buif":
        raise UserError(
            f"A screen must be a grey, RGB or RGBA picture, but {describe(screen)} arrived."
        )
    _check_size(pixels)
    pixels = _as_bytes(pixels)
    if pixels.shape[2] == 3:
        return pixels
    if pixels.shape[2] == 1 and pixels.max() < len(NUMBERED):
        return NUMBERED[pixels[..., 0]]
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB if pixels.shape[2] == 1 else cv2.COLOR_RGBA2RGB)


def _from_surface(surface: Any) -> np.ndarray:
    width, height = surface.get_size()
    if surface.get_bytesize() == 4 and surface.get_masks()[:3] == (0xFF0000, 0xFF00, 0xFF):
        rows = np.asarray(surface.get_view("2")).T  # the usual surface, many times faster
        pixels = np.ascontiguousarray(rows).view(np.uint8).reshape(height, width, 4)
        return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB) if pixels.size else pixels
    true_colour = type(surface)((width, height), 0, 32)
    true_colour.blit(surface, (0, 0))
    return np.array(true_colour.get_view("3")).swapaxes(0, 1)


def _as_bytes(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    low, high = pixels.min(), pixels.max()
    if -8 <= low < 0 and high < 8 and (pixels % 1 == 0).all():  # a board that has enemies at -1
        return (pixels % len(NUMBERED)).astype(np.uint8)
    if not 0 <= low <= high <= 255:  # NaN fails this too
        raise UserError(
            f"A screen's values must be from 0 to 1 or from 0 to 255, not from {low} to {high}."
        )
    if high > 1 and pixels.dtype.kind != "f":
        return pixels.astype(np.uint8)
    return np.rint(pixels * np.float32(255 if high <= 1 else 1)).astype(np.uint8)


def _check_size(pixels: np.ndarray) -> None:
    height, width = pixels.shape[:2]
    if not (1 <= height <= MAX_SIDE and 1 <= width <= MAX_SIDE):
        raise UserError(
            f"A screen's sides must be from 1 to {MAX_SIDE} pixels, not {width}x{height}."
        )


def describe(thing: Any) -> str:
    if isinstance(thing, np.ndarray):
        return f"{thing.dtype} of shape {thing.shape}"
    if isinstance(thing, list | tuple):
        return f"a {type(thing).__name__} of {len(thing)}"
    return "None" if thing is None else f"a {type(thing).__name__}"
