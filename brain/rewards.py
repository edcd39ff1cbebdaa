"""Rewards of any size, for a network that learns best from numbers near 1."""

from typing import Any

import numpy as np

from brain.settings import Settings

DECADES = 10.0 ** np.arange(-30, 31)  # a reward from 0.7 to 7 times one of these belongs to it
COMMON_SHARE = 0.02  # of the rewards that are not 0
ENOUGH_REWARDS = 20  # to settle on a unit
MOST_DECADES = 2  # between the unit and the largest rewards: stretching further takes too long
FREAK_COUNT, FREAK_FACTOR = 8, 3


class RewardScale:
    """Counts the rewards by their size, and so knows a unit for them and which are freaks."""

    def __init__(self, settings: Settings, unit: float = 1.0) -> None:
        self._settings, self.unit = settings, unit
        self._counts, self._largest = np.zeros((2, len(DECADES)))

    def count(self, rewards: np.ndarray, has_learned: bool) -> None:
        sizes = np.abs(rewards[rewards != 0])
        if not len(sizes):
            return
        settled = has_learned and self._counts.sum() >= ENOUGH_REWARDS
        decades = np.searchsorted(0.7 * DECADES[1:], sizes, side="right")
        self._counts += np.bincount(decades, minlength=len(DECADES))
        np.maximum.at(self._largest, decades, sizes.astype(float))
        common = np.flatnonzero(self._counts >= COMMON_SHARE * self._counts.sum())
        if self._settings.scale_rewards and len(common):
            # That of the largest common rewards, unless it would drown the smallest.
            suited = float(DECADES[min(common[-1], common[0] + 1)])
            # A new unit changes what the outputs mean, so it comes only when it must. Larger
            # values are reached by stretching, but smaller ones would be lost in the noise.
            self.unit = min(self.unit, suited) if settled else suited
            if len(familiar := np.flatnonzero(self._counts >= FREAK_COUNT)):
                self.unit = max(self.unit, float(DECADES[max(familiar[-1] - MOST_DECADES, 0)]))

    def in_units(self, rewards: np.ndarray) -> np.ndarray:
        """A freak would swamp its batch, so it is cut down until its size has come up again."""
        familiar = self._largest[self._counts >= FREAK_COUNT]
        if self._settings.stretch_values and len(familiar):
            limit = FREAK_FACTOR * familiar[-1]
            rewards = rewards.clip(-limit, limit)
        return rewards / self.unit

    def export_state(self) -> dict[str, Any]:
        return {"unit": self.unit, "counts": self._counts, "largest": self._largest}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.unit, self._counts, self._largest = state["unit"], state["counts"], state["largest"]
