"""Rewards of mixed sizes: the catch rate, exploration included, in 16 games of examples/catch.py.

python -m benchmarks.rewards [SEED ...]
"""

import sys
import tempfile

import numpy as np

from brain import BrainDQN
from examples.catch import Catch

DECISIONS, LATE = 32_000, 8000
# The reward for each game, from its catch (0 or 1), its ball's column, and how many came late.
CASES = {
    "1 for a catch": lambda catch, column, late: catch,
    "The same, on a truncated step": lambda catch, column, late: catch,
    "One catch pays 1,000": lambda catch, column, late: catch * np.where(late == 1, 1000, 1),
    "100 for a catch, 0.01 for any other step": lambda catch, *_: np.where(catch, 100, 0.01),
    "From 8,000 on, a catch pays 100": lambda catch, column, late: catch * np.where(late, 100, 1),
    "One column pays 100": lambda catch, column, late: catch * np.where(column == 0, 100, 1),
}


def catch_rate(case, seed):
    games, catches, late_before = [Catch(100 * seed + n) for n in range(16)], [], 0
    with (
        tempfile.TemporaryDirectory() as folder,
        BrainDQN(3, directory=folder, games=16, seed=seed, config={"update_every": 16}) as brain,
    ):
        brain.setInitState([game.frame_step([1, 0, 0])[0] for game in games])
        while brain.timeStep < DECISIONS:
            actions, columns = brain.getAction(), np.array([game.ball_x for game in games])
            steps = [game.frame_step(action) for game, action in zip(games, actions, strict=True)]
            frames, caught, ended = map(np.array, zip(*steps, strict=True))
            catches += list(caught[ended])
            late = late_before + np.cumsum(caught) if brain.timeStep >= LATE else np.zeros(16)
            late_before = late[-1]
            endings = (False, ended) if "truncated" in case else (ended, False)
            brain.setPerception(frames, actions, CASES[case](caught, columns, late), *endings)
    return np.mean(catches[-400:])


if __name__ == "__main__":
    seeds = list(map(int, sys.argv[1:])) or [1, 2, 3]
    for case in CASES:
        rates = ", ".join(f"{catch_rate(case, seed):.0%}" for seed in seeds)
        print(f"| {case} | {rates} |", flush=True)
