"""Which planes each colour lights. An *ink* is a number whose low four bits are the planes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from brain.eyes.colours import COLOURS, levels

INKS = 32
GAP = 16  # background where scenery was: as dark as the rest, but never crowded out of its cell


class Palette(NamedTuple):
    scenery: int
    detail: int  # the small things in the scenery
    rim: int  # the line around the screen
    gap: int
    things: tuple[int, ...]  # the plainest first
    main: int  # how many of those the survey hands out; the rest are for colours yet to come


PALETTES = {  # by the number of planes
    1: Palette(0, 1, 1, GAP | 1, (1,), 1),
    2: Palette(2, 3, 2, GAP, (1, 3), 1),
    3: Palette(4, 6, 4, GAP, (1, 2, 3, 5, 7, 6), 4),
    4: Palette(8, 12, 8, GAP, (1, 2, 4, 6, 10, 14, 3, 5, 7, 9, 11, 13, 15), 10),
}
SHADE = 3.5  # colours this near, in levels, are shades of one
MOBILE = 0.3  # a colour that had moved in this share of its pixels is never scenery
DETAIL = 0.03  # the rarest colours, up to this share of the screen, stand out from the scenery


class Census(NamedTuple):
    """For each colour, what the survey counted."""

    pixels: np.ndarray
    moved: np.ndarray  # pixels where the backdrop had another colour
    solid: np.ndarray  # screens on which it had moved in a patch, and not just as a thin fringe


def main_colours(census: Census, background: int, first: list[int], planes: int) -> list[int]:
    """After `first`, the colours that moved most often, without their shades."""
    chosen = list(first)
    # A colour that is mostly part of the backdrop, as a sky is, only seems to move.
    mobility = census.moved / np.maximum(census.pixels, 1)
    weights = census.solid * (0.2 + mobility)
    weights[_dark(background)] = 0
    for colour in np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]:
        if len(chosen) >= PALETTES[planes].main:
            break
        if (_distances(colour, chosen) > SHADE).all():
            chosen.append(int(colour))
    # The plainest inks go to the largest things.
    return first + sorted(chosen[len(first) :], key=lambda c: -census.moved[c] * mobility[c] ** 4)


def mix_inks(
    census: Census, background: int, things: list[int], planes: int, scenery: bool, dim: bool
) -> np.ndarray:
    """(2, COLOURS): each colour's ink where the backdrop has it too, and where it has moved.

    With `dim`, the scenery is left dark.
    """
    palette, dark = PALETTES[planes], _dark(background)
    moved = _inks_of_things(census, things, np.array(palette.things))
    still = moved.copy()
    if scenery:
        by_rarity = np.argsort(census.pixels, kind="stable")
        rare = by_rarity[np.cumsum(census.pixels[by_rarity]) <= DETAIL * census.pixels.sum()]
        still[:], still[rare] = (0, 0) if dim else (palette.scenery, palette.detail)
        mobile = census.moved > MOBILE * census.pixels
        mobile[things[:1]] = True
        still[mobile] = moved[mobile]
    still[dark], moved[dark] = 0, palette.gap if scenery else GAP
    return np.array([still, moved], np.uint8)


def _inks_of_things(census: Census, things: list[int], inks: np.ndarray) -> np.ndarray:
    """A colour takes the nearest thing's ink. One that is new to us gets a spare ink, by hue."""
    spare, everything = inks[min(len(things), len(inks) - 1) :], np.arange(COLOURS)
    by_hue = spare[(levels(everything) >> 4) @ [1, 2, 4] % len(spare)]
    if not things:
        return by_hue
    distances = _distances(everything, things)
    known = (distances.min(axis=1) <= SHADE) | (census.moved > 0)
    return np.where(known, np.resize(inks, len(things))[distances.argmin(axis=1)], by_hue)


def _dark(background: int) -> np.ndarray:
    return np.abs(levels(np.arange(COLOURS)) - levels(background)).max(axis=1) <= 1


def _distances(colours: ArrayLike, others: list[int]) -> np.ndarray:
    return np.linalg.norm(levels(colours)[..., None, :] - levels(others), axis=-1)
