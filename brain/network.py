"""The network: a stack of frames in, one Q-value per action out. Edit it freely."""

import math

import numpy as np

from brain.backend.tensorflow import keras
from brain.settings import Settings

layers, ops = keras.layers, keras.ops


def build_network(actions: int, settings: Settings) -> keras.Model:
    pixels = x = keras.Input(settings.state_shape, name="pixels")
    if settings.pixel_scale != 1:
        x = layers.Rescaling(settings.pixel_scale)(x)

    body = {"conv": conv_body, "planes": planes_body, "resnet18": resnet18_body}
    x = body[settings.architecture](x, settings)

    last = initializers(settings, gain=0.1)  # Q-values start near zero
    q_values = layers.Dense(actions, **last)(x)
    if settings.dueling:  # Wang et al. 2016, equation 9
        value = layers.Dense(1, **last)(x)
        q_values = value + q_values - ops.mean(q_values, axis=1, keepdims=True)
    return keras.Model(pixels, q_values, name="q_network")


def conv_body(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    """The three convolutions of DQN."""
    first, second, third, units = settings.widths
    style = {"padding": "same", "activation": "relu", **initializers(settings)}
    first_conv = layers.Conv2D(first, 8, strides=4, **style)
    x = first_conv(x)  # 80x80 -> 20x20
    gains = np.repeat(
        [settings.history_gain] * (settings.stack_depth - 1) + [1],
        math.prod(settings.frame_shape[2:]),
    )
    first_conv.kernel.assign(first_conv.kernel * (gains / np.sqrt(np.mean(gains**2)))[:, None])
    x = layers.MaxPooling2D(2, padding="same")(x)  # -> 10x10
    x = layers.Conv2D(second, 4, strides=2, **style)(x)  # -> 5x5
    x = layers.Conv2D(third, 3, strides=1, **style)(x)
    return hidden_layer(x, units, settings)


def planes_body(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    """A small network for inputs that have one pixel per cell of a board."""
    style = {"padding": "same", "activation": "relu", **initializers(settings)}
    x = layers.Conv2D(16, 3, **style)(x)
    x = layers.Conv2D(32, 3, **style)(x)
    return hidden_layer(x, 256, settings)


def resnet18_body(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    """ResNet-18 (He et al. 2016, table 1), untrained."""

    def conv(x: keras.KerasTensor, width: int, size: int, stride: int) -> keras.KerasTensor:
        x = layers.Conv2D(width, size, stride, "same", use_bias=False, **initializers(settings))(x)
        # Acting uses the moving statistics, so they must keep up with the weights.
        return layers.BatchNormalization(momentum=0.9)(x)

    x = layers.MaxPooling2D(3, 2, "same")(ops.relu(conv(x, 64, 7, 2)))
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = 1 if width == x.shape[-1] else 2
        shortcut = x if stride == 1 else conv(x, width, 1, stride)
        x = ops.relu(shortcut + conv(ops.relu(conv(x, width, 3, stride)), width, 3, 1))
    return layers.GlobalAveragePooling2D()(x)


def hidden_layer(x: keras.KerasTensor, units: int, settings: Settings) -> keras.KerasTensor:
    x = layers.Dense(units, **initializers(settings))(layers.Flatten()(x))
    if settings.normalize:
        x = x * ops.rsqrt(ops.mean(ops.square(x), axis=1, keepdims=True) + 1e-6)
    return ops.relu(x)


def initializers(settings: Settings, gain: float = 1.0) -> dict[str, keras.Initializer]:
    """Fresh initializers for one layer. `gain` scales He's only."""
    kernel = {
        "he": keras.initializers.VarianceScaling(2 * gain**2),
        "normal": keras.initializers.RandomNormal(stddev=0.01),
        "truncated_normal": keras.initializers.TruncatedNormal(stddev=0.01),
    }[settings.initial_weights]
    bias = keras.initializers.Constant(settings.initial_bias)
    return {"kernel_initializer": kernel, "bias_initializer": bias}
