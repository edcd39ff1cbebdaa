"""Seeds of their own for each use of chance, so that no game that is judged was practised."""

import enum

import numpy as np


class Use(enum.IntEnum):
    TRAINING = 1
    REWINDING = 2
    CHOOSING_BEST = 3
    REPORTING = 4
    SHOWING = 5


def seed_for(use: Use, seed: int) -> int:
    return int(np.random.SeedSequence(seed, spawn_key=(use,)).generate_state(1, np.uint64)[0])
