"""The eyes, once they are set up: a fixed function from a screen to a frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from brain.backend.compiling import machine_code
from brain.errors import UserError
from brain.eyes import casting, palette, view
from brain.eyes.colours import COLOURS, numbered
from brain.eyes.player import Player
from brain.eyes.screens import MAX_SIDE, Screens
from brain.eyes.shapes import find_boxes
from brain.settings import MAX_PLANES


@dataclass(frozen=True, eq=False)
class Eyes:
    planes: int
    backdrop: np.ndarray  # the usual colour of each pixel
    specks: np.ndarray  # where the backdrop has small things, such as pellets, and not scenery
    least: int  # cells that a small thing is enlarged to
    inks: np.ndarray  # see palette.py
    rulers: tuple[np.ndarray, np.ndarray]  # see view.py
    player: Player | None
    remarks: tuple[str, ...]
    roles: np.ndarray | None  # without them, `inks` has every colour's, and that is all

    def __call__(self, screens: Screens) -> np.ndarray:
        """The packed bits of (n, 80, 80, planes)."""
        check_same_size(screens, self.backdrop)
        return _packed(np.array([self._frame(screen) for screen in screens]), self.planes)

    def cells(self, screen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where each row, and each column, of one screen lies in its frame: see `cells_along`."""
        return self._view(self._read(screen)[0])[1:]

    def recast(self, screen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its colours once the new ones have taken their roles, its boxes, and the key so far."""
        colours, key = numbered(screen), np.zeros(casting.ROLES, np.int64)
        boxes = find_boxes(colours, self.backdrop, self._plain_backdrop)
        if self.roles is not None and casting.take_roles(
            colours, boxes, self.inks, self.roles, key
        ):
            boxes = find_boxes(colours, self.backdrop, self._plain_backdrop)
        return colours, boxes, key

    def _read(self, screen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Its boxes, their inks, and the key to those."""
        colours, boxes, key = self.recast(screen)
        if self.roles is None:
            return boxes, self.inks, key
        inks = np.array(palette.PALETTES[self.planes])
        return boxes, casting.lend_inks(colours, boxes, self.inks, self.roles, inks, key), key

    def _view(self, boxes: np.ndarray) -> tuple[tuple[float, float], np.ndarray, np.ndarray]:
        y, x = self.player.locate(boxes) if self.player else (0.0, 0.0)
        rows = view.cells_along(self.rulers[0], self.backdrop.shape[0], y)
        return (y, x), rows, view.cells_along(self.rulers[1], self.backdrop.shape[1], x)

    def _frame(self, screen: np.ndarray) -> np.ndarray:
        boxes, inks, key = self._read(screen)
        centre, rows, columns = self._view(boxes)
        rim = palette.PALETTES[self.planes][-1]
        frame = view.paint(boxes, rows, columns, inks, rim)
        if self.roles is not None:
            view.outline(frame, self.roles[:, palette.OUTLINED])
        under = (0, palette.GAP, rim if self.planes > 1 else palette.GAP | 1)
        view.enlarge(frame, boxes, rows, columns, inks, self.least, under, self.roles is not None)
        for edge, place, ruler, length in zip(
            (frame.T, frame), centre, self.rulers, screen.shape, strict=False
        ):
            if len(ruler) > length + 1:
                view.draw_gauge(edge, place / length, self.planes)
        view.draw_key(frame, key, self.planes)
        return frame

    @cached_property
    def _plain_backdrop(self) -> np.ndarray:
        """With one colour for each ink, even a photograph makes only a few boxes."""
        kinds = np.where(self.inks[0] == palette.STRANGER, -1 - np.arange(COLOURS), self.inks[0])
        if self.player:
            kinds[self.player.colour] = palette.INKS
        by_count = np.argsort(-np.bincount(self.backdrop.ravel(), minlength=COLOURS), kind="stable")
        kinds_there, firsts = np.unique(kinds[by_count], return_index=True)
        plain = by_count[firsts][np.searchsorted(kinds_there, kinds)].astype(np.uint16)
        # Specks are drawn as if they had moved.
        return np.where(self.specks, self.backdrop | COLOURS, plain[self.backdrop])

    def choices(self) -> list[str]:
        """One line for each choice that was made."""
        return list(self.remarks)

    def export_state(self) -> dict[str, np.ndarray]:
        state = {
            "planes": np.array(self.planes),
            "shape": np.array(self.backdrop.shape),
            "backdrop": _as_runs(self.backdrop),
            "specks": _as_runs(self.specks),
            "least": np.array(self.least),
            "inks": _as_runs(self.inks),
            "y_ruler": self.rulers[0],
            "x_ruler": self.rulers[1],
            "remarks": np.array(self.remarks),
        }
        if self.roles is not None:
            state["roles"] = self.roles
        if self.player:
            state |= {f"player_{k}": np.array(v) for k, v in self.player._asdict().items()}
        return state

    @classmethod
    def from_state(cls, state: Mapping[str, np.ndarray]) -> Self:
        """Compiled code checks no index, so every value is checked here."""
        planes = int(_checked(state, "planes", "iu", 1, MAX_PLANES, ()))
        height, width = map(int, _checked(state, "shape", "iu", 1, MAX_SIDE, (2,)))
        backdrop = _from_runs(state, "backdrop", (height, width), COLOURS - 1).astype(np.uint16)
        specks = _from_runs(state, "specks", (height, width), 1).astype(bool)
        least = int(_checked(state, "least", "iu", 1, view.SIDE, ()))
        inks = _from_runs(state, "inks", (2, COLOURS), palette.INKS - 1).astype(np.uint8)
        rulers = _ruler(state, "y_ruler", height), _ruler(state, "x_ruler", width)
        player = None
        if "player_colour" in state:
            player = Player(
                int(_checked(state, "player_colour", "iu", 0, COLOURS - 1, ())),
                _checked(state, "player_size", "f", 1, MAX_SIDE**2, (3,)).astype(float),
                _checked(state, "player_haunt", "f", 0, MAX_SIDE, (3, 2)).astype(float),
            )
        roles = None
        if "roles" in state:
            roles = _checked(state, "roles", "f", 0, MAX_SIDE**2, (casting.ROLES, 5)).astype(float)
            if roles[:, palette.LOOK].max() >= COLOURS:
                raise _damaged("roles")
        remarks = tuple(str(line) for line in np.ravel(state.get("remarks", ())))
        if not all(line.isprintable() for line in remarks):
            raise _damaged("remarks")
        return cls(planes, backdrop, specks, least, inks, rulers, player, remarks, roles)


def check_same_size(screens: Screens, backdrop: np.ndarray) -> None:
    if screens[0].shape != (*backdrop.shape, 3):
        now, then = ("x".join(map(str, a.shape[1::-1])) for a in (screens[0], backdrop))
        raise UserError(
            f"The eyes were set up on screens of {then}, but one of {now} arrived. "
            "A game's screen must keep its size."
        )


@machine_code
def _packed(frames: np.ndarray, planes: int) -> np.ndarray:
    """`np.packbits` of each ink's low bits, the lowest first, without spreading them out."""
    inks = frames.reshape(-1, 8)
    packed = np.empty((len(inks), planes), np.uint8)
    for i in range(len(inks)):
        bits = 0
        for j in range(8):
            ink = inks[i, j]
            lowest_first = (ink & 1) << 3 | (ink & 2) << 1 | (ink & 4) >> 1 | (ink & 8) >> 3
            bits = bits << planes | lowest_first >> 4 - planes
        for j in range(planes):
            packed[i, j] = bits >> 8 * (planes - 1 - j) & 255
    return packed.reshape(len(frames), -1)


def _as_runs(table: np.ndarray) -> np.ndarray:
    """(2, runs): each run's value and its length."""
    values = table.ravel()
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    return np.array([values[starts], np.diff(starts, append=len(values))], np.int32)


def _from_runs(
    state: Mapping[str, np.ndarray], name: str, shape: tuple[int, int], highest: int
) -> np.ndarray:
    runs = _checked(state, name, "i", 0, MAX_SIDE**2)
    if runs.shape[:-1] != (2,) or runs[1].sum() != shape[0] * shape[1] or runs[0].max() > highest:
        raise _damaged(name)
    return np.repeat(runs[0], runs[1]).reshape(shape)


def _ruler(state: Mapping[str, np.ndarray], name: str, length: int) -> np.ndarray:
    ruler = _checked(state, name, "f", 0, view.SIDE).astype(float)
    if ruler.shape not in ((length + 1,), (2 * length + 1,)) or (np.diff(ruler) < 0).any():
        raise _damaged(name)
    return ruler


def _checked(
    state: Mapping[str, np.ndarray],
    name: str,
    kinds: str,
    low: int,
    high: int,
    shape: tuple[int, ...] | None = None,
) -> np.ndarray:
    values = np.asarray(state.get(name))
    fits = values.dtype.kind in kinds and shape in (None, values.shape)
    if not (fits and ((values >= low) & (values <= high)).all()):
        raise _damaged(name)
    return values


def _damaged(name: str) -> UserError:
    return UserError(f"The saved eyes are damaged: their {name} is missing or out of range.")
