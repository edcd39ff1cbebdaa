"""The colour picture of the whole maze, shrunk, for many games at once.

Nothing in `scenery.picture` reaches over the edge of its cell. So each kind of cell is drawn and
shrunk once, as a tile, and a small picture is only a mosaic of those.
"""

import functools
import itertools

import cv2
import numpy as np

from game.compiling import compiled
from game.pacman import scenery
from game.pacman.maze import CAPSULE, EMPTY, PELLET, WALL
from game.pacman.rules import ACTOR

AROUND = np.array([place for place in itertools.product(range(3), repeat=2) if place != (1, 1)])
FIRST_WALL = max(EMPTY, WALL, PELLET, CAPSULE) + 1  # a wall's tile depends on the walls around it


def shrunk(picture: np.ndarray, side: int) -> np.ndarray:
    """To `side` pixels a cell."""
    share = side / scenery.CELL
    return cv2.resize(picture, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)


def pictures(games: np.ndarray, cells: np.ndarray, actors: np.ndarray, side: int) -> np.ndarray:
    """`shrunk(scenery.picture(...), side)` of each game, for an even `side`."""
    sizes = np.column_stack([games["width"], games["height"]])
    corners = (cells.shape[1:] - sizes) * side // 2
    mosaics = _lay(_still_tiles(side), cells, sizes, corners)
    looks = actors[["x", "y", "heading", "scared"]].tolist()
    for i, (ghosts, (left, top)) in enumerate(zip(games["ghosts"], corners.tolist(), strict=True)):
        guests: dict[tuple[int, int], tuple] = {}
        for number, (x, y, *look) in enumerate(looks[i][: 1 + ghosts]):
            guests[x, y] = (*guests.get((x, y), ()), (number, *look))
        for (x, y), those in guests.items():
            across, down = left + x * side, top + y * side
            mosaics[i, across : across + side, down : down + side] = _tile(
                cells[i, x, y], those, side
            )
    return mosaics


@functools.lru_cache(20_000)
def _tile(kind: int, guests: tuple[tuple[int, int, int], ...], side: int) -> np.ndarray:
    """A cell with those actors on it, each given by its number, heading and fright."""
    actors = np.zeros(guests[-1][0] + 1, ACTOR)
    actors["x"] = actors["last_x"] = -2  # the others are out of the picture
    for number, heading, scared in guests:
        actors[number] = (0, 0, 0, 0, 0, 0, heading, scared)
    return shrunk(scenery.picture(np.full((1, 1), kind), actors, 1.0, (1, 1)), side)


@functools.cache
def _still_tiles(side: int) -> np.ndarray:
    mazes = np.full((FIRST_WALL + 2 ** len(AROUND), 3, 3), EMPTY)
    mazes[:, 1, 1], mazes[:FIRST_WALL, 1, 1] = WALL, range(FIRST_WALL)
    for bit, (x, y) in enumerate(AROUND):
        mazes[FIRST_WALL:, x, y] = np.where(np.arange(2 ** len(AROUND)) >> bit & 1, WALL, EMPTY)
    drawn = [shrunk(scenery.picture(maze, np.zeros(0, ACTOR), 1.0, (3, 3)), side) for maze in mazes]
    return np.array(drawn)[:, side : 2 * side, side : 2 * side].copy()


@compiled(nogil=True)
def _lay(
    tiles: np.ndarray, cells: np.ndarray, sizes: np.ndarray, corners: np.ndarray
) -> np.ndarray:
    side = tiles.shape[1]
    strips = tiles.reshape(len(tiles), side, -1)
    mosaics = np.empty((len(cells), cells.shape[1] * side, cells.shape[2] * side * 3), np.uint8)
    for i in range(len(cells)):
        (width, height), (left, top) = sizes[i], corners[i]
        if left or top:
            mosaics[i].reshape(-1, 3)[:] = tiles[EMPTY, 0, 0]
        for x in range(width):
            for y in range(height):
                number = int(cells[i, x, y])
                if number == WALL:
                    number = FIRST_WALL
                    for bit in range(len(AROUND)):
                        near_x, near_y = x + AROUND[bit, 0] - 1, y + AROUND[bit, 1] - 1
                        if 0 <= near_x < width and 0 <= near_y < height:
                            number += (cells[i, near_x, near_y] == WALL) << bit
                for line in range(side):
                    strip = mosaics[i, left + x * side + line, 3 * (top + y * side) :]
                    for k in range(3 * side):
                        strip[k] = strips[number, line, k]
    return mosaics.reshape(len(cells), cells.shape[1] * side, -1, 3)
