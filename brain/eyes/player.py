"""Which thing on the screen obeys the actions, and where it is now."""

from typing import NamedTuple

import numpy as np

from brain.backend.compiling import machine_code
from brain.eyes.shapes import AREA, COLOUR, HEIGHT, MOVED, WIDTH, X, Y, find_blobs

SIZE = [HEIGHT, WIDTH, AREA]
SUSPECTS = 24  # colours that are tried
TRIES = 5  # blobs that are tried for each
LEAP = 5  # a move of more than this many usual steps is none of its own
MIN_OBEDIENCE = 0.035
MIN_MOTION = 0.2  # the share of the screens on which it is not in its usual place
MIN_PRESENCE = 0.5  # a view that follows what is seldom there would jump about


class Player(NamedTuple):
    colour: int
    size: np.ndarray  # its usual height, width and area
    haunt: np.ndarray  # (3, 2): the least, the usual and the greatest y and x of its centre

    def locate(self, boxes: np.ndarray) -> np.ndarray:
        """Its centre on one screen, or its usual place if it is not there."""
        return _locate(boxes, self.colour, self.size, self.haunt)

    @property
    def travels(self) -> np.ndarray:
        """Whether it moves along y, and along x, by more than a change of pose would seem to."""
        ways = self.haunt[2] - self.haunt[0]
        return ways > np.minimum(self.size[:2], ways.max() / 4)


class Play(NamedTuple):
    """Random play, as the survey noted it. Screens are numbered game after game."""

    blobs: np.ndarray
    screens: np.ndarray  # the screen that each blob was on
    actions: np.ndarray  # the action that led to each screen, or -1 for a game's first
    choices: int  # how many actions there are


def find_player(play: Play, colour: int | None = None) -> tuple[Player | None, float, float]:
    """The blob that obeys best, how well, and its long steps. Given a colour, it need not obey."""
    found = []
    for suspect in _suspects(play) if colour is None else [colour]:
        its = play.blobs[:, COLOUR] == suspect
        blobs, screens = play.blobs[its], play.screens[its]
        for example in _examples(blobs):
            player = Player(int(suspect), example[SIZE], np.tile(example[[Y, X]], (3, 1)))
            for _ in range(2):  # each round knows better what it looks like, and where
                player = _typical(_track(player, blobs, screens)[0])
            track, when = _track(player, blobs, screens)
            places = np.full((len(play.actions), 2), np.nan)
            places[when] = track[:, [Y, X]]
            obeys, steps = obedience(places, play.actions, play.choices)
            alone = _lookalikes(player, blobs) < 1.15 * len(when)  # unlike tiles
            is_lively = track[:, MOVED].mean() >= MIN_MOTION  # unlike a digit of the score
            if colour is not None or (obeys >= MIN_OBEDIENCE and alone and is_lively):
                lengths = np.nan_to_num(np.abs(np.diff(places, axis=0, prepend=np.nan)))
                found.append((obeys * steps, player, obeys, np.quantile(lengths.max(axis=1), 0.9)))
    return max(found, key=lambda each: each[0], default=(0, None, 0.0, 0.0))[1:]


def _suspects(play: Play) -> list[int]:
    """The colours that moved most, of those that are on the screen most of the time."""
    moved = play.blobs[play.blobs[:, MOVED] > 0]
    colours, which = np.unique(moved[:, COLOUR], return_inverse=True)
    weights = np.bincount(which, np.minimum(moved[:, AREA], 100))
    return [
        int(colour)
        for colour in colours[np.argsort(-weights, kind="stable")[:SUSPECTS]]
        if len(np.unique(play.screens[play.blobs[:, COLOUR] == colour]))
        >= MIN_PRESENCE * len(play.actions)
    ]


