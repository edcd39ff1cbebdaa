"""The view: which of the frame's 80x80 cells each pixel of a screen falls in.

The whole screen is always in it, but not evenly: there are more cells where the action is.
Each axis has a *ruler*, which gives the place in the frame of every border between two pixels.
A view that follows the player has a ruler twice as long as the screen, and slides it along.
"""

import numpy as np
from numba import njit

from brain.backend.compiling import machine_code
from brain.eyes import shapes
from brain.eyes.palette import GAP, INKS, thinnest
from brain.eyes.player import Player
from brain.eyes.shapes import BOTTOM, COLOUR, HEIGHT, LEFT, MOVED, RIGHT, TOP, WIDTH, X, Y

SIDE = 80
FOVEA = 3  # at this many times its size from the player, things look half as large
MAX_ZOOM = 20
ROAMING_ZOOM = 10  # with less, a view that slides both ways is three quarters empty
STILL_ZOOM = 3.0  # the part of the screen where anything moved, against the rest
RIM = 2  # cells on each side that are kept for the line around the screen
GAUGE = 2  # cells on each side that are kept for the gauges
CROWD = 12  # of more things than this in one ink, none stands out


def ruler_around(player: Player, axis: int, shape: tuple[int, ...], zoom: float) -> np.ndarray:
    """Like a retina, with the finest cells at the player and ever coarser ones further off."""
    length = shape[axis]
    if player.travels[axis]:
        distances = np.abs(np.arange(-length, length) + 0.5)
    else:
        distances = np.abs(np.arange(length) + 0.5 - player.haunt[1, axis])
    return _ruler(1 / (1 + (zoom - 1) * distances / max(shape)), margin=GAUGE)


def zoom_for(player: Player, shape: tuple[int, ...]) -> float:
    zoom = 1 + max(shape) / (FOVEA * player.size[:2].max())
    return float(np.clip(zoom, ROAMING_ZOOM if player.travels.all() else 1, MAX_ZOOM))


def still_ruler(busy: np.ndarray, zoom: float) -> np.ndarray:
    """Even cells from the first `busy` row or column to the last, and coarser ones outside."""
    within = np.logical_or.accumulate(busy) & np.logical_or.accumulate(busy[::-1])[::-1]
    return _ruler(np.where(within, zoom, 1.0))


def _ruler(widths: np.ndarray, margin: int = 0) -> np.ndarray:
    borders = np.concatenate([[0], np.cumsum(widths)])
    return margin + borders / borders[-1] * (SIDE - 2 * margin)


@machine_code
def cells_along(ruler: np.ndarray, length: int, centre: float) -> np.ndarray:
    """For each of `length` pixels, its first cell and the one after its last. None gets none."""
    start = min(max(length - round(centre), 0), len(ruler) - 1 - length)
    cells = np.empty((length, 2), np.int64)
    for pixel in range(length):
        first = min(int(ruler[start + pixel] + 1e-6), SIDE - 1)
        cells[pixel, 0] = first
        cells[pixel, 1] = max(int(ruler[start + pixel + 1] + 1e-6), first + 1)
    return cells


@machine_code
def paint(
    boxes: np.ndarray, rows: np.ndarray, columns: np.ndarray, inks: np.ndarray, rim: int
) -> np.ndarray:
    """A cell shows the ink in it that is rarest on this screen: nothing is averaged away."""
    areas = np.zeros(INKS, np.int64)
    for i in range(len(boxes)):
        areas[inks[boxes[i, MOVED], boxes[i, COLOUR]]] += shapes.area_of(boxes, i)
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


@machine_code
def outline(frame: np.ndarray, is_outlined: np.ndarray) -> None:
    """Empty the inside of those inks. Filled hills and walls would drown the things before them."""
    filled = frame.copy()
    for y in range(1, SIDE - 1):
        for x in range(1, SIDE - 1):
            ink = filled[y, x]
            if 0 < ink < GAP and is_outlined[ink]:
                is_within = filled[y - 1, x] == ink == filled[y + 1, x]
                if is_within and filled[y, x - 1] == ink == filled[y, x + 1]:
                    frame[y, x] = 0


@machine_code
def enlarge(
    frame: np.ndarray,
    boxes: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    inks: np.ndarray,
    least: int,
    under: tuple[int, ...],
    notches: bool,
) -> None:
    """Give each small thing that moves `least` cells each way, where only `under` inks lie.

    A network is slow to notice a ball of two cells among walls of hundreds. A thing so small that
    it could move within its cell also gets a notch, which moves when it does.
    """
    things, count = np.empty_like(boxes), 0
    for i in range(len(boxes)):
        if boxes[i, MOVED] and inks[boxes[i, MOVED], boxes[i, COLOUR]] < GAP:
            for column in range(6):
                things[count, column] = boxes[i, column]
            count += 1
    blobs = shapes.find_blobs(things[:count])
    its_inks = np.array([inks[int(blob[MOVED]), int(blob[COLOUR])] for blob in blobs])
    crowds = np.bincount(its_inks)
    for blob, ink in zip(blobs, its_inks):  # noqa: B905
        if crowds[ink] > CROWD:
            continue
        top, bottom = _span(rows, blob[Y], blob[HEIGHT])
        left, right = _span(columns, blob[X], blob[WIDTH])
        is_small = max(bottom - top, right - left) <= least
        top, left = (top + bottom - least) // 2, (left + right - least) // 2
        for y in range(max(top, 0), min(top + least, SIDE) * is_small):
            for x in range(max(left, 0), min(left + least, SIDE)):
                if frame[y, x] in under:
                    frame[y, x] = ink
        y = _notch(rows, blob[Y], blob[HEIGHT], least)
        x = _notch(columns, blob[X], blob[WIDTH], least)
        if (
            notches
            and y + x
            and min(blob[HEIGHT], blob[WIDTH]) >= thinnest((len(rows), len(columns)))
        ):
            frame[min(max(top, 0), SIDE - 4) + y, min(max(left, 0), SIDE - 4) + x] ^= ink


@njit(inline="always")
def _notch(cells: np.ndarray, centre: float, length: float, least: int) -> int:
    """1, 2 or 3, by turns, where a move by its own length may not show. Else 0."""
    here = (sum(_span(cells, centre, length)) - least) // 2
    for move in (-length, length):
        if (sum(_span(cells, centre + move, length)) - least) // 2 == here:
            return 1 + int(centre // length) % 3
    return 0


@njit(inline="always")
def _span(cells: np.ndarray, centre: float, length: float) -> tuple[int, int]:
    first, last = round(centre - length / 2), round(centre + length / 2) - 1
    if last < 0 or first >= len(cells):
        return -1, -1
    return cells[max(first, 0), 0], cells[min(last, len(cells) - 1), 1]


@machine_code
def draw_gauge(edge: np.ndarray, share: float, planes: int) -> None:
    """Light that share of the bits along an edge of the frame, like a thermometer.

    A view that follows the player hides where it is and how fast it goes. The gauges tell both.
    """
    lit = round(min(share, 1) * SIDE * GAUGE * planes)
    for along in range(SIDE):
        for across in range(GAUGE):
            edge[across, along] = (1 << min(max(lit, 0), planes)) - 1
            lit -= planes


@machine_code
def draw_key(frame: np.ndarray, key: np.ndarray, planes: int) -> None:
    """Flip the bits of each ink's true colour into the last row. Mostly there are none."""
    cells = -(-16 // planes)
    for ink in range(1 << planes):
        for cell in range(cells):
            frame[-1, 16 + ink * cells + cell] ^= key[ink] >> cell * planes & (1 << planes) - 1
