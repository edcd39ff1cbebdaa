"""A saved network carries its own structure."""

import dataclasses
import json
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import FLAPPY, TINY, TINY_BRAIN, command, numbered_frame, play, report, whole_state

from brain import BrainDQN, Settings, UserError
from brain.backend.tensorflow import keras
from brain.checkpoint import structure
from brain.checkpoint.run_folder import RunFolder
from brain.network import build_network

layers, ops = keras.layers, keras.ops


def edit_the_pool(patch):
    """As exercise 5 does."""
    edited = vars(layers) | {"MaxPooling2D": layers.AveragePooling2D}
    patch.setattr("brain.network.layers", SimpleNamespace(**edited))


def layer_names(folder):
    return [step.get("layer") for step in RunFolder(folder).network().metadata.structure]


def test_the_shipped_bird_flies_whatever_network_py_says(monkeypatch, capsys):
    edit_the_pool(monkeypatch)
    assert report(capsys, FLAPPY, "--pretrained", "--games=5", "--max-pipes=10")["deaths"] == 0


def test_a_new_run_takes_an_edit_and_an_old_one_keeps_its_own(monkeypatch, capsys):
    FLAPPY.run("--dir=straight", *TINY, "--steps=160")
    FLAPPY.run("--dir=old", *TINY, "--steps=80")
    with monkeypatch.context() as patch:
        edit_the_pool(patch)
        FLAPPY.run("--dir=edited", *TINY, "--steps=80")
        assert "own network" not in capsys.readouterr().err
        FLAPPY.run("--dir=old", "--steps=160")
    FLAPPY.run("--dir=edited", "--steps=160")  # after the edit was undone
    assert capsys.readouterr().err.count("keeps its own network") == 2
    np.testing.assert_equal(whole_state("old"), whole_state("straight"))
    assert "AveragePooling2D" in layer_names("edited")


def varied(actions):
    pixels = keras.Input((80, 80, 4))
    x = layers.Conv2D(3, 8, 4, kernel_regularizer="l2", kernel_constraint="non_neg")(pixels)
    x = layers.LeakyReLU(0.3)(layers.BatchNormalization()(x))
    x = layers.Concatenate()([layers.GlobalMaxPooling2D()(x), ops.max(x, axis=(1, 2)) / 2])
    return keras.Model(pixels, 1 - layers.Dense(actions, activation="tanh")(layers.Dropout(0.2)(x)))


@pytest.mark.parametrize(
    "make",
    [
        varied,
        lambda actions: build_network(actions, Settings(pixel_scale=3)),
        lambda actions: build_network(
            actions, Settings(architecture="planes", frame_shape=(5, 4, 6))
        ),
    ],
)
def test_a_model_built_from_its_structure_is_the_same_model(make):
    model = make(3)
    steps, shape = json.loads(json.dumps(structure.describe(model))), model.inputs[0].shape[1:]
    again = structure.build(steps, shape)
    again.set_weights(model.get_weights())
    pixels = np.random.default_rng(0).random((2, *shape), np.float32)
    np.testing.assert_array_equal(again(pixels), model(pixels))
    assert (structure.describe(again), again.losses) == (steps, model.losses)


def with_code(activation):
    def network(actions):
        custom = type(activation, (layers.Layer,), {"call": lambda self, x: 2 * x})
        return keras.Sequential([layers.Flatten(), custom(), layers.Dense(actions)])

    return network


class Subclassed(keras.Model):
    def __init__(self, actions):
        super().__init__()
        self.dense = layers.Dense(actions)

    def call(self, pixels):
        return self.dense(ops.mean(pixels, axis=(1, 2)))


@pytest.mark.parametrize("network", [with_code("Double"), Subclassed])
def test_a_network_with_code_of_its_own_needs_that_code(network):
    for _ in range(2):
        with BrainDQN(2, config=TINY_BRAIN, network=network) as brain:
            brain.setInitState(numbered_frame(0))
            play(brain, 50)
    assert (brain.timeStep, brain.model(np.zeros((1, 80, 80, 4))).shape) == (100, (1, 2))
    for other, cause in ((None, "network=..."), (with_code("Other"), "not a stock layer")):
        with pytest.raises(UserError, match=cause):
            BrainDQN(2, learn=False, network=other)


def test_a_script_may_hand_in_its_own_network():
    dataclasses.replace(FLAPPY, network=varied).run("--dir=run", *TINY, "--steps=80")
    assert "LeakyReLU" in layer_names("run")
    assert command(FLAPPY, "eval", "--dir=run", "--games=1") == 0  # stock layers need no code
