"""The bodies of the networks that are not DQN's three convolutions."""

import numpy as np

from brain.backend.tensorflow import keras
from brain.initializers import initializers
from brain.settings import Settings

layers, ops = keras.layers, keras.ops
SHARPNESS = 10  # of the attention
BANDS = range(-4, 6)  # each cell up to 4 away has a band, and all further ones on a side share one


def planes(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    """For inputs that have one pixel per cell of a board."""
    style = {"padding": "same", "activation": "relu", **initializers(settings)}
    return layers.Conv2D(32, 3, **style)(layers.Conv2D(16, 3, **style)(x))


def cells(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    """For the picture of a whole board, at 4x4 pixels a cell.

    The first convolution reads one cell at a time. The network then learns which cell to attend
    to, and the other two read the board from there, so what it learns in one place holds in all.
    """
    first, second, third, _ = settings.widths
    style = {"activation": "relu", **initializers(settings)}
    # At first it attends to the brightest cells. From nothing, it would never find the player.
    even = keras.initializers.Constant(4 / (16 * x.shape[-1]))
    appeal = layers.Conv2D(1, 4, strides=4, use_bias=False, kernel_initializer=even)(x)
    attention = layers.Softmax(axis=(1, 2))(SHARPNESS * appeal)
    x = layers.Conv2D(first, 4, strides=4, **style)(x)
    # Shifting the board is a product with one matrix for each axis.
    across, down = (_shifter(ops.sum(attention, axis=(other, 3))) for other in (2, 1))
    x = layers.Dot((2, 2))([down, layers.Dot((2, 1))([across, x])])
    x = layers.Conv2D(second, 3, strides=2, padding="same", **style)(x)
    return layers.Conv2D(third, 3, padding="same", **style)(x)


def _shifter(attention: keras.KerasTensor) -> keras.KerasTensor:
    """From attention along one axis, to a matrix that sorts the cells into BANDS around it."""
    places = np.arange(attention.shape[1])
    bands = np.digitize(places - places[:, None], BANDS)  # (attended place, cell)
    gathers = bands[:, None] == np.arange(len(BANDS) + 1)[:, None]
    kernel = gathers / np.sqrt(np.maximum(gathers.sum(axis=2, keepdims=True), 1))
    start = keras.initializers.Constant(kernel.reshape(len(places), -1).tolist())
    dense = layers.Dense(kernel[0].size, use_bias=False, kernel_initializer=start, trainable=False)
    return layers.Reshape(kernel.shape[1:])(dense(attention))


def resnet18(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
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
