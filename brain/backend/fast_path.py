"""The first convolution and its pool, computed from the lit bits of packed frames.

Binary frames repeat themselves: most of a batch is the same few tiles of sky or wall. This
computes the very function that the model's own two layers do, from their own weights, and hands
the result to the model's other layers. `q_function.PlainPath` is the one to read first.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from brain.backend import patches, tiles
from brain.backend.graphs import Graph, compiled
from brain.backend.private import readers_of
from brain.backend.tensorflow import keras, tf
from brain.backend.vectors import WIDTH

RISING = ("linear", "relu", "leaky_relu", "elu", "tanh", "sigmoid")  # may come after the pool


class FastPath:
    def __init__(
        self, conv: keras.layers.Conv2D, rest: keras.Model, planes: int, scale: float
    ) -> None:
        self._scale = scale
        self._conv, self._rest, channels = conv, rest, conv.kernel.shape[2]
        places = tiles.bit_places(channels // planes, planes)[:, :, None]
        places = places + np.array([[0, 0, 0], [0, 4, 0], [4, 0, 0], [4, 4, 0]])  # the corners
        self._rows = places @ np.array([8 * channels, channels, 1])
        self._pooled = tf.TensorSpec((None, tiles.SIDE, tiles.SIDE, conv.filters))
        words = tf.TensorSpec((None,), tf.int64)
        self.signature = words, words, tf.TensorSpec((None, None, None), tf.uint32)

    @classmethod
    def of(cls, model: keras.Model, frame_shape: Sequence[int] = (80, 80)) -> FastPath | None:
        """The fast path for binary frames, or None if they or `model` do not start as ours do."""
        planes = math.prod(frame_shape[2:])
        if tuple(frame_shape[:2]) != (80, 80) or planes > tiles.MAX_PLANES:
            return None
        layers = [layer for layer in model.layers if type(layer) is not keras.layers.InputLayer]
        if not getattr(model, "inputs", None) or len(layers) < 3:
            return None
        pixels, scale = model.inputs[0], 1.0
        if type(layers[0]) is keras.layers.Rescaling and _is_gain(layers[0]):
            pixels, scale, layers = layers[0].output, layers[0].scale, layers[1:]
        conv, pool = layers[:2]
        fits = (
            type(conv) is keras.layers.Conv2D
            and _has(conv, kernel_size=(8, 8), strides=(4, 4), padding="same", use_bias=True)
            and _has(conv, groups=1, data_format="channels_last", activity_regularizer=None)
            and _has(conv, compute_dtype="float32")
            and conv.activation in map(keras.activations.get, RISING)
            and type(pool) is keras.layers.MaxPooling2D
            and _has(pool, pool_size=(2, 2), strides=(2, 2), data_format="channels_last")
            and conv.input is pixels
            and pool.input is conv.output
            and readers_of(model.inputs[0]) == readers_of(pixels) == 1  # nothing skips the pool
            and readers_of(conv.output) == 1
        )
        return (
            cls(conv, keras.Model(pool.output, model.outputs[0]), planes, scale) if fits else None
        )

    def inputs(self, stacks: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(tiles.cut(stacks))

    def __call__(self, stacks: np.ndarray) -> tf.Tensor:
        """For acting, which needs no gradient."""
        pooled, _ = self._forward(self._conv.kernel.value.numpy(), *self.inputs(stacks))
        return self._compiled_rest(pooled)[0]

    def apply(self, inputs: Sequence[tf.Tensor], training: bool = False) -> tf.Tensor:
        @tf.custom_gradient
        def convolve_and_pool(kernel: tf.Tensor) -> tuple[tf.Tensor, object]:
            pooled, winners = tf.numpy_function(self._forward, [kernel, *inputs], [tf.float32] * 2)

            def gradient(of_pooled: tf.Tensor) -> tf.Tensor:
                found = tf.numpy_function(self._backward, [of_pooled, winners, *inputs], tf.float32)
                return tf.reshape(found, kernel.shape)

            return tf.ensure_shape(pooled, self._pooled.shape), gradient

        return self._finish(convolve_and_pool(tf.identity(self._conv.kernel.value)), training)

    def _finish(self, pooled: tf.Tensor, training: bool = False) -> tf.Tensor:
        pooled = pooled if self._scale == 1 else self._scale * pooled
        activated = self._conv.activation(tf.nn.bias_add(pooled, self._conv.bias))
        return self._rest(activated, training=training)

    @cached_property
    def _compiled_rest(self) -> Graph:
        return compiled(self._finish, [self._pooled])

    def _forward(self, kernel: np.ndarray, *cut: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        found = [patches.forward(block, self._rows, *cut) for block in _blocks(kernel)]
        pooled, winners = zip(*found, strict=True)
        return self._joined(pooled), self._joined(winners)

    def _backward(self, of_pooled: np.ndarray, winners: np.ndarray, *cut: np.ndarray) -> np.ndarray:
        backward: Any = partial(patches.backward, self._rows, *cut)
        pairs = zip(_blocks(winners), _blocks(of_pooled), strict=True)
        return self._joined([backward(*pair) for pair in pairs])

    def _joined(self, blocks: Sequence[np.ndarray]) -> np.ndarray:
        whole = np.concatenate(blocks, axis=-1) if len(blocks) > 1 else blocks[0]
        return whole[..., : self._conv.filters]


def _blocks(array: np.ndarray) -> list[np.ndarray]:
    """Split the last axis, that of the filters, into blocks of 16, with zeros to fill the last."""
    if missing := -array.shape[-1] % WIDTH:
        array = np.concatenate([array, np.zeros((*array.shape[:-1], missing), np.float32)], axis=-1)
    starts = range(0, array.shape[-1], WIDTH)
    return [np.ascontiguousarray(array[..., start : start + WIDTH]) for start in starts]


def _is_gain(layer: keras.layers.Rescaling) -> bool:
    """A positive factor on the pixels is the same factor on the pool's output."""
    return isinstance(layer.scale, int | float) and layer.scale > 0 and not np.any(layer.offset)


def _has(layer: keras.Layer, **values: object) -> bool:
    return all(getattr(layer, name) == value for name, value in values.items())
