"""Inks for the colours that the survey never met, chosen anew on each screen.

Each of the survey's inks stands for a *role*, such as the ground, the walls or the enemy. When a
level changes the colours, each new one takes the role of the missing one that it is most like, so
what was learned still holds. Any other new colour borrows an ink that has no role.
A *key*, as on a map, tells the true colour of each ink that is not used as usual.
"""

import numpy as np

from brain.backend.compiling import machine_code
from brain.eyes.colours import COLOURS, families, gap
from brain.eyes.palette import GAP, LOOK, PIXELS, STEADY, STRANGER, THICKNESS, thinnest
from brain.eyes.shapes import BOTTOM, COLOUR, LEFT, MOVED, RIGHT, TOP, area_of

ROLES = 16
PLAINLY = 10  # levels by which two colours differ, where nobody would take one for the other
UNLIKE, UNLIKE_ON_A_NEW_LEVEL = 0.7, 2.0  # see `_unlikeness`
BLEND = 16  # levels: a mix of two colours is never further than this from the nearer
CLASHES = 2  # in place of a box's MOVED


@machine_code
def take_roles(
    screen: np.ndarray,
    boxes: np.ndarray,
    inks: np.ndarray,
    roles: np.ndarray,
    key: np.ndarray,
) -> bool:
    """Repaint `screen` in the colours of the roles that others play. Were there any?"""
    group, groups = _groups(boxes, inks[0], inks[0])
    areas, looks = groups[:, PIXELS], np.full(len(groups), -1)
    is_vacant = areas[:ROLES] < roles[:, PIXELS] / 8
    is_new = (np.arange(len(groups)) >= ROLES) & (groups[:, THICKNESS] >= thinnest(screen.shape))
    is_new &= groups[:, STEADY] < areas / 2
    ground, limit = areas.argmax(), UNLIKE
    usual = roles[ground, PIXELS] if ground < ROLES else 0
    if ground and areas[ground] > max(4 * areas[0], 2 * usual, screen.size / 3):  # a new level
        is_vacant[ground if ground < ROLES else 0] = True
        is_vacant[0], is_new[ground], is_new[0] = False, False, areas[0] > 0
        looks[ground], looks[0] = roles[0, LOOK], groups[ground, LOOK]
        key[0], limit = COLOURS + groups[ground, LOOK], UNLIKE_ON_A_NEW_LEVEL
    else:  # an enemy that has just turned blue should not pass for the same
        is_vacant &= roles[:, STEADY] > 0
        is_vacant[0] = False

    new, vacant = np.flatnonzero(is_new), np.flatnonzero(is_vacant)
    costs = np.array([_unlikeness(groups[each], roles[role]) for each in new for role in vacant])
    for pair in np.argsort(costs, kind="mergesort"):
        each, role = new[pair // len(vacant)], vacant[pair % len(vacant)]
        if costs[pair] < limit and is_new[each] and is_vacant[role]:
            is_new[each] = is_vacant[role] = False
            looks[each], key[role] = roles[role, LOOK], COLOURS + groups[each, LOOK]
            if looks[role] < 0:  # what is left of the old colour must not melt into the new
                looks[role] = groups[each, LOOK]
    if looks.max() < 0:
        return False
    stands_out = _clashes(screen, boxes, group)
    for i, box in enumerate(boxes):
        if looks[group[i]] >= 0 and not stands_out[i]:
            screen[box[TOP] : box[BOTTOM], box[LEFT] : box[RIGHT]] = looks[group[i]]
    return True


@machine_code
def lend_inks(
    screen: np.ndarray,
    boxes: np.ndarray,
    usual: np.ndarray,
    roles: np.ndarray,
    palette: np.ndarray,
    key: np.ndarray,
) -> np.ndarray:
    """This screen's inks. A box that would be lost in its neighbour gets a third row's."""
    group, groups = _groups(boxes, usual[0], usual[1])
    lent, holders = np.arange(len(groups)), groups[:ROLES, LOOK].astype(np.int64)
    is_held, spare = groups[:ROLES, PIXELS] > 0, palette[roles[palette, PIXELS] == 0]
    spare, gaps = spare if len(spare) else palette, np.empty(ROLES, np.int64)
    for each in ROLES + np.argsort(-groups[ROLES:, PIXELS], kind="mergesort"):
        colour = int(groups[each, LOOK])
        for role in range(ROLES):
            gaps[role] = gap(colour, holders[role]) if is_held[role] else 99
        if gaps.min() <= 1:
            lent[each] = gaps.argmin()
            continue
        lent[each] = palette[gaps[palette].argmin()]
        if groups[each, THICKNESS] >= thinnest(screen.shape) or gaps.min() > BLEND:
            # Where the search begins depends on the colour alone, so it mostly gets the same ink.
            choices = np.roll(spare, colour % 251)
            lent[each] = ink = choices[is_held[choices].argmin()]
            if not is_held[ink]:
                is_held[ink], holders[ink] = True, colour
            key[ink] ^= COLOURS + colour

    inks, odd = np.empty((3, COLOURS), np.uint8), palette.max()
    for i in range(len(boxes)):  # only the colours that are on the screen will be looked up
        entry = boxes[i, MOVED], boxes[i, COLOUR]
        inks[entry] = lent[group[i]] if usual[entry] == STRANGER else usual[entry]
    for box in np.flatnonzero(_clashes(screen, boxes, lent[group])):
        boxes[box, MOVED], key[odd] = CLASHES, key[odd] | COLOURS | boxes[box, COLOUR]
        inks[CLASHES, boxes[box, COLOUR]] = GAP if lent[group[box]] == odd else odd
    return inks


@machine_code
def _groups(
    boxes: np.ndarray, still: np.ndarray, moved: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each box's group, and the groups' rows as roles have them.

    The first ROLES groups are the inks, and each family of strangers is one more.
    """
    group, places = np.empty(len(boxes), np.int64), np.zeros(COLOURS, np.uint16)
    strangers, areas, count = np.empty(len(boxes), np.int64), np.zeros(len(boxes), np.int64), 0
    for i in range(len(boxes)):
        colour = boxes[i, COLOUR]
        ink = moved[colour] if boxes[i, MOVED] else still[colour]
        group[i] = ink % ROLES
        if ink == STRANGER:
            if not places[colour]:
                strangers[count], places[colour], count = colour, count + 1, count + 1
            group[i] = ROLES + places[colour] - 1
            areas[places[colour] - 1] += area_of(boxes, i)
    heads = families(strangers[:count], areas[:count])
    numbers = ROLES - 1 + np.cumsum(heads == np.arange(count))

    groups = np.zeros((numbers[-1] + 1 if count else ROLES, 4))
    for i in range(len(boxes)):
        look = boxes[i, COLOUR]
        if group[i] >= ROLES:
            head = heads[group[i] - ROLES]
            group[i], look = numbers[head], strangers[head]
        groups[group[i], LOOK] = look
        groups[group[i], PIXELS] += area_of(boxes, i)
        groups[group[i], STEADY] += area_of(boxes, i) * (1 - boxes[i, MOVED])
        groups[group[i], THICKNESS] += boxes[i, BOTTOM] - boxes[i, TOP]
    groups[:, THICKNESS] = groups[:, PIXELS] / np.maximum(groups[:, THICKNESS], 1)
    return group, groups


@machine_code
def _unlikeness(group: np.ndarray, role: np.ndarray) -> float:
    """Thickness counts more than area, since the number of walls or enemies may well change."""
    area, thickness = (group[PIXELS] / role[PIXELS], group[THICKNESS] / role[THICKNESS])
    return abs(np.log(area)) / 2 + abs(np.log(thickness))


@machine_code
def _clashes(screen: np.ndarray, boxes: np.ndarray, kinds: np.ndarray) -> np.ndarray:
    """The boxes that have moved, and plainly differ from a larger neighbour of their own kind."""
    found = np.zeros(len(boxes), np.bool_)
    for i in range(1, len(boxes)):
        y, x = boxes[i, TOP], boxes[i, LEFT]
        if x and kinds[i - 1] == kinds[i] and gap(screen[y, x - 1], screen[y, x]) >= PLAINLY:
            is_narrower = boxes[i, RIGHT] - x < x - boxes[i - 1, LEFT]
            which = i if boxes[i, MOVED] and (is_narrower or not boxes[i - 1, MOVED]) else i - 1
            is_fringe = boxes[which, RIGHT] - boxes[which, LEFT] < thinnest(screen.shape)
            found[which] = boxes[which, MOVED] and not is_fringe
    return found
