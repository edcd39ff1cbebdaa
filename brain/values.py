"""From a network's outputs to Q-values, which may have to be thousands of times larger.

Up to 8 the two are the same. Beyond that the output is stretched, always by the same share.

    output    0   1   8   16   32    64
    Q-value   0   1   8   22   161   8773     (in the unit of rewards.py)
"""

from typing import Any

from brain.backend.tensorflow import keras

LINEAR_UP_TO = 8.0
ops = keras.ops


def stretched(outputs: Any) -> Any:
    beyond = ops.relu(ops.abs(outputs) - LINEAR_UP_TO)
    return ops.clip(outputs, -LINEAR_UP_TO, LINEAR_UP_TO) * ops.exp(beyond / LINEAR_UP_TO)


def slope_at(q_values: Any) -> Any:
    """How fast `stretched` rises where it gives these Q-values."""
    return ops.maximum(1.0, ops.abs(q_values) / LINEAR_UP_TO)
