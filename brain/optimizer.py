"""The optimizer: Adam, and optionally Muon for the hidden layers' kernels."""

import math
from collections.abc import Sequence

import numpy as np

from brain.backend.graphs import compiled
from brain.backend.tensorflow import keras, on_device, tf
from brain.settings import Settings

BETA_1, BETA_2 = 0.9, 0.999
MUON_MOMENTUM = 0.9


def hidden_kernels(model: keras.Model, actions: int) -> tuple[int, ...]:
    """The places, among the model's weights, of every kernel but those of the output layers."""
    kernels = [i for i, weight in enumerate(model.weights) if weight.ndim > 1]
    for width in (actions, 1):  # the last layer of Q-values, and a dueling head's value
        last = [i for i in kernels if model.weights[i].shape[-1] == width][-1:]
        kernels = [i for i in kernels if i not in last]
    return tuple(kernels)


class Optimizer:
    def __init__(self, model: keras.Model, settings: Settings, muon_weights: Sequence[int]) -> None:
        self._weights, self._settings = model.trainable_weights, settings
        self.muon_weights = tuple(muon_weights)
        uses_muon = settings.optimizer == "muon"
        self._muon = {id(model.weights[i]) for i in muon_weights if uses_muon}
        with on_device():
            self._means = [tf.Variable(tf.zeros(weight.shape)) for weight in self._weights]
            self._squares = [tf.Variable(tf.zeros(weight.shape)) for weight in self._weights]
            self._steps = tf.Variable(0, dtype=tf.int64)
        self.variables = [self._steps, *self._means, *self._squares]
        specs = [tf.TensorSpec(weight.shape) for weight in self._weights]
        self._compiled = compiled(self.apply, [specs, tf.TensorSpec(())], settings.eager)

    def step(self, gradients: Sequence[tf.Tensor], rate: float) -> None:
        self._compiled(*gradients, np.array(rate, np.float32))

    def apply(self, gradients: Sequence[tf.Tensor], rate: tf.Tensor) -> None:
        steps = tf.cast(self._steps.assign_add(1), tf.float32)
        powers = {"beta1_power": BETA_1**steps, "beta2_power": BETA_2**steps}
        slots = zip(self._weights, self._means, self._squares, gradients, strict=True)
        for weight, mean, square, gradient in slots:
            if id(weight) in self._muon:
                _muon(weight.value, mean, gradient, rate)
            else:  # Kingma and Ba 2015, in one operation, where Keras's takes a dozen
                tf.raw_ops.ResourceApplyAdam(
                    var=weight.value.handle,
                    m=mean.handle,
                    v=square.handle,
                    grad=gradient,
                    lr=rate,
                    beta1=BETA_1,
                    beta2=BETA_2,
                    epsilon=self._settings.adam_epsilon,
                    **powers,
                )
            if weight.constraint:
                weight.assign(weight.constraint(weight))


def _muon(weight: tf.Variable, mean: tf.Variable, gradient: tf.Tensor, rate: tf.Tensor) -> None:
    """Step as far in the momentum's weak directions as in its strong ones (Jordan et al. 2024).

    Keras's Muon leaves convolutions to Adam, and they gain the most.
    """
    momentum = mean.assign(MUON_MOMENTUM * mean + gradient)
    matrix = tf.reshape(gradient + MUON_MOMENTUM * momentum, (-1, weight.shape[-1]))
    size = 0.2 * math.sqrt(max(matrix.shape))  # about that of Adam's steps, so that one rate serves
    weight.assign_sub(tf.reshape(orthogonalized(matrix, rate * size), weight.shape))


def orthogonalized(matrix: tf.Tensor, scale: tf.Tensor | float) -> tf.Tensor:
    """`matrix` with its singular values brought near `scale`, by Newton-Schulz iteration.

    The iteration runs on the small Gram matrix, so the large one is multiplied only twice.
    """
    if matrix.shape[0] < matrix.shape[1]:
        return tf.transpose(orthogonalized(tf.transpose(matrix), scale))
    identity = tf.eye(matrix.shape[1])
    gram = tf.matmul(matrix, matrix, transpose_a=True)
    # At least the largest eigenvalue, even where a dead layer's squares are too small for a float.
    norm = tf.norm(gram) + 1e-17
    gram, total = gram / norm, None
    for last in (False, False, True):
        factor = 3.4445 * identity - 4.7750 * gram + 2.0315 * gram @ gram
        total = factor if total is None else total @ factor
        gram = gram if last else factor @ gram @ factor
    return matrix @ (total * (scale * tf.math.rsqrt(norm)))
