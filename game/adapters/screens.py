"""From whatever a game gives as its picture to uint8 rows of grey or RGB."""

from collections.abc import Callable
from typing import Any

import cv2
import gymnasium
import numpy as np
import pygame

from game.errors import GameError

CHANNELS = (1, 3, 4)
SMALLEST_SIDE = 16  # a smaller observation is more likely a table of codes than a picture


def as_array(picture: Any) -> np.ndarray:
    """A Surface's pixels, rows first. An array stays as it is."""
    if isinstance(picture, pygame.Surface):
        width, height = picture.get_size()
        if picture.get_bitsize() != 32 or picture.get_shifts()[:3] != (16, 8, 0):
            data = bytearray(pygame.image.tobytes(picture, "RGB"))
            return np.frombuffer(data, np.uint8).reshape(height, width, 3)
        pixels = np.asarray(picture.get_view("2")).T[..., None].view(np.uint8)
        return cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGB)  # many times faster than surfarray
    array = np.asarray(picture)
    if array.dtype.kind not in "buif" or _side(array.shape) < 1:
        found = f"an array of shape {array.shape}" if array.ndim else repr(picture)[:40]
        raise GameError(
            f"The game gives no picture, but {found}. A screen is a pygame Surface, or an array "
            "of rows of grey or RGB pixels."
        )
    return array


def as_screen(array: np.ndarray, x_first: bool = False) -> np.ndarray:
    """uint8 of shape (height, width) or (height, width, 3). It copies only if it must."""
    if array.ndim == 3 and array.shape[2] not in CHANNELS:  # channels first, or four grey frames
        array = array[-1] if len(array) == 4 else np.moveaxis(array, 0, 2)
    if array.dtype != np.uint8:
        is_fraction = array.dtype.kind in "bf" and array.max() <= 1
        array = np.clip(array * (255.0 if is_fraction else 1.0), 0, 255).round().astype(np.uint8)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if x_first:
        array = array.swapaxes(0, 1)
    if array.strides[0] < array.strides[1]:  # NumPy is slow to copy a picture that lies on its side
        array = cv2.transpose(array.swapaxes(0, 1))
    return cv2.cvtColor(array, cv2.COLOR_RGBA2RGB) if array.shape[2:] == (4,) else array


def observation_reader(env: gymnasium.Env) -> Callable[[Any], np.ndarray] | None:
    """The function from an observation to its picture, or None if `render` gives the better."""
    space, renders = env.observation_space, env.render_mode == "rgb_array"
    if isinstance(space, gymnasium.spaces.Box):
        if _side(space.shape) >= (SMALLEST_SIDE if renders else 2):
            return _scaler(space)
    elif isinstance(space, gymnasium.spaces.Dict) and not renders:
        for key, part in space.items():
            if isinstance(part, gymnasium.spaces.Box) and _side(part.shape) >= 2:
                scale = _scaler(part)
                return lambda observation: scale(observation[key])
    if not renders:
        raise GameError(
            "The game gives no picture: its observation is none, and it has no "
            'render_mode "rgb_array".'
        )
    return None


def _scaler(space: gymnasium.spaces.Box) -> Callable[[Any], np.ndarray]:
    low, high = float(space.low.min()), float(space.high.max())
    if (low, high, space.dtype) == (0, 255, np.uint8) or not 0 < high - low < np.inf:
        return np.asarray
    return lambda values: ((values - low) * (255 / (high - low))).round().astype(np.uint8)


def _side(shape: tuple[int, ...]) -> int:
    """The shorter side of a picture of that shape, or 0 if no picture has that shape."""
    if len(shape) == 2 or (len(shape) == 3 and shape[2] in CHANNELS):
        return min(shape[:2])
    return min(shape[1:]) if len(shape) == 3 and shape[0] in CHANNELS else 0
