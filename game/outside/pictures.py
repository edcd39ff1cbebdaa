"""From the pixels that a game gives to uint8 rows of grey or RGB."""

import cv2
import numpy as np

from game.outside.guest.pixels import CHANNELS, as_rgb

BOARD_CODES = 16  # so few numbers are kinds of thing, and not shades


def as_screen(
    pixels: np.ndarray, x_first: bool = False, room: np.ndarray | None = None
) -> np.ndarray:
    """(height, width) or (height, width, 3). It copies only if it must, and then into `room`."""
    array = as_rgb(pixels, None if x_first else room)
    if array.ndim == 3 and array.shape[2] not in CHANNELS:  # channels first, or four grey frames
        array = array[-1] if len(array) == 4 else np.moveaxis(array, 0, 2)
    if array.dtype != np.uint8:
        array = _as_bytes(array)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if x_first:
        array = array.swapaxes(0, 1)
    if array.strides[0] < array.strides[1]:  # NumPy is slow to copy a picture that lies on its side
        array = cv2.transpose(array.swapaxes(0, 1))
    return cv2.cvtColor(array, cv2.COLOR_RGBA2RGB) if array.shape[2:] == (4,) else array


def _as_bytes(array: np.ndarray) -> np.ndarray:
    """A negative cell, such as a board's enemy, gets a value that the positive ones leave free."""
    if array.dtype.kind in "bf" and np.abs(array).max() <= 1:
        array = np.where(array < 0, -127.0, 255.0) * array
    elif array.min() < 0:
        array = array % (BOARD_CODES if np.abs(array).max() < BOARD_CODES / 2 else 256)
    return np.clip(array, 0, 255).round().astype(np.uint8)
