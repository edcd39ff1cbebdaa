"""Rewards of any size, for a network whose outputs learn best near 1.

Rewards are divided by a *unit* that suits the small, everyday ones. Large values are reached by
stretching the network's output, and a freak reward is kept from swamping its batch (`loss.py`).

    output    0   1   8   16   32    64
    Q-value   0   1   8   22   161   8773     (in units)
"""

from typing import Any

import numpy as np

from brain.backend.tensorflow import keras

LINEAR_UP_TO = 8.0
DECADES = 10.0 ** np.arange(-30, 31)  # a reward from 0.7 to 7 times one of these belongs to it
COMMON_SHARE = 0.02  # of the rewards that are not 0
ENOUGH_REWARDS = 20


def stretched(outputs: Any) -> Any:
    """From a network's outputs to Q-values in units. Their order stays as it is."""
    ops = keras.ops
    beyond = ops.relu(ops.abs(outputs) - LINEAR_UP_TO)
    return ops.clip(outputs, -LINEAR_UP_TO, LINEAR_UP_TO) * ops.exp(beyond / LINEAR_UP_TO)


def slope_at(q_values: Any) -> Any:
    """How fast `stretched` rises where it gives these Q-values."""
    return keras.ops.maximum(1.0, keras.ops.abs(q_values) / LINEAR_UP_TO)


class RewardUnit:
    """The power of ten of the largest common reward, unless that would drown the smallest."""

    def __init__(self, value: float) -> None:
        self.value = value
        self._counts = np.zeros(len(DECADES), np.int64)

    def count(self, rewards: np.ndarray, has_learned: bool) -> None:
        sizes = np.abs(rewards[rewards != 0])
        if not len(sizes):
            return
        settled = has_learned and self._counts.sum() >= ENOUGH_REWARDS
        decades = np.searchsorted(0.7 * DECADES[1:], sizes, side="right")
        self._counts += np.bincount(decades, minlength=len(DECADES))
        common = np.flatnonzero(self._counts >= COMMON_SHARE * self._counts.sum())
        if len(common):
            suited = float(DECADES[min(common[-1], common[0] + 1)])
            # A new unit changes what the outputs mean, so it comes only when it must. Larger
            # rewards are reached by stretching, but smaller ones would be lost in the noise.
            self.value = min(self.value, suited) if settled else suited

    def export_state(self) -> dict[str, Any]:
        return {"value": self.value, "counts": self._counts}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.value, self._counts[:] = state["value"], state["counts"]
