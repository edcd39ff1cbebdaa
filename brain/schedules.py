"""What changes as a run goes on. All of it is computed from counters, so it resumes by itself."""

import enum

import numpy as np

from brain.settings import Settings

NOT_RANDOM = -1
LOWEST_GAMMA = 0.95  # that frequent rewards lead to: danger needs some foresight too


class Purpose(enum.IntEnum):
    EXPLORE = 1
    SAMPLE = 2
    REDRAW = 3


def rng_for(seed: int, purpose: Purpose, *counts: int) -> np.random.Generator:
    """The generator for this purpose at this point of a run."""
    return np.random.default_rng((seed, purpose, *counts))


def random_actions(
    seed: int,
    decisions: int,
    epsilon: float,
    shape: tuple[int, int],
    legal: np.ndarray | None = None,
    longest_hold: int = 1,
) -> np.ndarray:
    """For each game, with chance `epsilon`, a random one of its legal actions, and else NOT_RANDOM.

    `shape` is the number of games and of actions. A random action may be held for a while: each
    length, 1, 4, 16 and so on, gets an equal share (after Dabney et al. 2021).
    """
    (games, actions), lengths = shape, [4**n for n in range(6) if 4**n <= longest_hold]
    chosen, share = np.full(games, NOT_RANDOM), epsilon / len(lengths)
    for number, length in enumerate(lengths):
        began = decisions - decisions % (games * length)  # so the same is drawn until it ends
        rng = rng_for(seed, Purpose.EXPLORE, began, number)
        longer = len(lengths) - 1 - number  # holds, which will take over from this one
        takes_over = rng.random(games) < share / (1 - share * longer)
        chosen = np.where(takes_over, rng.integers(actions, size=games), chosen)
    if legal is None:
        return chosen
    others = np.where(legal, rng_for(seed, Purpose.REDRAW, decisions).random(shape), -1).argmax(1)
    return np.where((chosen == NOT_RANDOM) | legal[np.arange(games), chosen], chosen, others)


def updates_between(settings: Settings, before: int, now: int) -> int:
    """How many updates fall due as the count of decisions goes from `before` to `now`."""
    earlier, later = (max(0, count - settings.warmup) for count in (before, now))
    return later // settings.update_every - earlier // settings.update_every


def epsilon(settings: Settings, decisions: int) -> float:
    ends = settings.epsilon_start, settings.epsilon_end
    return float(np.interp(decisions, (0, settings.epsilon_decisions), ends))


def horizon(settings: Settings, rewarded_share: float) -> tuple[float, int]:
    """Gamma and n_steps. A short horizon is learned sooner, but must reach the next rewards."""
    ahead = settings.rewards_ahead
    gamma = max(1 - rewarded_share / ahead, LOWEST_GAMMA) if ahead else 1
    if gamma >= settings.gamma:
        return settings.gamma, settings.n_steps
    shortened = (1 - settings.gamma) / (1 - gamma)
    return gamma, max(1, round(settings.n_steps * shortened**0.5))


def learning_rate(settings: Settings, updates: int) -> float:
    ramp = min(1.0, (updates + 1) / max(settings.ramp_updates, 1))
    decay = 1 + updates / settings.decay_updates if settings.decay_updates else 1
    return settings.learning_rate * ramp / decay


def average_rate(settings: Settings, updates: int) -> float:
    """Quick at first, so that the random first weights are soon forgotten."""
    return min(1.0, max(settings.average_rate, 5 / updates))


def importance_exponent(settings: Settings, updates: int) -> float:
    ends = settings.importance_exponent, 1
    return float(np.interp(updates, (0, settings.importance_updates), ends))
