"""The network: a stack of frames in, one Q-value per action out. Edit it freely."""

from brain import architectures
from brain.backend.tensorflow import keras
from brain.initializers import initializers
from brain.settings import Settings

layers, ops = keras.layers, keras.ops


def conv_body(x: keras.KerasTensor, settings: Settings) -> keras.KerasTensor:
    """The three convolutions of DQN, and its dense layer."""
    first, second, third, units = settings.widths
    style = {"padding": "same", "activation": "relu", **initializers(settings)}
    x = layers.Conv2D(first, 8, strides=4, **style)(x)  # 80x80 -> 20x20
    x = layers.MaxPooling2D(2, padding="same")(x)  # -> 10x10
    x = layers.Conv2D(second, 4, strides=2, **style)(x)  # -> 5x5
    x = layers.Conv2D(third, 3, strides=1, **style)(x)
    return hidden_layer(x, units, settings)


def hidden_layer(x: keras.KerasTensor, units: int, settings: Settings) -> keras.KerasTensor:
    x = layers.Dense(units, **initializers(settings))(layers.Flatten()(x))
    if settings.normalize:
        x = x * ops.rsqrt(ops.mean(ops.square(x), axis=1, keepdims=True) + 1e-6)
    return ops.relu(x)


def head(x: keras.KerasTensor, actions: int, settings: Settings) -> keras.KerasTensor:
    small = initializers(settings, gain=0.1)  # Q-values start near zero
    q_values = layers.Dense(actions, **small)(x)
    if settings.dueling:  # Wang et al. 2016, equation 9
        value = layers.Dense(1, **small)(x)
        q_values = value + q_values - ops.mean(q_values, axis=1, keepdims=True)
    return q_values


def build_network(actions: int, settings: Settings) -> keras.Model:
    pixels = x = keras.Input(settings.state_shape, name="pixels")
    if settings.pixel_scale != 1:
        x = layers.Rescaling(settings.pixel_scale)(x)
    if settings.architecture == "conv":
        x = conv_body(x, settings)
    elif settings.architecture == "planes":
        x = hidden_layer(architectures.planes(x, settings), 256, settings)
    elif settings.architecture == "cells":
        x = hidden_layer(architectures.cells(x, settings), settings.widths[3], settings)
    else:
        x = architectures.resnet18(x, settings)
    return keras.Model(pixels, head(x, actions, settings), name="q_network")
