"""A generator for each game, one number in size, so that a game's state includes its luck."""

import numpy as np

from game.compiling import compiled


def generators(count: int, seed: int | None) -> np.ndarray:
    """Row i is game i's generator. It does not depend on how many games there are."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64).reshape(count, 1)


@compiled()
def uniform(rng: np.ndarray) -> float:
    """A number from 0 up to 1, by SplitMix64 (Steele, Lea and Flood 2014)."""
    rng[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = (rng[0] ^ rng[0] >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return ((bits ^ bits >> np.uint64(31)) >> np.uint64(11)) / 2.0**53


@compiled()
def below(rng: np.ndarray, limit: int) -> int:
    return int(uniform(rng) * limit)
