"""Which planes each colour usually lights. An *ink* is a number whose low four bits are planes."""

from typing import NamedTuple

import numpy as np

from brain.backend.compiling import machine_code
from brain.eyes.colours import COLOURS, families, from_hex, gap, levels
from brain.settings import EyeSettings

INKS = 32
GAP = 16  # background where scenery was: as dark as the rest, but never crowded out of its cell
STRANGER = INKS - 1  # for a colour that gets its ink anew on each screen: see casting.py
# By the number of planes. Things take theirs from the front, and scenery from the back.
PALETTES = {
    1: (1,),
    2: (1, 3, 2),
    3: (1, 2, 3, 5, 7, 6, 4),
    4: (1, 2, 4, 6, 3, 5, 7, 15, 13, 11, 9, 14, 10, 12, 8),
}
SPARE = 0.15  # the share of them that is kept for colours yet to come
NEAR = 4  # levels within which two colours may share an ink
MOST = 64  # colours that are considered for that
MOBILE = 0.3  # a colour that had moved in a smaller share of its pixels is scenery,
VAST = 0.03  # and so is one that covers this share of the screen
LARGE = 0.06  # scenery of this share is drawn in outline. What is smaller and still may be a goal
# The columns of a role: its colour, the pixels that it covers, the mean width of their runs,
# whether it leaves the screen only when its colour changes, and whether it is drawn in outline.
# There is a row for each ink.
LOOK, PIXELS, THICKNESS, STEADY, OUTLINED = range(5)


class Census(NamedTuple):
    """For each colour, what the survey counted."""

    pixels: np.ndarray
    moved: np.ndarray  # pixels where the backdrop had another colour
    runs: np.ndarray  # of its pixels, along a row
    solid: np.ndarray  # screens on which it had moved in a patch, and not just as a thin fringe
    screens: np.ndarray  # that it was on


class Palette(NamedTuple):
    inks: np.ndarray  # (2, COLOURS): where the backdrop has that colour too, and where it has moved
    roles: np.ndarray
    things: list[int]
    scenery: list[int]


def mix(
    census: Census, shape: tuple[int, ...], given: EyeSettings, first: list[int], specks: np.ndarray
) -> Palette:
    """Give each family of colours an ink of its own, beginning with `first`, while they last."""
    seen, head = np.flatnonzero(census.pixels), np.arange(COLOURS)
    head[seen] = seen[families(seen, census.pixels[seen])]
    head[first] = first
    pixels, moved, runs = (np.bincount(head, each, COLOURS) for each in census[:3])
    ground = pixels.argmax() if given.background == "auto" else head[from_hex(given.background)]
    head[np.abs(levels(np.arange(COLOURS)) - levels(ground)).max(axis=1) <= 1] = ground
    screens, area = pixels.sum() / np.prod(shape), pixels / np.maximum(census.screens, 1)
    mobility, vast = moved / np.maximum(pixels, 1), VAST * np.prod(shape)
    is_scenery = (mobility < MOBILE) | (area > vast)
    is_scenery[first] = False
    is_kind = (head == np.arange(COLOURS)) & (head != ground)

    # A ball may have the colour of the walls. That colour is then a thing wherever it has moved.
    has_a_ball = census.solid > screens / 3
    has_a_ball[specks] = True
    has_a_ball &= (mobility < MOBILE) & (moved < vast / 3 * screens)
    things = foremost(census.solid * (0.2 + mobility) * (is_kind & (~is_scenery | has_a_ball)))
    things = first + [colour for colour in things if colour not in first]
    scenery = foremost(pixels * (is_kind & is_scenery & (pixels >= thinnest(shape) * runs)))
    # Stripes of one shape, such as rows of bricks, are one wall. In many inks they would dazzle.
    thickness = pixels / np.maximum(runs, 1)
    stripes = _stripes(
        [c for c in scenery if mobility[c] < MOBILE and area[c] > vast / 2], area, thickness
    )
    scenery = [colour for colour in scenery if colour not in stripes[1:]]
    area[stripes[:1]] = area[stripes].sum()
    palette = PALETTES[given.planes]
    count = len(palette) - int(SPARE * len(palette))
    for near in range(2, NEAR + 1):  # when inks run short, the shades of one colour share theirs
        if len(things) + len(scenery) > count:
            things = _merged(things[:MOST], near, head, len(first))
            scenery = _merged([each for each in scenery[:MOST] if head[each] == each], near, head)
    things = things[: max(count - min(len(scenery), count // 3), min(len(first), count))]
    scenery = scenery[: count - len(things)]
    # The plainest inks go to the largest things.
    things[len(first) :] = sorted(things[len(first) :], key=lambda c: -moved[c] * mobility[c] ** 4)

    inks, roles = np.full((2, COLOURS), STRANGER, np.uint8), np.zeros((16, 5))
    inks[:, things] = palette[: len(things)]
    for colour, ink in zip(scenery, palette[::-1], strict=False):
        inks[: 1 if colour in things else 2, colour] = ink
    inks[:, ground], inks[0, stripes] = (0, GAP), inks[0, stripes[:1]]
    for colour in (int(ground), *things, *scenery):
        is_steady = is_scenery[colour] and census.screens[colour] >= 0.9 * screens
        least = LARGE if mobility[colour] < MOBILE else VAST
        is_large = colour in scenery and area[colour] > least * np.prod(shape)
        traits = is_steady or colour in first[:1], is_large and given.scenery
        roles[inks[0, colour]] = colour, area[colour], thickness[colour], *traits
    return Palette(inks[:, head], roles, things, scenery)


def _stripes(colours: list[int], *measures: np.ndarray) -> list[int]:
    """The largest set of three or more that agree in all `measures`."""
    sizes = np.log([each[colours] for each in measures])
    agree = (np.abs(sizes[:, :, None] - sizes[:, None]) < 0.2).all(axis=0)
    most = max(agree, key=sum, default=agree)
    return np.compress(most, colours).tolist() if most.sum() >= 3 else []


def _merged(colours: list[int], near: int, head: np.ndarray, apart: int = 0) -> list[int]:
    """Without those that are `near` an earlier one, which becomes their `head`."""
    kept = colours[:apart]
    for colour in colours[apart:]:
        for other in kept[apart:]:
            if gap(colour, other) <= near:
                head[head == colour] = other
                break
        else:
            kept.append(colour)
    return kept


@machine_code
def thinnest(shape: tuple[int, ...]) -> int:
    """What is thinner than this many pixels is only the fringe that smoothing draws."""
    return 1 if min(shape) <= 160 else 2


def foremost(weights: np.ndarray) -> list[int]:
    return np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
