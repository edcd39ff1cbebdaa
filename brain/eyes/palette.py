"""Which planes each colour lights.

An *ink* is a byte. Its low four bits are the planes. Its high four are a rank, which settles
what a cell shows when several things fall in it: the rarer thing.
"""

from typing import NamedTuple

import numpy as np

from brain.eyes.colours import COLOURS, levels

# For each number of planes, the bits of the scenery, its details, and the things, plainest first.
SCENERY = {1: 0, 2: 2, 3: 4, 4: 8}
DETAILS = {1: 1, 2: 3, 3: 6, 4: 12}
THINGS = {1: [1], 2: [1, 3], 3: [1, 2, 3, 5, 7, 6], 4: [1, 2, 4, 6, 10, 14, 3, 5, 7, 9, 11, 13, 15]}
SCENERY_RANK, DETAIL_RANK, GAP_RANK, THING_RANK = 1, 2, 3, 4
SHADE = 3.5  # colours this near, in levels, are shades of one
MOBILE = 0.3  # a colour that has moved in this share of its pixels is never scenery
DETAIL = 0.03  # the rarest colours, up to this share of the screen, stand out from the scenery


class Census(NamedTuple):
    """For each colour, what the survey counted."""

    pixels: np.ndarray
    moved: np.ndarray  # pixels where the backdrop had another colour
    solid: np.ndarray  # screens on which it had moved in a patch, and not just as a thin fringe


def main_colours(census: Census, background: int, first: list[int], planes: int) -> list[int]:
    """The colours that most often moved, without their shades."""
    chosen = list(first)
    # A colour that is mostly part of the backdrop, as a sky is, only seems to move.
    weights = census.solid * (0.2 + census.moved / np.maximum(census.pixels, 1))
    weights[background] = 0
    for colour in np.argsort(-weights, kind="stable")[: min(np.count_nonzero(weights), 256)]:
        if _distances(colour, [background]).min() > 2 and (
            not chosen or _distances(colour, chosen).min() > SHADE
        ):
            chosen.append(int(colour))
    return chosen[: max(1, len(THINGS[planes]) - 2)]  # the last two are for colours yet to come


def mix_inks(
    census: Census, background: int, things: list[int], planes: int, scenery: bool
) -> np.ndarray:
    """(2, COLOURS): each colour's ink where the backdrop has it too, and where it has moved."""
    codes, everything = np.array(THINGS[planes]), np.arange(COLOURS)
    spare = codes[len(things) :] if len(things) < len(codes) else codes[-1:]
    # A colour that is new to us is told by its hue, as far as the spare bits allow.
    inks = 15 << 4 | spare[(levels(everything) >> 4) @ [1, 2, 4] % len(spare)]
    if things:
        distances = _distances(everything, things)
        nearest = distances.argmin(axis=1)
        known = (distances.min(axis=1) <= SHADE) | (census.moved > 0)
        areas = np.bincount(nearest[known], census.pixels[known], len(things))
        ranks = THING_RANK + np.argsort(np.argsort(-areas, kind="stable")).clip(max=10)
        inks[known] = (ranks << 4 | np.resize(codes, len(things)))[nearest[known]]

    mobile = census.moved > MOBILE * census.pixels
    mobile[things[:1]] = True
    by_rarity = np.argsort(census.pixels, kind="stable")
    still = np.full(COLOURS, SCENERY[planes] and rim_ink(planes))
    rare = by_rarity[np.cumsum(census.pixels[by_rarity]) <= DETAIL * census.pixels.sum()]
    still[rare] = DETAIL_RANK << 4 | DETAILS[planes]
    still = np.where(mobile | (not scenery), inks, still)
    dark = np.abs(levels(everything) - levels(background)).max(axis=1) <= 1
    still[dark] = 0
    inks[dark] = GAP_RANK << 4 | (planes == 1 and scenery)  # a gap in the scenery must show too
    return np.array([still, inks], np.uint8)


def rim_ink(planes: int) -> int:
    return SCENERY_RANK << 4 | (SCENERY[planes] or 1)


def _distances(colours: np.ndarray, others: list[int]) -> np.ndarray:
    return np.linalg.norm(levels(colours)[..., None, :] - levels(others), axis=-1)
