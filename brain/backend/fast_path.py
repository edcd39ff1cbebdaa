"""The first convolution and its pool, computed once for each distinct piece of the input.

Binary frames repeat themselves: most of a batch is the same few patches of sky or wall. This
computes the very function that the model's own two layers do, from their own weights, and hands
the result to the model's other layers. `q_function.PlainPath` is the one to read first.
"""

import math
from collections.abc import Sequence

import numpy as np

from brain.backend.patches import MAX_PLANES, SIDE, find_repeats, word_bits
from brain.backend.private import readers_of
from brain.backend.tensorflow import keras, tf


class FastPath:
    def __init__(self, conv: keras.layers.Conv2D, rest: keras.Model, planes: int) -> None:
        self._conv, self._rest = conv, rest
        channels = conv.kernel.shape[2]
        # The flattened kernel's row for each word of a tile, each bit and each corner of a patch.
        rows = np.arange(64 * channels).reshape(2, 4, 2, -1).transpose(1, 3, 0, 2).reshape(-1, 4)
        self._kernel_rows = rows[word_bits(channels // planes, planes)]
        words, bits, _ = self._kernel_rows.shape
        self.signature = (
            tf.TensorSpec((words, None, bits), tf.uint8),
            tf.TensorSpec((words, None), tf.int32),
            tf.TensorSpec((4, None), tf.int32),
            tf.TensorSpec((4, None), tf.int32),
            tf.TensorSpec((None, SIDE, SIDE), tf.int32),
        )

    @classmethod
    def of(cls, model: keras.Model, frame_shape: Sequence[int] = (80, 80)) -> "FastPath | None":
        """The fast path for binary frames, or None if they or `model` do not start as ours do."""
        planes = math.prod(frame_shape[2:])
        if tuple(frame_shape[:2]) != (80, 80) or planes > MAX_PLANES:
            return None
        layers = [layer for layer in model.layers if type(layer) is not keras.layers.InputLayer]
        if not getattr(model, "inputs", None) or len(layers) < 3:
            return None
        conv, pool = layers[:2]
        fits = (
            type(conv) is keras.layers.Conv2D
            and _has(conv, kernel_size=(8, 8), strides=(4, 4), padding="same", use_bias=True)
            and _has(conv, groups=1, data_format="channels_last", activity_regularizer=None)
            and _has(conv, compute_dtype="float32")
            and type(pool) is keras.layers.MaxPooling2D
            and _has(pool, pool_size=(2, 2), strides=(2, 2), data_format="channels_last")
            and conv.input is model.inputs[0]
            and pool.input is conv.output
            and readers_of(model.inputs[0]) == 1  # nothing skips the pool
            and readers_of(conv.output) == 1
        )
        return cls(conv, keras.Model(pool.output, model.outputs[0]), planes) if fits else None

    def inputs(self, stacks: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(find_repeats(stacks))

    def apply(self, inputs: Sequence[tf.Tensor], training: bool = False) -> tf.Tensor:
        words, tiles, patches, groups, places = inputs
        width = self._conv.filters
        kernel = _rows(tf.reshape(self._conv.kernel, (-1, width)), tf.constant(self._kernel_rows))
        # What each word, and then each tile, would add to a patch from each of its four corners.
        bits = tf.cast(words, tf.float32)
        if tiles.shape[0] == 1:  # a tile is one word, and a plain product beats a batched one
            shares = tf.squeeze(bits, 0) @ tf.reshape(kernel, (-1, 4 * width))
        else:
            shares = bits @ tf.reshape(kernel, (*kernel.shape[:2], 4 * width))
            shares = tf.reduce_sum(_rows(tf.reshape(shares, (-1, 4 * width)), tiles), axis=0)
        sums = tf.reduce_sum(_rows(tf.reshape(shares, (-1, width)), patches), axis=0)
        convolved = self._conv.activation(tf.nn.bias_add(sums, self._conv.bias))
        pooled = tf.reduce_max(_rows(convolved, groups), axis=0)
        return self._rest(_rows(pooled, places), training=training)


def _has(layer: keras.Layer, **values: object) -> bool:
    return all(getattr(layer, name) == value for name, value in values.items())


def _rows(table: tf.Tensor, numbers: tf.Tensor) -> tf.Tensor:
    """`tf.gather`, with a dense gradient in place of its sparse one."""

    @tf.custom_gradient
    def gather(table: tf.Tensor) -> tuple[tf.Tensor, object]:
        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            summed = tf.math.unsorted_segment_sum(upstream, numbers, tf.shape(table)[0])
            return tf.ensure_shape(summed, table.shape)

        return tf.gather(table, numbers), gradient

    return gather(table)
