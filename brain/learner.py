"""The three networks, and the update that teaches them.

online   acts while the brain learns, and is the only one that gradients move
target   follows it slowly, and values next states, so that the aim holds still
average  follows it more slowly still, and is what is evaluated and kept
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from brain import loss, schedules
from brain.backend.q_function import Graph, NetworkBuilder, QFunction, compiled
from brain.backend.tensorflow import tf
from brain.checkpoint.saved_network import Metadata
from brain.errors import DivergedError
from brain.optimizer import Optimizer
from brain.replay import Batch

AVERAGE_EVERY = 8  # updates; moving the average costs a pass over all the weights


class Gradients(NamedTuple):
    """What one batch has to teach."""

    gradients: list[tf.Tensor]
    loss: float
    mean_q: float
    errors: np.ndarray


class Learner:
    def __init__(self, metadata: Metadata, network: NetworkBuilder | None = None) -> None:
        self._settings = settings = metadata.settings
        self.online, self.target, self.average = (QFunction(metadata, network) for _ in range(3))
        self.updates = 0
        self.set_weights(self.online.model.get_weights())
        weights = self.online.model.trainable_weights
        self._optimizer = Optimizer(weights, settings)

        self._gradients = functools.cache(self._compile_gradients)
        self._descend = compiled(
            lambda rate, *gradients: self._optimizer.apply(gradients, rate),
            [tf.TensorSpec(()), *(tf.TensorSpec(weight.shape) for weight in weights)],
        )
        self._move_target = self._follower(self.target, settings.target_rate)
        self._average_every = AVERAGE_EVERY if settings.average_rate < 1 else 1
        kept = (1 - settings.average_rate) ** self._average_every
        self._move_average = self._follower(self.average, 1 - kept)

    def set_weights(self, weights: list[np.ndarray]) -> None:
        for function in (self.online, self.target, self.average):
            function.set_weights(weights)

    def compute_gradients(self, batch: Batch) -> Gradients:
        """Work out the gradients. No trainable weight changes, so acting may go on meanwhile."""
        fast = self.online.goes_fast(batch.states)
        inputs = self.online.path(fast).inputs
        *gradients, mean_loss, mean_q, errors = self._gradients(fast)(
            *(batch.actions, batch.rewards, batch.discounts, batch.weights),
            *inputs(batch.states),
            *inputs(batch.next_states),
        )
        return Gradients(gradients, float(mean_loss.numpy()), float(mean_q.numpy()), errors.numpy())

    def learn(self, lesson: Gradients) -> None:
        """One step of the optimizer, and of the networks that follow."""
        if not math.isfinite(lesson.loss):
            raise DivergedError(
                f"The loss became {lesson.loss} at update {self.updates + 1}. The checkpoints "
                "are untouched. Try a lower learning_rate, or smaller rewards."
            )
        rate = np.array(schedules.learning_rate(self._settings, self.updates), np.float32)
        self._descend(rate, *lesson.gradients)
        self.updates += 1
        if self._settings.target_network and self.updates % self._settings.target_every == 0:
            self._move_target()
        if self.updates % self._average_every == 0:
            self._move_average()

    def _compile_gradients(self, fast: bool) -> Graph:
        columns = [tf.TensorSpec((None,), kind) for kind in ("int32", *["float32"] * 3)]
        signature = [*columns, *self.online.path(fast).signature * 2]
        return compiled(lambda *arrays: self._trace_gradients(fast, *arrays), signature)

    def _trace_gradients(self, fast: bool, *arrays: tf.Tensor) -> tuple[Any, ...]:
        actions, rewards, discounts, weights, *inputs = arrays
        states, next_states = inputs[: len(inputs) // 2], inputs[len(inputs) // 2 :]
        online, settings = self.online, self._settings

        next_q = (self.target if settings.target_network else online).path(fast).apply(next_states)
        choose_by = online.path(fast).apply(next_states) if settings.double else next_q
        with tf.GradientTape() as tape:
            q_values = online.path(fast).apply(states, training=True)
            mean_loss, errors = loss.q_learning_loss(
                q_values, actions, rewards, discounts, next_q, choose_by, weights
            )
            mean_loss = sum(online.model.losses, mean_loss)  # any regularizers that were added
        variables = [weight.value for weight in online.model.trainable_weights]
        gradients = tape.gradient(mean_loss, variables, unconnected_gradients="zero")
        mean_q = tf.reduce_mean(tf.reduce_max(q_values, axis=1))
        return [tf.convert_to_tensor(each) for each in gradients], mean_loss, mean_q, errors

    def _follower(self, follower: QFunction, rate: float) -> Graph:
        def follow() -> None:
            for slow, quick in zip(follower.model.weights, self.online.model.weights, strict=True):
                if rate == 1:
                    slow.value.assign(quick.value)
                else:
                    slow.value.assign_add(rate * (quick.value - slow.value))

        return compiled(follow)

    @property
    def variables(self) -> dict[str, list[tf.Variable]]:
        """All that a checkpoint must hold, by name."""
        networks = {"online": self.online, "target": self.target, "average": self.average}
        found = {name: [v.value for v in q.model.variables] for name, q in networks.items()}
        return found | {"optimizer": self._optimizer.variables}
