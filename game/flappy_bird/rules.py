"""The rules of Flappy Bird and the shapes of its things, compiled by Numba."""

from typing import Any, NamedTuple

import numpy as np

from game.chance import below
from game.compiling import compiled

WIDTH, HEIGHT, GROUND = 288, 512, 404
BIRD_X, BIRD_WIDTH, BIRD_HEIGHT, START_Y = 57, 34, 24, 244
PIPE_WIDTH, MOUTH, PIPE_SPEED = 52, 24, 4
GAP = 100
MAX_FALL = 10

GAME = np.dtype(
    [
        ("y", "i4"),
        ("speed", "i4"),
        ("pipes", "i4"),  # how many of the next two arrays' places are in use, leftmost first
        ("pipe_x", "i4", 3),
        ("gap_top", "i4", 3),
        ("pipes_made", "i8"),
        ("score", "i8"),
        ("frame", "i8"),
        ("dead", "?"),
    ]
)

# A shape is a union of boxes: left, top, right, bottom, the last two just outside it.
# The bird is an ellipse, from wide and flat to narrow and tall.
BIRD = np.array(
    [
        (inset_x, inset_y, BIRD_WIDTH - inset_x, BIRD_HEIGHT - inset_y)
        for inset_x, inset_y in ((0, 8), (1, 6), (3, 4), (5, 3), (6, 2), (9, 1), (12, 0))
    ]
)


class Rules(NamedTuple):
    flap: int
    gap_tops: np.ndarray
    first_gaps: np.ndarray  # used in place of chance, for as long as they last
    alive_reward: float
    point_reward: float
    death_reward: float


@compiled(inline="always")
def pipe_boxes(left: int, gap_top: int) -> tuple[tuple[Any, ...], ...]:
    """The upper pipe's body and mouth, then the lower pipe's mouth and body."""
    x, top = np.int64(left), np.int64(gap_top)  # Numba wants all four boxes of one type
    return (
        (x + 2, 0, x + PIPE_WIDTH - 2, top - MOUTH),
        (x, top - MOUTH, x + PIPE_WIDTH, top),
        (x, top + GAP, x + PIPE_WIDTH, top + GAP + MOUTH),
        (x + 2, top + GAP + MOUTH, x + PIPE_WIDTH - 2, GROUND),
    )


@compiled()
def reset(games: np.ndarray, rngs: np.ndarray, which: np.ndarray, rules: Rules) -> None:
    for i in which:
        game = games[i]
        game["y"], game["dead"] = START_Y, False
        game["speed"] = game["pipes"] = game["pipes_made"] = game["score"] = game["frame"] = 0
        game["pipe_x"][2] = game["gap_top"][2] = 0
        for x in (WIDTH, WIDTH + WIDTH // 2):
            _add_pipe(game, rngs[i], x, rules)


@compiled(boundscheck=True)  # a restored state may come from a stranger
def step(
    games: np.ndarray, rngs: np.ndarray, actions: np.ndarray, rules: Rules, outcomes: np.ndarray
) -> None:
    for i in range(len(games)):
        game, outcome = games[i], outcomes[i]
        if not game["dead"]:
            outcome["reward"] += _frame(game, rngs[i], actions[i] == 1, rules)
        outcome["terminal"], outcome["score"] = game["dead"], game["score"]


@compiled(inline="always")
def _frame(game: Any, rng: np.ndarray, flap: bool, rules: Rules) -> float:
    reward, xs, tops = rules.alive_reward, game["pipe_x"], game["gap_top"]
    game["frame"] += 1
    for pipe in range(game["pipes"]):
        if 0 <= (BIRD_X + BIRD_WIDTH // 2) - (xs[pipe] + PIPE_WIDTH // 2) < PIPE_SPEED:
            game["score"] += 1
            reward = rules.point_reward

    game["speed"] = rules.flap if flap else min(game["speed"] + 1, MAX_FALL)
    game["y"] = max(game["y"] + game["speed"], 0)

    for pipe in range(game["pipes"]):
        xs[pipe] -= PIPE_SPEED
    if 0 < xs[0] < 5:
        _add_pipe(game, rng, WIDTH + 10, rules)
    if xs[0] < -PIPE_WIDTH:
        xs[0], xs[1], xs[2] = xs[1], xs[2], 0
        tops[0], tops[1], tops[2] = tops[1], tops[2], 0
        game["pipes"] -= 1

    game["dead"] = game["y"] >= GROUND - BIRD_HEIGHT or _touches_pipe(game)
    return rules.death_reward if game["dead"] else reward


@compiled(boundscheck=True)
def _add_pipe(game: Any, rng: np.ndarray, x: int, rules: Rules) -> None:
    if game["pipes_made"] < len(rules.first_gaps):
        top = rules.first_gaps[game["pipes_made"]]
    else:
        top = rules.gap_tops[below(rng, len(rules.gap_tops))]
    game["pipe_x"][game["pipes"]], game["gap_top"][game["pipes"]] = x, top
    game["pipes"] += 1
    game["pipes_made"] += 1


@compiled(inline="always")
def _touches_pipe(game: Any) -> bool:
    # In the bird's own coordinates. Only the leftmost pipe can be near it.
    for left, top, right, bottom in pipe_boxes(game["pipe_x"][0] - BIRD_X, game["gap_top"][0]):
        top, bottom = top - game["y"], bottom - game["y"]
        for box in BIRD:
            if box[0] < right and left < box[2] and box[1] < bottom and top < box[3]:
                return True
    return False