def obedience(places: np.ndarray, actions: np.ndarray, choices: int) -> tuple[float, int]:
    """How much of a thing's steps the last two actions explain, beyond what its momentum does.

    Returns this partial R², and the number of steps that it rests on. The steps before are in
    the fit because an action may only change a speed.
    """
    steps = np.diff(places, axis=0, prepend=np.nan)
    steps[actions < 0] = np.nan
    lengths = np.abs(steps).max(axis=1)
    if np.count_nonzero(lengths > 0) < 30:
        return 0.0, 0
    stride = np.median(lengths[lengths > 0])
    steps[lengths > LEAP * stride] = np.nan  # it was put somewhere else, or mistaken for another
    lately = (np.abs(steps[2:]) + np.abs(steps[1:-1]) + np.abs(steps[:-2])).sum(axis=1)
    now = np.flatnonzero(lately > 0) + 2  # held still, as before a start, it cannot obey
    one_hot = np.eye(choices)
    momentum = np.column_stack([np.ones(len(now)), steps[now - 1], steps[now - 2]])
    everything = np.column_stack([momentum, one_hot[actions[now]], one_hot[actions[now - 1]]])
    if len(now) < 10 * everything.shape[1]:
        return 0.0, 0
    without, with_actions = (_unexplained(steps[now], by) for by in (momentum, everything))
    return max(0.0, (without - with_actions) / (without + 1e-3 * stride**2)), len(now)


def _unexplained(values: np.ndarray, causes: np.ndarray) -> float:
    """The variance that a linear fit leaves, allowing for what any causes would fit by chance."""
    weights, _, rank, _ = np.linalg.lstsq(causes.T @ causes, causes.T @ values, rcond=1e-10)
    return float(np.square(values - causes @ weights).sum() / (len(values) - rank))


def _examples(blobs: np.ndarray) -> np.ndarray:
    """A few blobs that moved, from small to large."""
    moved = blobs[blobs[:, MOVED] > 0] if blobs[:, MOVED].any() else blobs
    by_area = moved[np.argsort(moved[:, AREA], kind="stable")]
    shares = np.linspace(0.1, 0.9, TRIES if len(moved) else 0)
    return by_area[(shares * len(moved)).astype(int)]


def _lookalikes(player: Player, blobs: np.ndarray) -> int:
    """How many of `blobs`, moved or not, have the player's size and are in its haunt."""
    costs = _unlikeness(blobs, player.size, player.haunt) - (1 - blobs[:, MOVED])
    return int(np.count_nonzero(costs < 0.2))


def _track(player: Player, blobs: np.ndarray, screens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The blob that is most like `player` on each screen, and those screens."""
    order = np.lexsort((_unlikeness(blobs, player.size, player.haunt), screens))
    when, firsts = np.unique(screens[order], return_index=True)
    return blobs[order[firsts]], when


def _typical(track: np.ndarray) -> Player:
    # While it blinks, the track leaps to a digit or an icon. Only its own steps show its haunt.
    steps = np.abs(np.diff(track[:, [Y, X]], axis=0, prepend=np.nan)).max(axis=1)
    if (steps > 0).any():
        track = track[(steps > 0) & (steps <= LEAP * np.quantile(steps[steps > 0], 0.25))]
    haunt = np.quantile(track[:, [Y, X]], (0.02, 0.5, 0.98), axis=0)
    return Player(int(track[0, COLOUR]), np.median(track[:, SIZE], axis=0), haunt)


@machine_code
def _locate(boxes: np.ndarray, colour: int, size: np.ndarray, haunt: np.ndarray) -> np.ndarray:
    blobs = find_blobs(boxes[boxes[:, COLOUR] == colour])
    if not len(blobs):
        return haunt[1].copy()
    return blobs[_unlikeness(blobs, size, haunt).argmin(), Y : X + 1].copy()


@machine_code
def _unlikeness(blobs: np.ndarray, size: np.ndarray, haunt: np.ndarray) -> np.ndarray:
    """Size tells a paddle from a ball of its colour, and place and motion from a digit."""
    costs = np.empty(len(blobs))
    for i, blob in enumerate(blobs):
        cost, astray = 1 - blob[MOVED], 0.0
        for measured, usual in ((blob[HEIGHT], 0), (blob[WIDTH], 1), (blob[AREA], 2)):
            cost += 1 - min(measured, size[usual]) / max(measured, size[usual])
        for axis in range(2):
            astray += max(haunt[0, axis] - blob[Y + axis], blob[Y + axis] - haunt[2, axis], 0)
        costs[i] = cost + 2 * astray / (astray + max(size[0], size[1]))
    return costs
