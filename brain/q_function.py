"""From packed stacks to Q-values, by a Keras model."""

from collections.abc import Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from brain import frames, values
from brain.backend.fast_path import FastPath
from brain.backend.graphs import Graph, compiled, in_few_sizes
from brain.backend.tensorflow import device, keras, tf
from brain.backend.tiles import repeat_enough
from brain.errors import UserError
from brain.settings import Settings


class PlainPath:
    """Unpack the pixels and call the model."""

    def __init__(self, model: keras.Model, settings: Settings) -> None:
        self._model, self._settings = model, settings
        self.signature = (tf.TensorSpec((None, *settings.state_shape), tf.uint8),)

    def inputs(self, stacks: np.ndarray) -> tuple[np.ndarray, ...]:
        return (frames.unpack(stacks, self._settings),)

    def __call__(self, stacks: np.ndarray) -> tf.Tensor:
        return self._compiled(*self.inputs(stacks))[0]

    @cached_property
    def _compiled(self) -> Graph:
        return compiled(lambda *inputs: self.apply(inputs), self.signature, self._settings.eager)

    def apply(self, inputs: Sequence[tf.Tensor], training: bool = False) -> tf.Tensor:
        pixels = tf.cast(inputs[0], tf.float32)
        is_binary = self._settings.frame_type == "binary"
        return self._model(pixels if is_binary else pixels / 255, training=training)


class QFunction:
    """A model, and the quickest way to run it."""

    def __init__(self, model: keras.Model, settings: Settings, reward_unit: float = 1.0) -> None:
        self.model, self.settings, self.reward_unit = model, settings, reward_unit
        self.actions = output_shape(model, settings)[-1]
        self.plain_path = PlainPath(model, settings)
        fast = not settings.eager and settings.frame_type == "binary" and device() == "CPU"
        self.fast_path = FastPath.of(model, settings.seen_shape) if fast else None
        self._mover = cache(self._compile_move)

    def __call__(self, stacks: np.ndarray) -> np.ndarray:
        """(n, depth, frame_bytes) -> (n, actions): the model's outputs, which are enough to act."""
        return in_few_sizes(lambda some: self.path(self.goes_fast(some))(some), stacks)

    def goes_fast(self, stacks: np.ndarray) -> bool:
        return self.fast_path is not None and repeat_enough(stacks)

    def path(self, fast: bool) -> FastPath | PlainPath:
        return self.fast_path if fast and self.fast_path else self.plain_path

    def in_units(self, outputs: Any) -> Any:
        """The Q-values that the model's outputs stand for, in the unit of rewards.py."""
        return values.stretched(outputs) if self.settings.stretch_values else outputs

    def in_game_units(self, outputs: Any) -> Any:
        return self.in_units(outputs) * self.reward_unit

    def whole_model(self) -> keras.Model:
        """A model with these very layers, which gives Q-values in the game's own units."""
        if getattr(self.model, "inputs", None):
            pixels, outputs = self.model.inputs[0], self.model.outputs[0]
        else:
            pixels = keras.Input(self.settings.state_shape)
            outputs = self.model(pixels)
        return keras.Model(pixels, self.in_game_units(outputs), name="q_network")

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        if [each.shape for each in weights] != [tuple(each.shape) for each in self.model.weights]:
            raise UserError(
                "The saved weights are those of another network. Use the code and the settings "
                "that made them, or a new folder."
            )
        self.model.set_weights(weights)

    def move_towards(self, leader: QFunction, rate: float) -> None:
        """Move each weight this share of the way to the leader's. A rate of 1 makes a copy."""
        self._mover(leader, rate == 1)(np.array(rate, np.float32))

    def _compile_move(self, leader: QFunction, copy: bool) -> Graph:
        def move(rate: tf.Tensor) -> None:
            for slow, quick in zip(self.model.weights, leader.model.weights, strict=True):
                if copy:
                    slow.value.assign(quick.value)
                else:
                    slow.value.assign_add(rate * (quick.value - slow.value))

        return compiled(move, [tf.TensorSpec(())], self.settings.eager)


def output_shape(model: keras.Model, settings: Settings) -> tuple[int, ...]:
    """For one state."""
    if getattr(model, "inputs", None):
        return 1, *model.outputs[0].shape[1:]
    return tuple(model(tf.zeros((1, *settings.state_shape))).shape)  # this also builds a subclass
