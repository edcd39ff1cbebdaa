"""The bodies of the networks that are not DQN's three convolutions."""

from brain.backend.tensorflow import keras
from brain.initializers import initializers
from brain.settings import Settings

layers, ops = keras.layers, keras.ops


def planes(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    """For inputs that have one pixel per cell of a board."""
    style = {"padding": "same", "activation": "relu", **initializers(settings)}
    return layers.Conv2D(32, 3, **style)(layers.Conv2D(16, 3, **style)(x))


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
