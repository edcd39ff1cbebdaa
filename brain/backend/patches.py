"""Find what repeats in a batch of binary 80x80x4 stacks, for `fast_path`.

A stack, padded by 2 as `same` pads it, is cut into 21x21 *tiles* of 4x4 pixels by 4 frames:
one 64-bit word each. The first convolution's window, a *patch*, is 2x2 tiles. The pool's
window, a *group*, is 2x2 patches, which overlap and so cover 3x3 tiles.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

SIDE = 10  # groups along one side of a stack
TILES = 2 * SIDE + 1


class Repeats(NamedTuple):
    tiles: np.ndarray  # (distinct tiles, 64) bits, ordered as TILE_BITS says
    patches: np.ndarray  # (4, distinct patches): 4 * tile + the corner that it fills
    groups: np.ndarray  # (4, distinct groups): patch numbers
    places: np.ndarray  # (stacks, 10, 10): group numbers


# For each unpacked bit of a word, its index in a flattened (row, column, frame) tile.
TILE_BITS = np.arange(64).reshape(2, 2, 4, 4).transpose(0, 3, 1, 2).ravel()


def repeats_enough(stacks: np.ndarray) -> bool:
    """Whether `find_repeats` will pay, to judge by a few stacks. On noise it does not."""
    words = _tile_words(np.ascontiguousarray(stacks[:4]))
    return 2 * len(_number(words)[0]) < len(words)


def find_repeats(stacks: np.ndarray) -> Repeats:
    """`stacks` is (n, 4, 800): frames as `frames.pack` leaves them."""
    words, tiles = _number(_tile_words(np.ascontiguousarray(stacks)))
    groups, places = _number_squares(tiles.reshape(-1, TILES, TILES), 3)
    patches, members = _number_squares(groups.reshape(-1, 3, 3), 2)
    return Repeats(
        np.unpackbits(words.view(np.uint8)).reshape(-1, 64),
        np.ascontiguousarray((4 * patches + np.arange(4, dtype=np.int32)).T),
        np.ascontiguousarray(members.reshape(-1, 4).T),
        places.reshape(-1, SIDE, SIDE),
    )


@njit(cache=True, nogil=True)
def _tile_words(stacks: np.ndarray) -> np.ndarray:
    words = np.empty((len(stacks), TILES, TILES), np.int64)
    lanes = np.zeros(2 * 10 + 800 + 2 * 10 + 1, np.int64)  # two blank rows before and after
    high, low = 0xF0F0F0F0, 0x0F0F0F0F
    for n in range(len(stacks)):
        a, b, c, d = stacks[n, 0], stacks[n, 1], stacks[n, 2], stacks[n, 3]
        for i in range(800):  # the four frames' bytes side by side, so that they shift as one
            lanes[20 + i] = a[i] | b[i] << 8 | c[i] << 16 | d[i] << 24
        for row in range(TILES):
            r0 = r1 = r2 = r3 = 0
            for byte in range(SIDE + 1):
                at, inside = 40 * row + byte, -1 if byte < SIDE else 0
                s0, r0 = _shifted(r0, lanes[at] & inside)
                s1, r1 = _shifted(r1, lanes[at + 10] & inside)
                s2, r2 = _shifted(r2, lanes[at + 20] & inside)
                s3, r3 = _shifted(r3, lanes[at + 30] & inside)
                left = (s0 & high) | (s1 & high) >> 4 | ((s2 & high) | (s3 & high) >> 4) << 32
                words[n, row, 2 * byte] = left
                if inside:
                    right = (s0 & low) << 4 | (s1 & low) | ((s2 & low) << 4 | (s3 & low)) << 32
                    words[n, row, 2 * byte + 1] = right
    return words.reshape(-1)


@njit(inline="always")
def _shifted(before: int, lanes: int) -> tuple[int, int]:
    """Move each lane's pixels two places on, for the padding; also pass `lanes` along."""
    return (before & 0x03030303) << 6 | (lanes >> 2) & 0x3F3F3F3F, lanes


@njit(inline="always")
def _empty_table(entries: int) -> np.ndarray:
    size = 1024
    while size < entries * 3 // 2:
        size *= 2
    return np.zeros(size, np.int32)  # a slot holds its entry's number plus one


@njit(inline="always")
def _mix(key: int) -> int:
    key *= 0x2545F4914F6CDD1D
    return key ^ key >> 32


@njit(cache=True, nogil=True)
def _number(words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Like `np.unique(words, return_inverse=True)`, by hashing, many times faster."""
    table = _empty_table(len(words))
    distinct, numbers = np.empty(len(words), np.int64), np.empty(len(words), np.int32)
    count, last = 0, len(table) - 1
    for i in range(len(words)):
        word = words[i]
        if i and word == words[i - 1]:
            numbers[i] = numbers[i - 1]
            continue
        slot = _mix(_mix(word)) & last
        while table[slot] and distinct[table[slot] - 1] != word:
            slot = (slot + 1) & last
        if not table[slot]:
            distinct[count] = word
            count += 1
            table[slot] = count
        numbers[i] = table[slot] - 1
    return distinct[:count], numbers


@njit(cache=True, nogil=True)
def _number_squares(grids: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """Number the distinct side x side squares, overlapping by one, that cover each grid."""
    across = (grids.shape[1] - 1) // (side - 1)
    total, size = len(grids) * across * across, side * side
    table = _empty_table(total)
    distinct, numbers = np.empty((total, size), np.int32), np.empty(total, np.int32)
    count, last, done = 0, len(table) - 1, 0
    for n in range(len(grids)):
        for top in range(0, across * (side - 1), side - 1):
            for left in range(0, across * (side - 1), side - 1):
                key = 0
                for y in range(side):
                    for x in range(side):
                        distinct[count, y * side + x] = grids[n, top + y, left + x]
                        key = key * 1000003 + grids[n, top + y, left + x]
                slot = _mix(key) & last
                while table[slot]:
                    differs = 0
                    for i in range(size):
                        differs |= distinct[table[slot] - 1, i] ^ distinct[count, i]
                    if not differs:
                        break
                    slot = (slot + 1) & last
                if not table[slot]:
                    count += 1
                    table[slot] = count
                numbers[done] = table[slot] - 1
                done += 1
    return distinct[:count], numbers
