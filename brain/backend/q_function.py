"""From packed stacks to Q-values, by a Keras model."""

import random
from collections.abc import Callable, Sequence
from functools import cache, cached_property

import numpy as np

from brain import frames
from brain.backend.fast_path import FastPath
from brain.backend.graphs import Graph, compiled
from brain.backend.patches import repeats_enough
from brain.backend.tensorflow import choose_device, keras, tf
from brain.checkpoint.saved_network import Metadata, SavedNetwork
from brain.errors import UserError
from brain.initializers import favour_newest_frame
from brain.network import build_network
from brain.settings import Settings

NetworkBuilder = Callable[[int], keras.Model]
AT_ONCE = 256  # stacks in one call of the network; more would only take memory


class PlainPath:
    """Unpack the pixels and call the model."""

    def __init__(self, model: keras.Model, settings: Settings) -> None:
        self._model, self._settings = model, settings
        self.signature = (tf.TensorSpec((None, *settings.state_shape), tf.uint8),)

    def inputs(self, stacks: np.ndarray) -> tuple[np.ndarray, ...]:
        return (frames.unpack(stacks, self._settings),)

    def apply(self, inputs: Sequence[tf.Tensor], training: bool = False) -> tf.Tensor:
        return self._model(self.pixels(inputs[0]), training=training)

    def pixels(self, unpacked: tf.Tensor) -> tf.Tensor:
        """Floats from 0 to 1, which is what the model takes."""
        pixels = tf.cast(unpacked, tf.float32)
        return pixels if self._settings.frame_type == "binary" else pixels / 255


class QFunction:
    """A newly built model, and the quickest way to run it."""

    def __init__(self, metadata: Metadata, network: NetworkBuilder | None = None) -> None:
        self.settings = settings = metadata.settings
        self.model = _build(metadata, network)
        self._plain = PlainPath(self.model, settings)
        seen = settings.frame_type, settings.frame_shape, settings.stack_depth
        fast = settings.fast_path and seen == ("binary", (80, 80), 4) and choose_device() == "CPU"
        self.fast_path = FastPath.of(self.model) if fast else None
        self._forward, self._mover = cache(self._compile), cache(self._compile_move)

    def goes_fast(self, stacks: np.ndarray) -> bool:
        return self.fast_path is not None and repeats_enough(stacks)

    def path(self, fast: bool) -> FastPath | PlainPath:
        return self.fast_path if fast and self.fast_path else self._plain

    @classmethod
    def load(cls, saved: SavedNetwork, network: NetworkBuilder | None = None) -> "QFunction":
        function = cls(saved.metadata, network)
        function.set_weights(saved.weights)
        return function

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        theirs = [array.shape for array in weights]
        ours = [tuple(weight.shape) for weight in self.model.weights]
        if theirs != ours:
            raise UserError(
                f"The saved weights are those of another network: their shapes are {theirs}, "
                f"and this one's are {ours}. Use the network that made them, or a new folder."
            )
        self.model.set_weights(weights)

    def __call__(self, stacks: np.ndarray) -> np.ndarray:
        """(n, depth, frame_bytes) -> (n, actions)"""
        if len(stacks) > AT_ONCE:
            starts = range(0, len(stacks), AT_ONCE)
            return np.concatenate([self(stacks[start : start + AT_ONCE]) for start in starts])
        path = self.path(self.goes_fast(stacks))
        return self._forward(path)(*path.inputs(stacks))[0].numpy()

    def move_towards(self, leader: "QFunction", rate: float) -> None:
        """Move each weight this share of the way to the leader's. A rate of 1 makes a copy."""
        self._mover(leader, rate == 1)(np.array(rate, np.float32))

    def _compile_move(self, leader: "QFunction", copy: bool) -> Graph:
        def move(rate: tf.Tensor) -> None:
            for slow, quick in zip(self.model.weights, leader.model.weights, strict=True):
                if copy:
                    slow.value.assign(quick.value)
                else:
                    slow.value.assign_add(rate * (quick.value - slow.value))

        return compiled(move, [tf.TensorSpec(())])

    def saliency(self, stacks: np.ndarray) -> np.ndarray:
        """How strongly each pixel sways the lead of the best action, in the states' shape."""
        return self._saliency(*self._plain.inputs(stacks))[0].numpy()

    @staticmethod
    def _compile(path: FastPath | PlainPath) -> Graph:
        return compiled(lambda *inputs: path.apply(inputs), path.signature)

    @cached_property
    def _saliency(self) -> Graph:
        def saliency(unpacked: tf.Tensor) -> tf.Tensor:
            pixels = self._plain.pixels(unpacked)
            with tf.GradientTape() as tape:
                tape.watch(pixels)
                q_values = self.model(pixels)
                lead = tf.reduce_max(q_values, axis=1) - tf.reduce_mean(q_values, axis=1)
            return tf.abs(tape.gradient(lead, pixels))

        return compiled(saliency, self._plain.signature)


def _build(metadata: Metadata, network: NetworkBuilder | None) -> keras.Model:
    if metadata.own_network != (network is not None):
        made = "with" if metadata.own_network else "without"
        raise UserError(f"This run was made {made} network=..., and must be opened the same way.")
    # Keras seeds its initializers from Python's global generator, which we only borrow.
    borrowed = random.getstate()
    random.seed(metadata.seed)
    try:
        model = (
            network(metadata.actions)
            if network
            else build_network(metadata.actions, metadata.settings)
        )
        if network:  # the call also builds a model that has no Input
            shape = tuple(model(tf.zeros((1, *metadata.settings.state_shape))).shape)
            if shape != (1, metadata.actions):
                raise UserError(
                    f"The network must give one Q-value per action, shape (1, {metadata.actions}) "
                    f"for one state, but it gives {shape}."
                )
        else:
            favour_newest_frame(model, metadata.settings)
    finally:
        random.setstate(borrowed)
    return model
