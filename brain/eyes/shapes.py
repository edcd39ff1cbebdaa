"""A screen as boxes of one colour, and the boxes joined into blobs.

A game's screen has far fewer boxes than pixels, and a ball of one pixel is a box like any other.
"""

import numpy as np
from numba import njit

from brain.backend.compiling import machine_code
from brain.eyes.colours import COLOURS, alike

# The columns of a box. Its bottom and right are just outside it.
TOP, LEFT, BOTTOM, RIGHT, COLOUR, MOVED = range(6)
# The columns of a blob: its centre, its size in pixels, and then as a box has them.
Y, X, HEIGHT, WIDTH, AREA = 0, 1, 2, 3, 6
BLOCK = 32  # pixels that are compared at once


@machine_code
def find_boxes(screen: np.ndarray, backdrop: np.ndarray, still: np.ndarray) -> np.ndarray:
    """Cover `screen` with boxes, row by row. A box has *moved* if `backdrop` differs there.

    Where nothing has moved, the colours are taken from `still`.
    """
    height, width = screen.shape
    boxes = np.empty((4096 + width, 6), np.int16)
    row, above = np.empty(width, np.uint16), np.empty(width, np.uint16)
    count = top = 0
    for y in range(height + 1):
        changed = y == height or _read_row(screen[y], backdrop[y], still[y], above, row)
        if changed and y:
            if count + width > len(boxes):
                boxes = np.concatenate((boxes, boxes))
            count, top = _cut_row(above, top, y, boxes, count), y
        row, above = above, row
    return boxes[:count]


@machine_code
def _read_row(
    screen: np.ndarray, backdrop: np.ndarray, still: np.ndarray, above: np.ndarray, row: np.ndarray
) -> bool:
    """Fill `row`, with the top bit set where it has moved. Is it unlike the one `above`?"""
    differences = np.uint16(0)
    for x in range(len(row)):  # with no early exit, it compiles to vector instructions
        unmoved, moved = still[x], np.uint16(screen[x] | COLOURS)
        row[x] = unmoved if alike(screen[x], backdrop[x]) else moved
        differences = np.uint16(differences | row[x] ^ above[x])
    return bool(differences)


@machine_code
def _cut_row(row: np.ndarray, top: int, bottom: int, boxes: np.ndarray, count: int) -> int:
    left, width = 0, len(row)
    while left < width:
        right = left + 1
        while right < width and row[right] == row[left]:
            right += 1
            if right - left == 4:  # it may be a long one
                while right + BLOCK <= width and _goes_on(row, right):
                    right += BLOCK
        for column, value in enumerate((top, left, bottom, right)):
            boxes[count, column] = value
        boxes[count, MOVED], boxes[count, COLOUR] = row[left] >> 15, row[left] & COLOURS - 1
        count, left = count + 1, right
    return count


@njit(inline="always")
def _goes_on(row: np.ndarray, start: int) -> bool:
    differences, value = np.uint16(0), row[start - 1]
    for i in range(BLOCK):  # an unsigned index spares the check for a negative one
        differences = np.uint16(differences | row[np.uint64(start + i)] ^ value)
    return differences == 0


@machine_code
def area_of(boxes: np.ndarray, i: int) -> int:
    return np.int64(boxes[i, BOTTOM] - boxes[i, TOP]) * (boxes[i, RIGHT] - boxes[i, LEFT])


@machine_code
def find_blobs(boxes: np.ndarray) -> np.ndarray:
    """Join the touching boxes of each colour. They must be in the order of `find_boxes`."""
    roots = _join(boxes)
    count, numbers = 0, np.empty(len(boxes), np.int64)
    for i in range(len(boxes)):
        numbers[i] = count if roots[i] == i else numbers[roots[i]]
        count += roots[i] == i

    blobs, corners = np.zeros((count, 7)), np.full((count, 2), np.inf)
    for i in range(len(boxes)):
        n, area = numbers[i], area_of(boxes, i)
        for axis in range(2):
            start, end = boxes[i, TOP + axis], boxes[i, BOTTOM + axis]
            blobs[n, Y + axis] += area * (start + end) / 2
            blobs[n, HEIGHT + axis] = max(blobs[n, HEIGHT + axis], end)
            corners[n, axis] = min(corners[n, axis], start)
        blobs[n, COLOUR], blobs[n, MOVED] = boxes[i, COLOUR], max(blobs[n, MOVED], boxes[i, MOVED])
        blobs[n, AREA] += area
    for i in range(count):
        for axis in range(2):
            blobs[i, Y + axis] /= blobs[i, AREA]
            blobs[i, HEIGHT + axis] -= corners[i, axis]
    return blobs


@machine_code
def _join(boxes: np.ndarray) -> np.ndarray:
    """Union-find: for each box, an earlier box of its blob, or itself if it is the first."""
    roots, above = np.arange(len(boxes)), 0
    for i in range(len(boxes)):
        top, left, right = boxes[i, TOP], boxes[i, LEFT], boxes[i, RIGHT]
        colour, is_next = boxes[i, COLOUR], i and boxes[i - 1, TOP] == top
        if is_next and boxes[i - 1, RIGHT] == left and boxes[i - 1, COLOUR] == colour:
            _unite(roots, i - 1, i)
        while boxes[above, BOTTOM] < top or (
            boxes[above, BOTTOM] == top and boxes[above, RIGHT] < left
        ):
            above += 1
        j = above
        while boxes[j, BOTTOM] == top and boxes[j, LEFT] <= right:
            if boxes[j, COLOUR] == colour:
                _unite(roots, j, i)
            j += 1
    return roots


@machine_code
def _unite(roots: np.ndarray, a: int, b: int) -> None:
    while roots[a] != a:
        roots[a] = a = roots[roots[a]]
    while roots[b] != b:
        b = roots[b]
    roots[max(a, b)] = min(a, b)
