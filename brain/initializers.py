"""The weights that a network starts from."""

import math

import numpy as np

from brain.backend.tensorflow import keras
from brain.settings import Settings


def initializers(settings: Settings, gain: float = 1.0) -> dict[str, keras.Initializer]:
    """Fresh initializers for one layer. `gain` scales He's only."""
    kernel = {
        "he": keras.initializers.VarianceScaling(2 * gain**2),
        "normal": keras.initializers.RandomNormal(stddev=0.01),
        "truncated_normal": keras.initializers.TruncatedNormal(stddev=0.01),
    }[settings.initial_weights]
    bias = keras.initializers.Constant(settings.initial_bias)
    return {"kernel_initializer": kernel, "bias_initializer": bias}


def favour_newest_frame(model: keras.Model, settings: Settings) -> None:
    """Scale the first kernel's weights on the older frames by `history_gain`."""
    if settings.history_gain != 1 and settings.architecture == "conv":
        by_frame = [settings.history_gain] * (settings.stack_depth - 1) + [1]
        gains = np.repeat(by_frame, math.prod(settings.seen_shape[2:]))
        kernel = model.trainable_weights[0]
        kernel.assign(kernel * (gains / np.sqrt(np.mean(gains**2)))[:, None])
