"""Random mazes, and varied starts on any maze.

A maze begins as rows of corridor, joined by shafts as the joints lie in a brick wall. Stretches
of the rows are then walled up, wherever that leaves the maze in one piece. Left mirrors right.
"""

from typing import Any

import numpy as np

from game.chance import below, uniform
from game.compiling import compiled
from game.pacman.maze import CAPSULE, EMPTY, PELLET, WALL
from game.pacman.rules import DX, DY, is_open

LARGEST, MOST_GHOSTS = (29, 27), 4
SAFE_DISTANCE = 4  # from Pac-Man's start to any ghost's


@compiled()
def generate(game: Any, all_cells: np.ndarray, actors: np.ndarray, rng: np.ndarray) -> None:
    size = uniform(rng) ** 3  # small mazes are the commoner, since they teach more per step
    width = 13 + below(rng, 9) + int(size * 9)
    height = 7 + 2 * int(size * 9 + 2 * uniform(rng))
    all_cells.fill(WALL)
    cells = all_cells[:width, :height]

    house = 3 + 2 * below(rng, (height - 5) // 2) if uniform(rng) < 0.6 else -1  # its row
    rows = _lay_corridors(cells, house, rng)
    if house >= 0:
        _build_house(cells, house, rng)
    game["width"], game["height"] = width, height
    game["ghosts"] = min(int(1.5 + width * height / 300 + 1.2 * uniform(rng)), MOST_GHOSTS)
    dead_ends = 0.15 if uniform(rng) < 0.25 else 0.0
    for _ in range(10 + below(rng, width * height // 3)):
        _try_wall(all_cells, cells, rows[below(rng, len(rows))], uniform(rng) < dead_ends, rng)
    for _ in range(below(rng, 4) if uniform(rng) < 0.2 else 0):  # open areas
        x, y = _any_pellet(all_cells, rng)
        _fill(cells, x, y, min(x + 1 + below(rng, 3), width - 2), min(y + 1, height - 2), PELLET)

    for number in range(1, 1 + game["ghosts"]):
        x = (width - 1) // 2 - 1 if number % 2 else width // 2 + 1
        place = (x, house) if house >= 0 else _any_pellet(all_cells, rng)
        actors[number]["home_x"], actors[number]["home_y"] = place
    _place_pacman(game, all_cells, actors, rng)
    for _ in range(below(rng, 5 if size > 0.3 else 3)):
        x, y = _any_pellet(all_cells, rng)
        cells[x, y] = CAPSULE


@compiled()
def wind(game: Any, cells: np.ndarray, actors: np.ndarray, rng: np.ndarray) -> None:
    """A labyrinth with no loop and no ghost, dug depth first. Near food can be a long way off."""
    width, height = 7 + 2 * below(rng, 5), 5 + 2 * below(rng, 4)
    game["width"], game["height"], game["ghosts"] = width, height, 0
    cells.fill(WALL)
    path = [(1 + 2 * below(rng, width // 2), 1 + 2 * below(rng, height // 2))]
    while path:
        x, y = path[-1]
        cells[x, y] = PELLET
        beyond = [(x + 2 * DX[heading], y + 2 * DY[heading]) for heading in range(4)]
        fresh = [
            (i, j) for i, j in beyond if 0 < i < width and 0 < j < height and cells[i, j] == WALL
        ]
        if fresh:
            i, j = fresh[below(rng, len(fresh))]
            cells[(x + i) // 2, (y + j) // 2] = PELLET
            path.append((i, j))
        else:
            path.pop()
    _place_pacman(game, cells, actors, rng)
    if uniform(rng) < 0.7:
        thin_out(cells, rng)


@compiled()
def vary_start(game: Any, cells: np.ndarray, actors: np.ndarray, rng: np.ndarray) -> None:
    """Begin as if late in a game: somewhere else, with whole parts of the maze already eaten."""
    if np.count_nonzero(cells == PELLET) < 2:
        return
    _place_pacman(game, cells, actors, rng)
    spared_x, spared_y = _any_pellet(cells, rng)
    for _ in range(1 + below(rng, 12)):
        x, y, reach = below(rng, game["width"]), below(rng, game["height"]), 3 + below(rng, 8)
        for i in range(max(x - reach, 0), min(x + reach, game["width"])):
            for j in range(max(y - reach, 0), min(y + reach, game["height"])):
                if cells[i, j] != WALL:
                    cells[i, j] = EMPTY
    cells[spared_x, spared_y] = PELLET


@compiled()
def thin_out(cells: np.ndarray, rng: np.ndarray) -> None:
    """Leave a few of the pellets, and no capsule."""
    if np.count_nonzero(cells == PELLET):
        spared = [_any_pellet(cells, rng) for _ in range(1 + below(rng, 12))]
        cells[:] = np.where(cells == WALL, WALL, EMPTY)
        for x, y in spared:
            cells[x, y] = PELLET


@compiled()
def _place_pacman(game: Any, cells: np.ndarray, actors: np.ndarray, rng: np.ndarray) -> None:
    x = y = 0
    for _ in range(50):
        x, y = _any_pellet(cells, rng)
        nearest = SAFE_DISTANCE
        for ghost in actors[1 : 1 + game["ghosts"]]:
            nearest = min(nearest, abs(ghost["home_x"] - x) + abs(ghost["home_y"] - y))
        if nearest == SAFE_DISTANCE:
            break
    actors[0]["home_x"], actors[0]["home_y"], cells[x, y] = x, y, EMPTY


@compiled()
def _any_pellet(cells: np.ndarray, rng: np.ndarray) -> tuple[int, int]:
    while True:
        x, y = below(rng, cells.shape[0]), below(rng, cells.shape[1])
        if cells[x, y] == PELLET:
            return x, y


@compiled()
def _fill(cells: np.ndarray, left: int, top: int, right: int, bottom: int, kind: int) -> None:
    """Fill a box, its edges included, and its mirror image."""
    for x in range(left, right + 1):
        for y in range(top, bottom + 1):
            cells[x, y] = cells[len(cells) - 1 - x, y] = kind


@compiled()
def _lay_corridors(cells: np.ndarray, house: int, rng: np.ndarray) -> list[int]:
    """Returns the rows that are corridors. Two of them pass the house, if there is one."""
    width, height = cells.shape
    tall, staggered, spread = uniform(rng) < height / 30, uniform(rng) < 0.7, 2 + below(rng, 5)
    rows, shafts = [1], np.ones(width, np.int64)
    for stop in (house - 2, house + 2, height - 2):
        while rows[-1] < stop:
            row = rows[-1] + 2 + (below(rng, 3) if tall else 0)
            rows.append(row if row < stop - 1 else stop)
            if staggered or len(rows) == 2:
                for i in range(1, width):
                    shafts[i] = shafts[i - 1] + 2 + below(rng, spread)
            for x in shafts[shafts < (width - 1) // 2 + width % 2]:
                _fill(cells, x, rows[-2], x, rows[-1], PELLET)
    for row in rows:
        _fill(cells, 1, row, width // 2, row, PELLET)
    return rows


@compiled(inline="always")
def _build_house(cells: np.ndarray, y: int, rng: np.ndarray) -> None:
    """A room with one door and a corridor all around it."""
    middle, door = (len(cells) - 1) // 2, y - 1 + 2 * below(rng, 2)
    wider = below(rng, 3)
    left = middle - 1 - (wider if len(cells) > 20 else 0)
    for beside in (y - 1, y + 1):  # no shaft runs right alongside that corridor
        _fill(cells, left - 3, beside, left - 3, beside, WALL if left != 4 else PELLET)
    _fill(cells, left - 2, y - 2, middle, y + 2, PELLET)
    _fill(cells, left - 1, y - 1, middle, y + 1, WALL)
    _fill(cells, left, y, middle, y, EMPTY)
    _fill(cells, middle, door, middle, door, EMPTY)


@compiled(inline="always")
def _try_wall(
    all_cells: np.ndarray, cells: np.ndarray, y: int, dead_end: bool, rng: np.ndarray
) -> None:
    """Wall up a row from one junction to the next, or just one cell to make a dead end."""
    left = right = 2 + below(rng, len(cells) // 2 - 1)
    if not _is_passage(cells, left, y):
        return
    while not dead_end and _is_passage(cells, left - 1, y):
        left -= 1
    while not dead_end and _is_passage(cells, right + 1, y):
        right += 1
    if uniform(rng) > 1 / (right - left + 1) ** 2:  # most walls are thin
        return
    _fill(cells, left, y, right, y, WALL)
    ways_out = min(_exits(cells, left - 1, y), _exits(cells, right + 1, y))
    if (ways_out < 2 and not dead_end) or not _is_connected(all_cells, rng):
        _fill(cells, left, y, right, y, PELLET)


@compiled()
def _is_passage(cells: np.ndarray, x: int, y: int) -> bool:
    level = is_open(cells, x - 1, y) and is_open(cells, x + 1, y)
    return level and cells[x, y] == PELLET and _exits(cells, x, y) == 2


@compiled()
def _exits(cells: np.ndarray, x: int, y: int) -> int:
    count = 0
    for heading in range(4):
        if is_open(cells, x + DX[heading], y + DY[heading]):
            count += 1
    return count


@compiled()
def _is_connected(cells: np.ndarray, rng: np.ndarray) -> bool:
    unvisited, to_visit = cells.copy(), [_any_pellet(cells, rng)]
    while to_visit:
        x, y = to_visit.pop()
        if unvisited[x, y] != WALL:
            unvisited[x, y] = WALL
            for heading in range(4):
                to_visit.append((x + DX[heading], y + DY[heading]))
    return bool((unvisited == WALL).all())
