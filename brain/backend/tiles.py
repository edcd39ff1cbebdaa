"""Cut stacks of binary 80x80 frames into tiles, and number the distinct ones, for `fast_path`.

A stack, padded by 2 as `same` pads it, is cut into 21x21 *tiles* of 4x4 pixels. Four frames of
one plane make a tile one 64-bit *word*; in any other stack it has a word for each frame, with room
for four planes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from brain.backend.compiling import machine_code

SIDE = 10  # of the pool's output
TILES = 2 * SIDE + 1
PLANE_BYTES = 800
MAX_PLANES = 4
SLOT_BITS = 13


class Tiles(NamedTuple):
    words: np.ndarray  # the distinct words; the first is the blank one
    starts: np.ndarray  # where, among them, those for each word of a tile begin, and the end
    numbers: np.ndarray  # (words of a tile, stacks, 21 * 21): indices into `words`


def bit_places(depth: int, planes: int) -> np.ndarray:
    """For each word of a tile and each bit, lowest first: its row, column and channel."""
    byte, bit = np.divmod(np.arange(64) ^ 7, 8)  # a byte's first pixel is its highest bit
    if (depth, planes) == (4, 1):
        return np.array([[byte // 4 * 2 + bit // 4, bit % 4, byte % 4]]).swapaxes(1, 2)
    row, column, plane = byte // 2, byte % 2 * 2 + bit // 4, bit % 4
    places = [[row, column, frame * planes + plane % planes] for frame in range(depth)]
    return np.array(places).swapaxes(1, 2)


def repeat_enough(stacks: np.ndarray) -> bool:
    """Whether the fast path will pay, to judge by a few stacks. On noise it does not."""
    tiles = cut(stacks[:4])
    return 2 * len(tiles.words) < tiles.numbers.size


def cut(stacks: np.ndarray) -> Tiles:
    """`stacks` is (n, depth, 800 * planes): frames as `frames.pack` leaves them."""
    stacks = np.require(stacks, requirements=["C", "W"])
    if stacks.shape[1:] == (4, PLANE_BYTES):
        words = _tile_words(stacks)[None]
    else:
        is_wide = stacks.shape[2] == MAX_PLANES * PLANE_BYTES
        words = _frame_words(stacks if is_wide else _widened(stacks))
    distinct, starts, numbers = _number(words)
    return Tiles(distinct, starts, numbers.reshape(len(words), len(stacks), -1))


@machine_code
def _widened(stacks: np.ndarray) -> np.ndarray:
    """Add blank planes, up to four: half a byte for each pixel."""
    planes = stacks.shape[2] // PLANE_BYTES
    eights = stacks.reshape(-1, planes)  # eight pixels each
    wide, mask = np.empty((len(eights), 4), np.uint8), (1 << planes) - 1
    for i in range(len(eights)):
        bits = 0
        for j in range(planes):
            bits = bits << 8 | eights[i, j]
        for j in range(4):
            pair = bits >> (6 - 2 * j) * planes
            wide[i, j] = ((pair >> planes & mask) << 4 | pair & mask) << 4 - planes
    return wide.reshape(len(stacks), stacks.shape[1], -1)


@machine_code
def _frame_words(stacks: np.ndarray) -> np.ndarray:
    """(n, depth, 3200) -> (depth, all the stacks' tiles)"""
    words = np.empty((stacks.shape[1], len(stacks), TILES * TILES), np.int64)
    padded = np.zeros((4 * TILES, 2 * TILES), np.uint8)
    lines = padded.view(np.uint16)  # four pixels each
    for n in range(len(stacks)):
        for frame in range(stacks.shape[1]):
            for y in range(80):
                for i in range(40):
                    padded[y + 2, i + 1] = stacks[n, frame, 40 * y + i]
            for y in range(TILES):
                for x in range(TILES):
                    word = np.int64(0)
                    for line in range(4):
                        word |= np.int64(lines[4 * y + line, x]) << 16 * line
                    words[frame, n, TILES * y + x] = word
    return words.reshape(len(words), -1)


@machine_code
def _tile_words(stacks: np.ndarray) -> np.ndarray:
    words = np.empty((len(stacks), TILES, TILES), np.int64)
    quads = np.zeros(2 * 10 + 800 + 2 * 10 + 1, np.int64)  # two blank rows before and after
    high, low = 0xF0F0F0F0, 0x0F0F0F0F
    for n in range(len(stacks)):
        a, b, c, d = stacks[n, 0], stacks[n, 1], stacks[n, 2], stacks[n, 3]
        for i in range(800):  # the four frames' bytes side by side, so that they shift as one
            quads[20 + i] = a[i] | b[i] << 8 | c[i] << 16 | d[i] << 24
        for row in range(TILES):
            r0 = r1 = r2 = r3 = 0
            for byte in range(SIDE + 1):
                at, inside = 40 * row + byte, -1 if byte < SIDE else 0
                s0, r0 = _shifted(r0, quads[at] & inside)
                s1, r1 = _shifted(r1, quads[at + 10] & inside)
                s2, r2 = _shifted(r2, quads[at + 20] & inside)
                s3, r3 = _shifted(r3, quads[at + 30] & inside)
                left = (s0 & high) | (s1 & high) >> 4 | ((s2 & high) | (s3 & high) >> 4) << 32
                words[n, row, 2 * byte] = left
                if inside:
                    right = (s0 & low) << 4 | (s1 & low) | ((s2 & low) << 4 | (s3 & low)) << 32
                    words[n, row, 2 * byte + 1] = right
    return words.reshape(-1)


@njit(inline="always")
def _shifted(before: int, quads: int) -> tuple[int, int]:
    """Move each frame's pixels two places on, for the padding; also pass `quads` along."""
    return (before & 0x03030303) << 6 | (quads >> 2) & 0x3F3F3F3F, quads


@machine_code
def _number(words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Like `np.unique` for each row, by hashing. A word that loses its slot is listed again."""
    distinct, count = np.empty(words.size + 2, np.int64), np.uint32(1)
    starts, numbers = np.ones(len(words) + 1, np.int64), np.empty(words.shape, np.uint32)
    distinct[0] = 0
    for row in range(len(words)):
        slots = np.zeros(1 << SLOT_BITS, np.uint32)
        for i in range(words.shape[1]):
            word, number = words[row, i], np.uint32(0)
            if word:
                slot = np.uint64(_mixed(_mixed(word))) & (1 << SLOT_BITS) - 1
                number = slots[slot]
                if distinct[number] != word:
                    distinct[count], slots[slot], number = word, count, count
                    count = np.uint32(count + 1)
            numbers[row, i] = number
        starts[row + 1] = count
    return distinct[:count], starts, numbers


@njit(inline="always")
def _mixed(word: int) -> int:
    word *= 0x2545F4914F6CDD1D
    return word ^ word >> 32
