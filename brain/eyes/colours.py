"""Colours as numbers of 15 bits, five for each of red, green and blue: few enough for a table."""

import itertools

import cv2
import numpy as np
from numpy.typing import ArrayLike

from brain.backend.compiling import machine_code

COLOURS = 1 << 15
NEXT_SHADES = np.array(list(itertools.product((-1, 0, 1), repeat=3))) @ [1 << 10, 1 << 5, 1]
KIN = 8  # one shade of a family is at most this many times as common as the next


def numbered(screen: np.ndarray) -> np.ndarray:
    """uint8 (height, width, 3) -> uint16 (height, width)"""
    if screen.strides[0] == 3 < screen.strides[1]:  # a transposed view is slow to copy as it is
        return cv2.transpose(numbered(screen.swapaxes(0, 1)))
    return cv2.cvtColor(screen, cv2.COLOR_RGB2BGR555).view(np.uint16)[..., 0]


def levels(colours: ArrayLike) -> np.ndarray:
    """Red, green and blue, each from 0 to 31, along a new last axis."""
    return np.asarray(colours, np.int32)[..., None] >> np.array([10, 5, 0], np.int32) & 31


def from_hex(text: str) -> int:
    red, green, blue = (value >> 3 for value in bytes.fromhex(text[1:]))
    return red << 10 | green << 5 | blue


def to_hex(colour: int) -> str:
    return "#" + bytes(int(level) << 3 | int(level) >> 2 for level in levels(colour)).hex()


@machine_code
def alike(a: int, b: int) -> bool:
    """Whether two colours differ by no more than rounding or faint noise would make them."""
    # Kept to 16 bits, so that a vector instruction takes many pixels. Negatives wrap round.
    red = np.uint16((a >> 10) + 1 - (b >> 10))
    green = np.uint16((a >> 5 & 31) + 1 - (b >> 5 & 31))
    blue = np.uint16((a & 31) + 1 - (b & 31))
    return bool(max(red, green, blue) <= 2)


@machine_code
def gap(a: int, b: int) -> int:
    """By how many levels two colours differ, in the channel in which they differ most."""
    a, b = np.int64(a), np.int64(b)  # type: ignore[assignment]
    red, green, blue = (a >> 10) - (b >> 10), (a >> 5 & 31) - (b >> 5 & 31), (a & 31) - (b & 31)
    return max(abs(red), abs(green), abs(blue))


@machine_code
def families(colours: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """For each colour, the place in `colours` of the commonest one of its family.

    A flat colour is a family by itself. A gradient, a texture or a photograph is one family too:
    each of its shades has a next one that is about as common.
    """
    places, heads = np.zeros(COLOURS, np.uint16), np.full(len(colours), -1)
    places[colours] = np.arange(len(colours)) + 1
    for head in np.argsort(-areas, kind="mergesort"):
        if heads[head] >= 0:
            continue
        heads[head], waiting = head, [head]
        while waiting:
            shade = waiting.pop()
            for step in NEXT_SHADES:
                other = np.int64(places[(colours[shade] + step) % COLOURS]) - 1
                if other < 0 or heads[other] >= 0 or gap(colours[shade], colours[other]) > 1:
                    continue
                if areas[other] <= KIN * areas[shade]:
                    heads[other] = head
                    if KIN * areas[other] >= areas[shade]:  # a smoothed edge leads no further
                        waiting.append(other)
    return heads
