"""The brain's camera: 10x10 cells around Pac-Man, in which things differ by shape alone.

A cell is 8x8 pixels, and its shape stays in the middle 4x4. Each pooled output of the first
convolution then sees exactly one cell, which makes all the difference to how fast it learns.
"""

import numpy as np

from game.compiling import compiled
from game.pacman.maze import CAPSULE, PELLET, WALL
from game.pacman.rules import ENDING_STEPS
from game.preprocessing import FRAME

VIEW, CELL, CENTRE = 10, 8, 4
NEAR = 3  # food this many cells out of view, or fewer, marks the rim's inner line as well

_ART = """
empty wall  dot   caps  pac   scared left  right up    down  ghost
....  ####  ....  .##.  .###  .##.   #..#  #..#  ####  #..#  #..#
....  ####  .##.  ####  ##..  #..#   #...  ...#  ....  ....  ....
....  ####  .##.  ####  ##..  #..#   #...  ...#  ....  ....  ....
....  ####  ....  .##.  .###  .##.   #..#  #..#  #..#  ####  #..#
"""
_ROWS = [[list(shape) for shape in line.split()] for line in _ART.strip().splitlines()[1:]]
SHAPES = np.where(np.array(_ROWS) == "#", 255, 0).transpose(1, 2, 0).astype(np.uint8, order="C")
DOT, PACMAN, SCARED, GHOST = 2, 4, 5, 6  # the first four shapes are numbered as cells are
_MOUTHS = [SHAPES[PACMAN][::-1], SHAPES[PACMAN], SHAPES[PACMAN].T[:, ::-1], SHAPES[PACMAN].T]
FACING, SHAPES = len(SHAPES), np.array([*SHAPES, *_MOUTHS, SHAPES[PACMAN]])  # by his heading
HARMLESS, RECOVERING, HUNTING = range(3)  # a recovering ghost is drawn as a hunter with a dot
LEGEND = {
    "Pac-Man": SHAPES[PACMAN],
    "wall": SHAPES[WALL],
    "pellet": SHAPES[PELLET],
    "capsule": SHAPES[CAPSULE],
    "ghost, going left": SHAPES[GHOST],
    "ghost, going up": SHAPES[GHOST + 2],
    "scared ghost": SHAPES[SCARED],
}


@compiled(nogil=True)
def frames(games: np.ndarray, cells: np.ndarray, actors: np.ndarray, facing: bool) -> np.ndarray:
    pixels = np.zeros((len(games), FRAME, FRAME), np.uint8)
    for i, game in enumerate(games):
        frame, maze = pixels[i], cells[i, : game["width"], : game["height"]]
        left, top = actors[i, 0]["x"] - CENTRE, actors[i, 0]["y"] - CENTRE
        for x in range(VIEW):
            for y in range(VIEW):
                inside = 0 <= left + x < maze.shape[0] and 0 <= top + y < maze.shape[1]
                _add(frame, x, y, maze[left + x, top + y] if inside else WALL)
        _add(frame, CENTRE, CENTRE, FACING + actors[i, 0]["heading"] if facing else PACMAN)
        _draw_ghosts(frame, actors[i, 1 : 1 + game["ghosts"]], left, top)
        for x in range(maze.shape[0]):
            for y in range(maze.shape[1]):
                if maze[x, y] in (PELLET, CAPSULE):
                    _mark_rim(frame, x - left, y - top)
    return pixels


@compiled(nogil=True)
def planes(games: np.ndarray, cells: np.ndarray, actors: np.ndarray) -> np.ndarray:
    """In place of the camera: wall, pellet, capsule, Pac-Man, ghost and scared ghost, by cell."""
    bits = np.zeros((*cells.shape, 6), np.bool_)
    for plane, kind in enumerate((WALL, PELLET, CAPSULE)):
        bits[..., plane] = cells == kind
    for i, game in enumerate(games):
        for number, actor in enumerate(actors[i, : 1 + game["ghosts"]]):
            bits[i, actor["x"], actor["y"], 4 + (actor["scared"] > 0) if number else 3] = True
    return bits


@compiled(inline="always")
def _draw_ghosts(frame: np.ndarray, ghosts: np.ndarray, left: int, top: int) -> None:
    """A ghost hides food and any safer ghost. Equals on one cell show all their headings."""
    for danger in (HARMLESS, RECOVERING, HUNTING):
        for wiping in (True, False):
            for ghost in ghosts:
                x, y = ghost["x"] - left, ghost["y"] - top
                if _danger(ghost["scared"]) != danger or not (0 <= x < VIEW and 0 <= y < VIEW):
                    continue
                if wiping:
                    frame[CELL * x + 2 : CELL * x + 6, CELL * y + 2 : CELL * y + 6] = 0
                    continue
                _add(frame, x, y, SCARED if danger == HARMLESS else GHOST + ghost["heading"])
                if danger == RECOVERING:
                    _add(frame, x, y, DOT)


@compiled(inline="always")
def _danger(scared_steps: int) -> int:
    if scared_steps == 0:
        return HUNTING
    return RECOVERING if scared_steps <= ENDING_STEPS else HARMLESS


@compiled(inline="always")
def _add(frame: np.ndarray, x: int, y: int, shape: int) -> None:
    if shape:
        left, top = CELL * x + 2, CELL * y + 2
        for i in range(4):
            for j in range(4):  # an unsigned index is faster: it cannot count from the end
                frame[np.uint64(left + i), np.uint64(top + j)] |= SHAPES[shape, i, j]


@compiled(inline="always")
def _mark_rim(frame: np.ndarray, x: int, y: int) -> None:
    """Mark food that is out of view on the rim, beside the nearest cell that is in view."""
    near_x, near_y = min(max(x, 0), VIEW - 1), min(max(y, 0), VIEW - 1)
    if x == near_x and y == near_y:
        return
    for line in range(2 if abs(x - near_x) + abs(y - near_y) <= NEAR else 1):
        for along in range(2, 6):
            if x != near_x:
                frame[line if x < 0 else FRAME - 1 - line, CELL * near_y + along] = 255
            if y != near_y:
                frame[CELL * near_x + along, line if y < 0 else FRAME - 1 - line] = 255
