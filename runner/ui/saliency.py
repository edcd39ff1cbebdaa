"""Where the network looks: hide one patch at a time, and see how far the Q-values move.

The method is that of Greydanus, Koul, Dodge and Fern, "Visualizing and Understanding Atari
Agents" (2018). They blur the patch. A frame of bits cannot hold a blur, so there it is wiped.
"""

import itertools
from collections.abc import Callable

import cv2
import numpy as np

from brain import Settings, frames
from brain.eyes import Eyes, as_rgb
from game.base import BaseGames

PATCHES_ACROSS = 6  # smaller ones only punch holes, which shows more noise than meaning
GLOW = np.array([190.0, 0, 130, 0])


def heat_of_frame(
    q_function: Callable[[np.ndarray], np.ndarray], stack: np.ndarray, settings: Settings
) -> np.ndarray:
    """From one packed stack: for each pixel of a frame, from 0 to 1, how much it matters."""
    width, height = settings.seen_shape[:2]
    state = frames.unpack(stack[None], settings)[0].reshape(width, height, len(stack), -1)
    seen = np.moveaxis(state, 2, 0).copy()  # frame, x, y, channel
    side = max(1, max(width, height) // PATCHES_ACROSS)
    hidden = np.zeros_like(seen)
    if settings.frame_type == "uint8":
        hidden.flat = np.stack([cv2.GaussianBlur(frame, (0, 0), side / 3) for frame in seen])

    differs = (seen[-1] != hidden[-1]).any(axis=-1)  # only what is there now can glow
    patches, stacks = [], [stack]
    stride = max(1, side // 3)  # patches hang over the edges, so that every pixel has as many
    starts = (range(stride - side, length, stride) for length in (width, height))
    for x, y in itertools.product(*starts):
        patch = np.s_[max(x, 0) : x + side, max(y, 0) : y + side]
        if differs[patch].any():
            altered = seen.copy()
            altered[:, *patch] = hidden[:, *patch]
            patches.append(patch)
            stacks.append(frames.pack(altered, settings))

    q_values = q_function(np.array(stacks))
    # The geometric mean of a pixel's patches: by their sum it would glow with its neighbours.
    product, count = np.ones((width, height)), np.zeros((width, height))
    for patch, moved in zip(patches, q_values[1:] - q_values[0], strict=True):
        product[patch] *= np.linalg.norm(moved)
        count[patch] += 1
    heat = (differs * product ** (1 / count.clip(1))).astype(np.float32)
    reach = 2 * (side // 6) + 1  # so that a ball glows as brightly as a wall that matters as much
    smooth = cv2.GaussianBlur(cv2.dilate(heat, np.ones((reach, reach))), (0, 0), side / 8)
    # The player often outshines all else, so the hottest fiftieth counts as fully hot.
    full = max(float(np.percentile(smooth, 98)), float(smooth.max()) / 3)
    return (smooth / (full or 1)).clip(max=1)


def heat_of_picture(heat: np.ndarray, games: BaseGames, eyes: Eyes | None) -> np.ndarray:
    """Carry a frame's heat back to the places in the game's picture that the frame shows."""
    if eyes:
        rows, columns = eyes.cells(as_rgb(games.frames(), 1)[0])
        heat = heat[np.ix_((rows.sum(axis=1) - 1) // 2, (columns.sum(axis=1) - 1) // 2)]
    heat = heat if games.x_first else heat.T
    size = games.picture().shape[:2]
    left, top, width, height = map(round, games.seen_area() or (0, 0, *size))
    shift = np.array([[1, 0, top], [0, 1, left]], float)  # OpenCV names the second axis first
    return cv2.warpAffine(cv2.resize(heat, (height, width)), shift, size[::-1])


def lit(picture: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """The picture dimmed, with a glow where the heat is."""
    share = heat * heat * (3 - 2 * heat)  # an S-curve, which clears the haze of small changes
    dusk = cv2.convertScaleAbs(picture, alpha=0.6)
    return cv2.blendLinear(cv2.add(dusk, GLOW), dusk, share, 1 - share)
