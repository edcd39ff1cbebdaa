"""The survey: watch some random play, and set up the eyes from what was seen."""

from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np

from brain.backend.compiling import machine_code
from brain.eyes import palette, view
from brain.eyes.colours import COLOURS, from_hex, numbered, to_hex
from brain.eyes.eyes import Eyes, check_same_size
from brain.eyes.player import Play, Player, find_player
from brain.eyes.screens import Screens
from brain.eyes.shapes import (
    AREA,
    BOTTOM,
    COLOUR,
    HEIGHT,
    LEFT,
    MOVED,
    RIGHT,
    TOP,
    WIDTH,
    find_blobs,
    find_boxes,
)
from brain.settings import EyeSettings

MAX_GAMES = 32  # more would only make each game's share of the play too short
MAX_NOTED = 8192  # screens whose blobs are noted
MAX_BOXES = 100_000  # a screen with more in motion is noise, and has no blobs to speak of
MAX_BLOBS, MAX_OF_A_COLOUR = 96, 6  # that are noted of one screen
PATIENCE = 10  # surveys' lengths, for a title screen to pass
DART = 0.06  # of the screen in one step. Such jerks of the view would hide how a ball flies
HUGE = 0.1  # of the screen. What is larger is a floor or a wall, and no player
SPECK = 0.04  # of the screen's longer side


