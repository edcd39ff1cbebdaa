"""From packed stacks to Q-values, by a Keras model."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from brain import frames, values
from brain.backend.building import NetworkBuilder, build_model
from brain.backend.fast_path import FastPath
from brain.backend.graphs import Graph, compiled
from brain.backend.limits import AT_ONCE
from brain.backend.tensorflow import device, keras, tf
from brain.backend.tiles import repeat_enough
from brain.checkpoint.metadata import Metadata
from brain.checkpoint.saved_network import SavedNetwork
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
        return compiled(lambda *inputs: self.apply(inputs), self.signature)

    def apply(self, inputs: Sequence[tf.Tensor], training: bool = False) -> tf.Tensor:
        pixels = tf.cast(inputs[0], tf.float32)
        is_binary = self._settings.frame_type == "binary"
        return self._model(pixels if is_binary else pixels / 255, training=training)


class QFunction:
    """A newly built model, and the quickest way to run it."""

    def __init__(self, metadata: Metadata, network: NetworkBuilder | None = None) -> None:
        self.settings = settings = metadata.settings
        self.model = build_model(metadata, network)
        self.reward_unit = metadata.reward_unit
        self._plain = PlainPath(self.model, settings)
        fast = settings.fast_path and settings.frame_type == "binary" and device() == "CPU"
        self.fast_path = FastPath.of(self.model, settings.seen_shape) if fast else None
        self._mover = cache(self._compile_move)

    def goes_fast(self, stacks: np.ndarray) -> bool:
        return self.fast_path is not None and repeat_enough(stacks)

    def path(self, fast: bool) -> FastPath | PlainPath:
        return self.fast_path if fast and self.fast_path else self._plain

    @classmethod
    def load(cls, saved: SavedNetwork, network: NetworkBuilder | None = None) -> QFunction:
        function = cls(saved.metadata, network)
        function.set_weights(saved.weights)
        return function

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        theirs = [array.shape for array in weights]
        ours = [tuple(weight.shape) for weight in self.model.weights]
        if theirs != ours:
            raise UserError(
                "The saved weights are those of another network. Use the code and the settings "
                "that made them, or a new folder."
            )
        self.model.set_weights(weights)

    def __call__(self, stacks: np.ndarray) -> np.ndarray:
        """(n, depth, frame_bytes) -> (n, actions): the model's outputs, which are enough to act."""
        if len(stacks) > AT_ONCE:
            starts = range(0, len(stacks), AT_ONCE)
            return np.concatenate([self(stacks[start : start + AT_ONCE]) for start in starts])
        return self.path(self.goes_fast(stacks))(_filled_up(stacks)).numpy()[: len(stacks)]

    def traced(self, fast: bool) -> Callable[..., tf.Tensor]:
        """For use in a graph: from a path's inputs to Q-values in units."""
        return lambda inputs, training=False: self._in_units(
            self.path(fast).apply(inputs, training)
        )

    def in_game_units(self, outputs: Any) -> Any:
        return self._in_units(outputs) * self.reward_unit

    def _in_units(self, outputs: Any) -> Any:
        return values.stretched(outputs) if self.settings.stretch_values else outputs

    def whole_model(self) -> keras.Model:
        """A model with these very layers, which gives Q-values in the game's own units."""
        if getattr(self.model, "inputs", None):
            pixels, outputs = self.model.inputs[0], self.model.outputs[0]
        else:
            pixels = keras.Input(self.settings.state_shape)
            outputs = self.model(pixels)
        return keras.Model(pixels, self.in_game_units(outputs), name="q_network")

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

        return compiled(move, [tf.TensorSpec(())])


def _filled_up(stacks: np.ndarray) -> np.ndarray:
    """Repeat some stacks, so that there are only four sizes of batch to each doubling.

    TensorFlow keeps megabytes for each size that it meets, and an evaluation meets them all.
    """
    missing = -len(stacks) % 2 ** max(0, len(stacks).bit_length() - 3)
    return np.concatenate([stacks, stacks[:missing]]) if missing else stacks
