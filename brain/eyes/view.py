"""The view: which of the frame's 80x80 cells each pixel of a screen falls in.

The whole screen is always in it, but not evenly: there are more cells where the action is.
Each axis has a *ruler*, which gives the place in the frame of every border between two pixels.
A view that follows the player has a ruler twice as long as the screen, and slides it along.
"""

import numpy as np
from numba import njit

from brain.eyes.palette import INKS
from brain.eyes.player import Player
from brain.eyes.shapes import BOTTOM, COLOUR, LEFT, MOVED, RIGHT, TOP

SIDE = 80
FOVEA = 3  # at this many times its size from the player, things look half as large
MAX_ZOOM = 20
STILL_ZOOM = 3.0  # the part of the screen where anything moved, against the rest
RIM = 2  # cells on each side that are kept for the line around the screen
GAUGE = 2  # cells on each side that are kept for the gauges


def ruler_around(player: Player, axis: int, shape: tuple[int, ...], zoom: float) -> np.ndarray:
    """Like a retina, with the finest cells at the player and ever coarser ones further off."""
    length = shape[axis]
    if player.travels[axis]:
        distances = np.abs(np.arange(-length, length) + 0.5)
    else:
        distances = np.abs(np.arange(length) + 0.5 - player.haunt[1, axis])
    return _ruler(1 / (1 + (zoom - 1) * distances / max(shape)), margin=GAUGE)


def zoom_for(player: Player, shape: tuple[int, ...]) -> float:
    return min(1 + max(shape) / (FOVEA * player.size[:2].max()), MAX_ZOOM)


def still_ruler(busy: np.ndarray, zoom: float) -> np.ndarray:
    """Even cells from the first `busy` row or column to the last, and coarser ones outside."""
    within = np.logical_or.accumulate(busy) & np.logical_or.accumulate(busy[::-1])[::-1]
    return _ruler(np.where(within, zoom, 1.0))


def _ruler(widths: np.ndarray, margin: int = 0) -> np.ndarray:
    borders = np.concatenate([[0], np.cumsum(widths)])
    return margin + borders / borders[-1] * (SIDE - 2 * margin)


@njit(cache=True, nogil=True)
def cells_along(ruler: np.ndarray, length: int, centre: float) -> np.ndarray:
    """For each of `length` pixels, its first cell and the one after its last. None gets none."""
    start = min(max(length - round(centre), 0), len(ruler) - 1 - length)
    cells = np.empty((length, 2), np.int64)
    for pixel in range(length):
        first = min(int(ruler[start + pixel] + 1e-6), SIDE - 1)
        cells[pixel, 0] = first
        cells[pixel, 1] = max(int(ruler[start + pixel + 1] + 1e-6), first + 1)
    return cells


@njit(cache=True, nogil=True)
def paint(
    boxes: np.ndarray, rows: np.ndarray, columns: np.ndarray, inks: np.ndarray, rim: int
) -> np.ndarray:
    """A cell shows the ink in it that is rarest on this screen: nothing is averaged away."""
    areas = np.zeros(INKS, np.int64)
    for box in boxes:
        area = np.int64(box[BOTTOM] - box[TOP]) * (box[RIGHT] - box[LEFT])
        areas[inks[box[MOVED], box[COLOUR]]] += area
    areas[0] *= 8  # the background gives way even to scenery that is larger
    commonest = areas.argmax()

    frame = np.zeros((SIDE, SIDE), np.uint8)
    top, bottom, left, right = rows[0, 0], rows[-1, 1], columns[0, 0], columns[-1, 1]
    frame[max(top - RIM, 0) : bottom + RIM, max(left - RIM, 0) : right + RIM] = rim
    frame[top:bottom, left:right] = commonest
    for i in range(len(boxes)):
        ink = inks[boxes[i, MOVED], boxes[i, COLOUR]]
        if ink != commonest:
            left, right = columns[boxes[i, LEFT], 0], columns[boxes[i, RIGHT] - 1, 1]
            for y in range(rows[boxes[i, TOP], 0], rows[boxes[i, BOTTOM] - 1, 1]):
                for x in range(left, right):
                    if areas[ink] <= areas[frame[y, x]]:
                        frame[y, x] = ink
    return frame


@njit(cache=True, nogil=True)
def draw_gauge(edge: np.ndarray, share: float, planes: int) -> None:
    """Light that share of the bits along an edge of the frame, like a thermometer.

    A view that follows the player hides where it is and how fast it goes. The gauges tell both.
    """
    lit = round(min(share, 1) * SIDE * GAUGE * planes)
    for along in range(SIDE):
        for across in range(GAUGE):
            edge[across, along] = (1 << min(max(lit, 0), planes)) - 1
            lit -= planes
