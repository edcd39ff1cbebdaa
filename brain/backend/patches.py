"""Find what repeats in a batch of stacks of binary 80x80 frames, for `fast_path`.

A stack, padded by 2 as `same` pads it, is cut into 21x21 *tiles* of 4x4 pixels. Four frames of
one plane make a tile one 64-bit word; in any other stack it has a word for each frame, with room
for four planes. The first convolution's window, a *patch*, is 2x2 tiles. The pool's window, a
*group*, is 2x2 patches, which overlap and so cover 3x3 tiles.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

SIDE = 10  # groups along one side of a stack
TILES = 2 * SIDE + 1
PLANE_BYTES = 800
MAX_PLANES = 4


class Repeats(NamedTuple):
    words: np.ndarray  # (words of a tile, distinct words, bits), ordered as `word_bits` says
    tiles: np.ndarray  # (words of a tile, distinct tiles): word numbers, counted through all
    patches: np.ndarray  # (4, distinct patches): 4 * tile + the corner that it fills
    groups: np.ndarray  # (4, distinct groups): patch numbers
    places: np.ndarray  # (stacks, 10, 10): group numbers


def word_bits(depth: int, planes: int) -> np.ndarray:
    """For each word of a tile and each bit, its index in the flattened (row, column, channel)."""
    if (depth, planes) == (4, 1):
        return np.arange(64).reshape(2, 2, 4, 4).transpose(0, 3, 1, 2).reshape(1, 64)
    return (
        np.arange(16 * depth * planes).reshape(16, depth, planes).swapaxes(0, 1).reshape(depth, -1)
    )


def repeats_enough(stacks: np.ndarray) -> bool:
    """Whether `find_repeats` will pay, to judge by a few stacks. On noise it does not."""
    words = _words(stacks[:4])[-1]
    return 2 * len(_number(words)[0]) < len(words)


def find_repeats(stacks: np.ndarray) -> Repeats:
    """`stacks` is (n, depth, 800 * planes): frames as `frames.pack` leaves them."""
    words, tiles, grids = _number_tiles(_words(stacks))
    bits = np.unpackbits(words.view(np.uint8)).reshape(*words.shape, 16, MAX_PLANES)
    if stacks.shape[1:] != (4, PLANE_BYTES):
        bits = bits[..., : stacks.shape[2] // PLANE_BYTES]
    groups, places = _number_squares(grids.reshape(-1, TILES, TILES), 3)
    patches, members = _number_squares(groups.reshape(-1, 3, 3), 2)
    return Repeats(
        bits.reshape(*words.shape, -1),
        tiles,
        np.ascontiguousarray((4 * patches + np.arange(4, dtype=np.int32)).T),
        np.ascontiguousarray(members.reshape(-1, 4).T),
        places.reshape(-1, SIDE, SIDE),
    )


def _words(stacks: np.ndarray) -> np.ndarray:
    """(words of a tile, all the stacks' tiles)"""
    stacks = np.ascontiguousarray(stacks)
    if stacks.shape[1:] == (4, PLANE_BYTES):
        return _tile_words(stacks)[None]
    return _frame_words(stacks if stacks.shape[2] == MAX_PLANES * PLANE_BYTES else _widened(stacks))


@njit(cache=True, nogil=True)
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


@njit(cache=True, nogil=True)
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
def _number_tiles(words: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct words, the distinct tiles that they make, and every tile's number."""
    numbered = [_number(row) for row in words]
    most = max([len(distinct) for distinct, _ in numbered])
    tiles = numbered[0][1]
    for distinct, numbers in numbered[1:]:
        tiles = _number(tiles.astype(np.int64) * len(distinct) + numbers)[1]
    table = np.zeros((len(words), most), np.int64)
    members = np.empty((len(words), tiles.max() + 1), np.int32)
    for row, (distinct, numbers) in enumerate(numbered):
        table[row, : len(distinct)] = distinct
        for i in range(len(tiles)):
            members[row, tiles[i]] = row * most + numbers[i]
    return table, members, tiles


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
