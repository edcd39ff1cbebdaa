"""The rules of Pac-Man, compiled by Numba."""

from typing import Any, NamedTuple

import numpy as np

from game.chance import below, uniform
from game.compiling import compiled
from game.pacman.maze import CAPSULE, EMPTY, PELLET, WALL

DX, DY = np.array([-1, 1, 0, 0]), np.array([0, 0, -1, 1])  # left, right, up, down
NO_HEADING = 4
OPPOSITE = np.array([1, 0, 3, 2])
SCARED_STEPS, ENDING_STEPS = 40, 6
PELLET_SCORE, CAPSULE_SCORE, GHOST_SCORE = 2, 3, 6
CHASE_CHANCE = 0.8

GAME = np.dtype(
    [(name, "i4") for name in ("width", "height", "ghosts", "food", "score", "steps_left")]
    + [("won", "?"), ("lost", "?")]
)
# A game's first actor is Pac-Man, and its ghosts follow.
ACTOR = np.dtype(
    [(name, "i2") for name in ("x", "y", "last_x", "last_y", "home_x", "home_y")]
    + [("heading", "i1"), ("scared", "i1")]
)


class Rewards(NamedTuple):
    pellet: float
    capsule: float
    ghost: float
    win: float
    death: float
    wall: float
    idle: float


@compiled()
def is_open(cells: np.ndarray, x: int, y: int) -> bool:
    return 0 <= x < cells.shape[0] and 0 <= y < cells.shape[1] and cells[x, y] != WALL


@compiled()
def begin(game: Any, cells: np.ndarray, actors: np.ndarray) -> None:
    """Start a game whose maze and homes are in place."""
    game["food"], game["steps_left"] = 0, 500
    for cell in cells.flat:
        if cell in (PELLET, CAPSULE):
            game["food"] += 1
        if cell != WALL:
            game["steps_left"] += 10
    game["score"], game["won"], game["lost"] = 0, False, False
    for actor in actors:
        _go_home(actor)


@compiled(nogil=True)
def step(
    state: tuple[np.ndarray, ...],
    actions: np.ndarray,
    chased: int,
    rewards: Rewards,
    reverse_reward: float,
    outcomes: np.ndarray,
) -> None:
    """The ghosts chase in the first `chased` games."""
    games, cells, actors, rngs = state
    for i in range(len(games)):
        game, outcome = games[i], outcomes[i]
        if game["steps_left"] and not (game["won"] or game["lost"]):
            present, chase = actors[i, : 1 + game["ghosts"]], i < chased
            if present[0]["heading"] == OPPOSITE[actions[i]]:
                outcome["reward"] += reverse_reward
            outcome["reward"] += _step(game, cells[i], present, rngs[i], actions[i], chase, rewards)
        outcome["terminal"] = game["won"] or game["lost"]
        outcome["truncated"] = game["steps_left"] == 0 and not outcome["terminal"]
        outcome["score"], outcome["won"] = game["score"], game["won"]


@compiled()
def _step(
    game: Any,
    cells: np.ndarray,
    actors: np.ndarray,
    rng: np.ndarray,
    action: int,
    chase: bool,
    rewards: Rewards,
) -> float:
    pacman, ghosts, score_before = actors[0], actors[1:], game["score"]
    game["steps_left"] -= 1
    for actor in actors:
        actor["last_x"], actor["last_y"] = actor["x"], actor["y"]

    if is_open(cells, pacman["x"] + DX[action], pacman["y"] + DY[action]):
        _move(pacman, action)
        reward = _eat(game, cells, actors, rewards)
    else:
        reward = rewards.wall
    reward += rewards.ghost * _meet(game, actors)

    game["won"] = game["food"] == 0 and not game["lost"]
    if not (game["won"] or game["lost"]):
        for ghost in ghosts:
            if ghost["scared"] == 0 or ghost["scared"] % 2 == 1:  # half speed when scared
                _move_ghost(ghost, pacman, cells, rng, chase)
        reward += rewards.ghost * _meet(game, actors)
        for ghost in ghosts:
            ghost["scared"] = max(ghost["scared"] - 1, 0)

    if game["lost"]:
        return reward + rewards.death
    if game["won"]:
        return reward + rewards.win
    return reward + rewards.idle if game["score"] == score_before else reward


@compiled(inline="always")
def _eat(game: Any, cells: np.ndarray, actors: np.ndarray, rewards: Rewards) -> float:
    x, y = actors[0]["x"], actors[0]["y"]
    food, cells[x, y] = cells[x, y], EMPTY
    if food == EMPTY:
        return 0.0
    game["food"] -= 1
    if food == PELLET:
        game["score"] += PELLET_SCORE
        return rewards.pellet
    game["score"] += CAPSULE_SCORE
    for ghost in actors[1:]:
        ghost["scared"] = SCARED_STEPS
    return rewards.capsule


@compiled()
def _meet(game: Any, actors: np.ndarray) -> int:
    """Settle the meetings on Pac-Man's cell, and count the ghosts that he ate."""
    eaten = 0
    for ghost in actors[1:]:
        if ghost["x"] == actors[0]["x"] and ghost["y"] == actors[0]["y"]:
            if ghost["scared"]:
                eaten += 1
                _go_home(ghost)
            else:
                game["lost"] = True
    game["score"] += GHOST_SCORE * eaten
    return eaten


@compiled(inline="always")
def _move_ghost(ghost: Any, pacman: Any, cells: np.ndarray, rng: np.ndarray, chase: bool) -> None:
    hunts = chase and uniform(rng) < CHASE_CHANCE
    choice, best, ties = NO_HEADING, -1_000_000, 0
    for heading in range(4):
        x, y = ghost["x"] + DX[heading], ghost["y"] + DY[heading]
        if not is_open(cells, x, y):
            continue
        distance = abs(x - pacman["x"]) + abs(y - pacman["y"]) if hunts else 0
        appeal = distance if ghost["scared"] else -distance
        if OPPOSITE[heading] == ghost["heading"]:
            appeal = -1000  # it turns back only when there is no other way
        if appeal > best:
            best, ties = appeal, 0
        if appeal == best:
            ties += 1
            if below(rng, ties) == 0:  # leaves each of the equals an equal chance
                choice = heading
    if choice != NO_HEADING:
        _move(ghost, choice)


@compiled(inline="always")
def _move(actor: Any, heading: int) -> None:
    actor["x"] += DX[heading]
    actor["y"] += DY[heading]
    actor["heading"] = heading


@compiled(inline="always")
def _go_home(actor: Any) -> None:
    actor["x"] = actor["last_x"] = actor["home_x"]
    actor["y"] = actor["last_y"] = actor["home_y"]
    actor["heading"], actor["scared"] = NO_HEADING, 0
