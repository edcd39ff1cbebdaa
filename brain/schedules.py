"""What changes as a run goes on. All of it is computed from counters, so it resumes by itself."""

import enum

import numpy as np

from brain.settings import Settings


class Purpose(enum.IntEnum):
    EXPLORE = 1
    SAMPLE = 2


def rng_for(seed: int, purpose: Purpose, count: int) -> np.random.Generator:
    """The generator for the count-th time that a run needs chance for this purpose."""
    return np.random.default_rng((seed, purpose, count))


def updates_between(settings: Settings, before: int, now: int) -> int:
    """How many updates fall due as the count of decisions goes from `before` to `now`."""
    earlier, later = (max(0, count - settings.warmup) for count in (before, now))
    return later // settings.update_every - earlier // settings.update_every


def epsilon(settings: Settings, decisions: int) -> float:
    ends = settings.epsilon_start, settings.epsilon_end
    return float(np.interp(decisions, (0, settings.epsilon_decisions), ends))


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
