"""The fast path computes what the Keras model does, for any stack of binary 80x80 frames."""

import numpy as np
import pytest

from brain import Settings
from brain.backend.fast_path import FastPath
from brain.backend.tensorflow import keras, tf
from brain.backend.tiles import cut, repeat_enough
from brain.network import build_network
from brain.q_function import QFunction


def model_for(channels, side=80, filters=3):
    keras.utils.set_random_seed(0)
    pixels = keras.Input((side, side, channels))
    style = {"padding": "same", "activation": "tanh", "bias_initializer": "random_normal"}
    x = keras.layers.MaxPooling2D(2)(keras.layers.Conv2D(filters, 8, strides=4, **style)(pixels))
    return keras.Model(pixels, keras.layers.Dense(2)(keras.layers.Flatten()(x)))


def bits_of(depth, planes):
    """Three stacks: blocks that repeat, specks, and noise right up to the edges."""
    rng = np.random.default_rng(0)
    blocks = (rng.random((depth, 8, 8, planes)) < 0.1).repeat(10, axis=1).repeat(10, axis=2)
    return np.array([blocks, rng.random(blocks.shape) < 0.01, rng.random(blocks.shape) < 0.5])


def packed(bits):
    return np.packbits(bits.reshape(*bits.shape[:2], -1), axis=2)


@pytest.mark.parametrize(
    ("depth", "planes", "filters"),
    [(4, 1, 16), (1, 1, 3), (3, 1, 32), (2, 2, 3), (4, 3, 3), (1, 4, 20), (4, 4, 16)],
)
def test_values_and_gradients_are_the_models(depth, planes, filters):
    model, bits = model_for(depth * planes, filters=filters), bits_of(depth, planes)
    path = FastPath.of(model, (80, 80, planes))
    inputs = [tf.constant(array) for array in path.inputs(packed(bits))]
    assert all(map(tf.TensorSpec.is_compatible_with, path.signature, inputs, strict=True))
    pixels = np.concatenate(list(bits.swapaxes(0, 1)), axis=-1).astype(np.float32)

    results = []
    for run in (lambda: path.apply(inputs), lambda: model(pixels)):
        with tf.GradientTape() as tape:
            q_values = run()
            loss = tf.reduce_sum(q_values**2)
        results.append([q_values, *tape.gradient(loss, model.trainable_weights)])
    for fast, plain in zip(*results, strict=True):
        np.testing.assert_allclose(fast, plain, atol=1e-4 * np.abs(plain).max())
    np.testing.assert_allclose(path(packed(bits)), results[1][0], atol=1e-4)


def test_a_stack_that_comes_again_adds_next_to_no_work():
    stacks = packed(bits_of(3, 4))[:1]
    assert len(cut(np.concatenate([stacks, stacks])).words) < 1.1 * len(cut(stacks).words)


@pytest.mark.parametrize(("depth", "planes"), [(4, 1), (2, 1), (3, 4)])
def test_noise_is_left_to_the_plain_path(depth, planes):
    blocks, _, noise = packed(bits_of(depth, planes))
    assert repeat_enough(blocks[None])
    assert not repeat_enough(noise[None])


def test_other_frames_have_no_fast_path():
    assert FastPath.of(model_for(5), (80, 80, 5)) is None
    assert FastPath.of(model_for(4, side=84), (84, 84)) is None


def test_batches_of_all_sizes_reach_tensorflow_in_only_a_few(monkeypatch):
    function, sizes = QFunction(build_network(2, Settings()), Settings()), set()
    stacks = packed(np.random.default_rng(0).random((64, 4, 80, 80)) < 0.002)
    expected, call = function(stacks), FastPath.__call__
    monkeypatch.setattr(FastPath, "__call__", lambda *a: sizes.add(len(a[1])) or call(*a))
    for count in range(17, 65):
        np.testing.assert_allclose(function(stacks[:count]), expected[:count], atol=1e-5)
    assert sizes == {20, 24, 28, 32, 40, 48, 56, 64}
