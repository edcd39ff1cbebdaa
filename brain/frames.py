"""Frames on their way in: checked, packed into bytes, and stacked into states."""

import math

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from brain.errors import UserError
from brain.settings import Settings


def pack(frames: ArrayLike, settings: Settings, games: int | None) -> np.ndarray:
    """Turn one frame, or one for each of `games`, into rows of bytes: (games, frame_bytes)."""
    pixels = np.asarray(frames)
    shape = settings.frame_shape if games is None else (games, *settings.frame_shape)
    binary = settings.frame_type == "binary"
    if pixels.shape not in (shape, (*shape, 1)) or pixels.dtype.kind not in "buif":
        arrived = f"{pixels.dtype} of shape {pixels.shape}"
    elif not (_is_binary(pixels) if binary else pixels.dtype == np.uint8):
        arrived = f"{pixels.dtype} with values from {pixels.min()} to {pixels.max()}"
    else:
        rows = pixels.reshape(games or 1, -1)
        if not binary:
            return rows
        return np.packbits(rows if rows.dtype == np.uint8 else rows != 0, axis=1)
    values = "0/255, 0/1 or bool" if binary else "uint8"
    raise UserError(
        f"A frame must have shape {shape} and values {values}, but {arrived} arrived. "
        "Pass the screen through game.preprocess first."
    )


def _is_binary(pixels: np.ndarray) -> bool:
    if pixels.dtype == np.uint8:
        signed = pixels.view(np.int8)  # 255 reads as -1, and two quick passes settle it
        return bool(signed.min() >= -1 and signed.max() <= 1)
    return bool(np.isin(pixels, (0, 1, 255)).all())


def unpack(stacks: np.ndarray, settings: Settings) -> np.ndarray:
    """Turn (n, depth, frame_bytes) into uint8 (n, width, height, channels), a lit bit being 1."""
    if settings.frame_type == "binary":
        stacks = np.unpackbits(stacks, axis=2, count=math.prod(settings.frame_shape))
    width, height, _ = settings.state_shape
    frames = stacks.reshape(*stacks.shape[:2], width, height, -1)
    if frames.shape[1::3] == (4, 1):  # the usual state, several times faster
        return _interleaved(np.ascontiguousarray(stacks)).reshape(-1, width, height, 4)
    return np.concatenate(list(frames.swapaxes(0, 1)), axis=-1)


@njit(cache=True, nogil=True)
def _interleaved(stacks: np.ndarray) -> np.ndarray:
    pixels = np.empty((len(stacks), stacks.shape[2]), np.uint32)
    for n in range(len(stacks)):
        a, b, c, d = stacks[n, 0], stacks[n, 1], stacks[n, 2], stacks[n, 3]
        for i in range(len(a)):
            pixels[n, i] = a[i] | b[i] << 8 | c[i] << 16 | d[i] << 24
    return pixels.view(np.uint8)


def pushed(stacks: np.ndarray, frames: np.ndarray, new_game: np.ndarray) -> np.ndarray:
    """The stacks one frame later. A new game's stack is its first frame, repeated.

    frame   a     b     c     d     e     X (new game)  Y
    stack   aaaa  aaab  aabc  abcd  bcde  XXXX          XXXY
    """
    stacks = np.concatenate([stacks[:, 1:], frames[:, None]], axis=1)
    stacks[new_game] = frames[new_game, None]
    return stacks


def first_stacks(frames: np.ndarray, settings: Settings) -> np.ndarray:
    return np.repeat(frames[:, None], settings.stack_depth, axis=1)
