"""The first convolution and its pool, computed once for each distinct piece of the input.

Binary frames repeat themselves: most of a batch is the same few patches of sky or wall. This
computes the very function that the model's own two layers do, from their own weights, and hands
the result to the model's other layers. `q_function.PlainPath` is the one to read first.
"""

from collections.abc import Sequence

import numpy as np

from brain.backend.patches import SIDE, TILE_BITS, find_repeats
from brain.backend.private import readers_of
from brain.backend.tensorflow import keras, tf

# The flattened 8x8x4 kernel's row for each bit of a tile (down) in each corner of a patch (across).
_KERNEL_ROWS = np.arange(256).reshape(2, 4, 2, 16).transpose(1, 3, 0, 2).reshape(64, 4)[TILE_BITS]


class FastPath:
    signature = (
        tf.TensorSpec((None, 64), tf.uint8),
        tf.TensorSpec((4, None), tf.int32),
        tf.TensorSpec((4, None), tf.int32),
        tf.TensorSpec((None, SIDE, SIDE), tf.int32),
    )

    def __init__(self, conv: keras.layers.Conv2D, rest: keras.Model) -> None:
        self._conv, self._rest = conv, rest

    @classmethod
    def of(cls, model: keras.Model) -> "FastPath | None":
        """The fast path for `model`, or None if it does not start as ours does."""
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
            and readers_of(model.inputs[0])
            == readers_of(conv.output)
            == 1  # nothing skips the pool
        )
        return cls(conv, keras.Model(pool.output, model.outputs[0])) if fits else None

    def inputs(self, stacks: np.ndarray) -> tuple[np.ndarray, ...]:
        return tuple(find_repeats(stacks))

    def apply(self, inputs: Sequence[tf.Tensor], training: bool = False) -> tf.Tensor:
        tiles, patches, groups, places = inputs
        width = self._conv.filters
        kernel = _rows(tf.reshape(self._conv.kernel, (256, width)), tf.constant(_KERNEL_ROWS))
        # What each tile would add to a patch from each of its four corners.
        shares = tf.matmul(tf.cast(tiles, tf.float32), tf.reshape(kernel, (64, 4 * width)))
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