class Survey:
    def __init__(self, settings: EyeSettings, actions: int, first_screens: Screens) -> None:
        self._settings, self._actions = settings, actions
        self._games = min(len(first_screens), MAX_GAMES)
        self._waited = 0  # decisions that were left out
        self._begin(first_screens)

    def _begin(self, screens: Screens) -> None:
        self._backdrop = numbered(screens[0]).copy()
        self._votes = np.zeros(self._backdrop.shape, np.uint8)
        self._census = palette.Census(*np.zeros((5, COLOURS), np.int64))
        self._busy = [np.zeros(length, bool) for length in self._backdrop.shape]
        self._blobs: list[np.ndarray] = []  # of each screen
        self._played: list[int] = []  # the action that led to each screen, or -1
        self._decisions = 0
        self._note(screens, np.full(self._games, -1))

    @property
    def done(self) -> bool:
        return self._decisions >= self._settings.survey

    def add(self, screens: Screens, actions: np.ndarray, ended: np.ndarray) -> None:
        """Note the screens that followed `actions`. Where a game `ended`, a new one shows."""
        check_same_size(screens, self._backdrop)
        # While all games look the same whatever is played, as on a title screen, it waits.
        may_wait = not self._decisions and self._waited < PATIENCE * self._settings.survey
        if may_wait and self._games > 1 and all(np.array_equal(screens[0], s) for s in screens[1:]):
            self._waited += self._games
            return
        if self._waited and not self._decisions:
            self._begin(screens)
        else:
            self._note(screens, np.where(ended, -1, actions))
        self._decisions += self._games

    def add_shown(self, shown: Iterable[Screens]) -> None:
        """A teacher gets further than random play, and meets things that need inks too."""
        so_far = None
        for screens in shown:
            check_same_size(screens, self._backdrop)
            so_far = so_far or self.eyes()
            self._count(so_far.recast(screens[0])[0])  # a new level's colours have theirs

    def _note(self, screens: Screens, actions: np.ndarray) -> None:
        noting = len(self._played) < MAX_NOTED
        for game in range(self._games):
            screen = numbered(screens[game])
            _vote(screen.ravel(), self._backdrop.ravel(), self._votes.ravel())
            blobs = self._count(screen)
            if noting:
                self._blobs.append(_foremost(blobs))
                self._played.append(int(actions[game]))

    def _count(self, screen: np.ndarray) -> np.ndarray:
        """Add it to the census. Returns its blobs, of the colours that have ever moved."""
        census, boxes = self._census, find_boxes(screen, self._backdrop, screen)
        _count(boxes, census.pixels, census.moved, census.runs, *self._busy)
        census.screens[boxes[:, COLOUR]] += 1
        boxes = boxes[census.moved[boxes[:, COLOUR]] > 0]
        blobs = find_blobs(boxes if len(boxes) <= MAX_BOXES else boxes[:0])
        # Smoothing draws hairlines along all edges. They are no things.
        thickness = blobs[:, AREA] / np.maximum(blobs[:, HEIGHT], blobs[:, WIDTH])
        blobs = blobs[thickness > 1.5 * (palette.thinnest(screen.shape) - 1)]
        census.solid[blobs[blobs[:, MOVED] > 0, COLOUR].astype(int)] += 1
        return blobs

    def eyes(self) -> Eyes:
        """The best eyes that can be made from the play so far."""
        given, shape = self._settings, self._backdrop.shape
        about_player, player = self._choose_player()
        first = [player.colour] if player else []
        first = first if given.colours == "auto" else list(map(from_hex, given.colours))
        backdrop, specks = self._backdrop.copy(), self._find_specks()
        inks, roles, things, scenery = palette.mix(
            self._census, shape, given, first, backdrop[specks]
        )
        specks &= np.isin(backdrop, things)
        rulers, about_view = self._choose_view(player)
        colour, area = roles[0, [palette.LOOK, palette.PIXELS]]
        remarks = (
            f"Background: {to_hex(colour)}, which is {area / np.prod(shape):.0%} of the screen.",
            f"Colours: things in {_listed(things)}, and scenery in {_listed(scenery)}.",
            about_player,
            about_view,
        )
        least = given.least_size
        return Eyes(given.planes, backdrop, specks, least, inks, rulers, player, remarks, roles)

    def _find_specks(self) -> np.ndarray:
        """Pellets stand still and may have the walls' colour. But they are small, and many."""
        specks = np.zeros(self._backdrop.shape, bool)
        for colour in palette.foremost(self._census.solid)[: palette.INKS]:
            its = (self._backdrop == colour).view(np.uint8)
            _, parts, sizes, _ = cv2.connectedComponentsWithStats(its)
            sides = sizes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]]
            small = (sides.min(axis=1) > 1) & (sides.max(axis=1) <= SPECK * max(its.shape))
            if small.sum() > view.CROWD:
                specks |= small[parts]
        return specks

    def _choose_player(self) -> tuple[str, Player | None]:
        given = self._settings.follow
        if given == "none":
            return "Follow: nothing, as set.", None
        colour = None if given == "auto" else from_hex(given)
        player, obeys, stride = find_player(self._play(), colour)
        if player is None:
            why = (
                "no one thing clearly obeys the actions" if colour is None else f"no {given} moved"
            )
            return f"Follow: nothing, since {why}.", None
        thing = f"the {to_hex(player.colour)} thing"
        shares = stride / np.array(self._backdrop.shape)[player.travels]
        if colour is None and len(shares) == 1 and shares[0] > DART:
            why = f"{thing} darts along one line, {shares[0]:.0%} of it in a step"
            return f"Follow: nothing, since {why}.", None
        height, width, _ = player.size
        what = f"{thing} of {width:.0f}x{height:.0f} pixels"
        return f"Follow: {what}. The actions explain {obeys:.0%} of its moves.", player

    def _play(self) -> Play:
        given, commonest = self._settings.background, self._census.pixels.argmax()
        background = commonest if given == "auto" else from_hex(given)
        order = np.arange(len(self._played)).reshape(-1, self._games).T.ravel()
        blobs = np.concatenate([self._blobs[screen] for screen in order]).astype(float)
        screens = np.repeat(np.arange(len(order)), [len(self._blobs[screen]) for screen in order])
        speck = min(4, self._backdrop.size / view.SIDE**2)  # smoothed edges are full of them
        things = (blobs[:, COLOUR] != background) & (blobs[:, AREA] >= speck)
        things &= blobs[:, AREA] <= HUGE * self._backdrop.size
        return Play(blobs[things], screens[things], np.array(self._played)[order], self._actions)

    def _choose_view(self, player: Player | None) -> tuple[tuple[np.ndarray, np.ndarray], str]:
        given, shape = self._settings.zoom, self._backdrop.shape
        if player:
            zoom = view.zoom_for(player, shape) if given == "auto" else given
            down, across = (view.ruler_around(player, axis, shape, zoom) for axis in (0, 1))
            ways = np.array(["up and down", "left and right"])[player.travels]
            where = f"at the player, and it moves {' and '.join(ways) or 'nowhere'}"
        else:
            zoom = view.STILL_ZOOM if given == "auto" else given
            down, across = (view.still_ruler(busy, zoom) for busy in self._busy)
            where = "where anything has moved"
        size = f"{shape[1]}x{shape[0]}"
        return (down, across), f"View: all of {size}, with a zoom of {zoom:.1f} {where}."

    def export_state(self) -> dict[str, Any]:
        return {
            "decisions": self._decisions,
            "waited": self._waited,
            "backdrop": self._backdrop.copy(),
            "votes": self._votes.copy(),
            "census": np.array(self._census),
            "busy_rows": self._busy[0].copy(),
            "busy_columns": self._busy[1].copy(),
            "blobs": np.concatenate(self._blobs),
            "blob_counts": np.array([len(blobs) for blobs in self._blobs]),
            "played": np.array(self._played),
            "games": self._games,
            "actions": self._actions,
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        self._decisions, self._games = int(state["decisions"]), int(state["games"])
        self._waited = int(state["waited"])
        self._backdrop, self._votes = np.array(state["backdrop"]), np.array(state["votes"])
        self._census = palette.Census(*np.array(state["census"]))
        self._busy = [np.array(state["busy_rows"]), np.array(state["busy_columns"])]
        self._blobs = np.split(np.array(state["blobs"]), np.cumsum(state["blob_counts"])[:-1])
        self._played = state["played"].tolist()


@machine_code
def _vote(screen: np.ndarray, backdrop: np.ndarray, votes: np.ndarray) -> None:
    """Boyer and Moore's majority vote finds each pixel's usual colour, and keeps no screens."""
    for i in range(len(screen)):  # with no branch, it compiles to vector instructions
        seen, leader, lead = screen[i], backdrop[i], votes[i]
        backdrop[i] = usual = leader if lead else seen
        more, fewer = np.uint8(lead + (lead < 255)), np.uint8(lead - 1)
        votes[i] = more if seen == usual else fewer


@machine_code
def _count(
    boxes: np.ndarray,
    pixels: np.ndarray,
    moved: np.ndarray,
    runs: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> None:
    for box in boxes:
        area = np.int64(box[BOTTOM] - box[TOP]) * (box[RIGHT] - box[LEFT])
        pixels[box[COLOUR]] += area
        runs[box[COLOUR]] += box[BOTTOM] - box[TOP]
        if box[MOVED]:
            moved[box[COLOUR]] += area
            rows[box[TOP] : box[BOTTOM]] = True
            columns[box[LEFT] : box[RIGHT]] = True


def _foremost(blobs: np.ndarray) -> np.ndarray:
    """A few blobs of each colour: those that moved, and the largest."""
    blobs = blobs[np.lexsort((-blobs[:, AREA], -blobs[:, MOVED], blobs[:, COLOUR]))]
    places = np.arange(len(blobs)) - np.searchsorted(blobs[:, COLOUR], blobs[:, COLOUR])
    order = np.lexsort((-blobs[:, AREA] / (1 + places), places >= MAX_OF_A_COLOUR))
    kept = min(MAX_BLOBS, np.count_nonzero(places < MAX_OF_A_COLOUR))
    return blobs[order[:kept]].astype(np.float32)


def _listed(colours: list[int]) -> str:
    return ", ".join(map(to_hex, colours)) or "none"
