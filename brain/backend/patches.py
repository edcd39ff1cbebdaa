"""The sums of the first convolution and its pool, and their gradient, for 16 filters.

The convolution's window, a *patch*, is 2x2 tiles (see tiles.py). A word's *shares* are what it
adds to a patch from each of those four corners: the sum of the kernel's rows for its lit bits.
Each distinct word's are computed once, and a blank one has none.

`rows[word of a tile, bit, corner]` is a row of the kernel, taken as (8 * 8 * channels, 16).
"""

import numpy as np
from numba import njit

from brain.backend.compiling import machine_code
from brain.backend.tiles import SIDE, TILES
from brain.backend.vectors import WIDTH, add, filled, if_equal, if_greater, load, lowest_bit, store

CORNERS = (0, 1, TILES, TILES + 1)  # from a square's first tile or patch to each of its four


@machine_code
def forward(
    kernel: np.ndarray, rows: np.ndarray, words: np.ndarray, starts: np.ndarray, numbers: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The pool's output, (stacks, 10, 10, 16), and which of its four patches gave each value."""
    shares = np.empty((len(words), 4, WIDTH), np.float32)
    shares[0] = 0
    for part in range(len(rows)):
        for word in range(starts[part], starts[part + 1]):
            a = b = c = d = filled(0)
            bits = words[word]
            while bits:
                row, bits = rows[part, lowest_bit(bits)], bits & bits - 1
                a, b = add(a, load(kernel, row[0])), add(b, load(kernel, row[1]))
                c, d = add(c, load(kernel, row[2])), add(d, load(kernel, row[3]))
            for corner, share in enumerate((a, b, c, d)):
                store(shares, 4 * word + corner, share)

    pooled = np.empty((numbers.shape[1], SIDE, SIDE, WIDTH), np.float32)
    winners = np.empty_like(pooled)
    for n in range(len(pooled)):
        for cell in range(SIDE * SIDE):
            best, winner = filled(-np.inf), filled(0)
            for place in range(4):
                patch, total = _first_patch(cell) + CORNERS[place], filled(0)
                for part in range(len(rows)):
                    for corner in range(4):
                        word = numbers[part, n, np.uint64(patch + CORNERS[corner])]
                        total = add(total, load(shares, 4 * word + corner))
                winner = if_greater(total, best, filled(place), winner)
                best = if_greater(total, best, total, best)
            store(pooled, n * SIDE * SIDE + cell, best)
            store(winners, n * SIDE * SIDE + cell, winner)
    return pooled, winners


@machine_code
def backward(
    rows: np.ndarray,
    words: np.ndarray,
    starts: np.ndarray,
    numbers: np.ndarray,
    winners: np.ndarray,
    of_pooled: np.ndarray,
) -> np.ndarray:
    """From the gradient of the pool's output to that of the kernel: `forward`, in reverse."""
    of_shares = np.zeros((len(words), 4, WIDTH), np.float32)
    margin = CORNERS[3]  # zeros, for the patches that tiles on the rim are not in
    of_patches = np.zeros((margin + TILES * TILES, WIDTH), np.float32)
    for n in range(len(winners)):
        for cell in range(SIDE * SIDE):
            at = n * SIDE * SIDE + cell
            for place in range(4):
                its = if_equal(load(winners, at), filled(place), load(of_pooled, at), filled(0))
                store(of_patches, margin + _first_patch(cell) + CORNERS[place], its)
        for part in range(len(rows)):
            for tile in range(TILES * TILES):
                word = numbers[part, n, tile]
                if word:
                    for corner in range(4):
                        its = load(of_patches, margin + tile - CORNERS[corner])
                        _add_to(of_shares, 4 * word + corner, its)

    of_kernel = np.zeros((rows.max() + 1, WIDTH), np.float32)
    for part in range(len(rows)):
        for word in range(starts[part], starts[part + 1]):
            bits = words[word]
            while bits:
                row, bits = rows[part, lowest_bit(bits)], bits & bits - 1
                for corner in range(4):
                    _add_to(of_kernel, row[corner], load(of_shares, 4 * word + corner))
    return of_kernel


@njit(inline="always")
def _first_patch(cell: int) -> int:
    """A patch has the number of its first tile."""
    return 2 * (cell // SIDE * TILES + cell % SIDE)


@njit(inline="always")
def _add_to(array: np.ndarray, row: int, value: object) -> None:
    store(array, row, add(load(array, row), value))
