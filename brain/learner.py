"""The three networks, and the update that teaches them.

online   acts while the brain learns, and is the only one that gradients move
target   follows it slowly, and values next states, so that the aim holds still
average  follows it more slowly still, and is what is evaluated and kept
"""

import math
from typing import Any

import numpy as np

from brain import loss, schedules
from brain.backend.building import NetworkBuilder
from brain.backend.gradients import GradientRunner, Gradients, Network
from brain.backend.q_function import QFunction
from brain.backend.tensorflow import tf
from brain.checkpoint.metadata import Metadata
from brain.errors import DivergedError
from brain.optimizer import Optimizer, hidden_kernels
from brain.replay import Batch, Replay

AVERAGE_EVERY = 8  # updates; moving the average costs a pass over all the weights


class Learner:
    def __init__(self, metadata: Metadata, network: NetworkBuilder | None = None) -> None:
        self._settings, self._seed = metadata.settings, metadata.seed
        self.online, self.target, self.average = (QFunction(metadata, network) for _ in range(3))
        self.set_weights(self.online.model.get_weights())
        self.muon_weights = metadata.muon_weights
        if self.muon_weights is None:
            self.muon_weights = hidden_kernels(self.online.model, metadata.actions)
        self.optimizer = Optimizer(self.online.model, self._settings, self.muon_weights)
        self.updates = 0
        self.loss = self.mean_q = math.nan  # smoothed over the last hundred updates or so
        self._runner = GradientRunner(self.online, self.target)
        self._next_batch: Batch | None = None

    def update(self, replay: Replay) -> bool:
        """Learn from one batch. Returns False if the replay has nothing to learn from."""
        settings, model = self._settings, self.online.model

        def compute_gradients(batch: Batch, online: Network, target: Network) -> Gradients:
            next_q = (target if settings.target_network else online)(batch.next_states)
            # Double DQN: the online network chooses the next action, and the target values it.
            choose_by = online(batch.next_states) if settings.double else next_q
            with tf.GradientTape() as tape:
                q_values = online(batch.states, training=True)
                mean_loss, errors = loss.q_learning_loss(
                    q_values, next_q, choose_by, batch, settings.stretch_values
                )
                mean_loss = sum(model.losses, mean_loss)  # any regularizers that were added
            weights = [weight.value for weight in model.trainable_weights]
            by_weight = tape.gradient(mean_loss, weights, unconnected_gradients="zero")
            return Gradients(
                by_weight, mean_loss, tf.reduce_mean(tf.reduce_max(q_values, 1)), errors
            )

        batch = self._next_batch or self._sample(replay)
        if batch is None:
            return False
        gradients = self._runner.run(compute_gradients, batch)
        self._note_progress(gradients, replay.scale.unit)
        self.optimizer.step(gradients.by_weight, schedules.learning_rate(settings, self.updates))
        replay.update_priorities(batch, gradients.errors)
        self.updates += 1

        if settings.target_network and self.updates % settings.target_every == 0:
            self.target.move_towards(self.online, settings.target_rate)
        rate = schedules.average_rate(settings, self.updates)
        if rate == 1 or self.updates % AVERAGE_EVERY == 0:
            self.average.move_towards(self.online, 1 - (1 - rate) ** AVERAGE_EVERY)

        # Drawn now, so that a second core can work on it while the games go on.
        self._next_batch = self._sample(replay)
        self._runner.run_ahead(compute_gradients, self._next_batch)
        return True

    def _sample(self, replay: Replay) -> Batch | None:
        rng = schedules.rng_for(self._seed, schedules.Purpose.SAMPLE, self.updates)
        return replay.sample(rng, schedules.importance_exponent(self._settings, self.updates))

    def _note_progress(self, gradients: Gradients, reward_unit: float) -> None:
        if not math.isfinite(gradients.loss):
            raise DivergedError(
                f"The loss became {gradients.loss} at update {self.updates + 1}. The checkpoints "
                "are untouched. Try a lower learning_rate."
            )
        if self.updates == 0:
            self.loss = self.mean_q = 0.0
        self.set_reward_unit(reward_unit)
        share = max(0.01, 1 / (self.updates + 1))
        self.loss += share * (float(gradients.loss) - self.loss)
        self.mean_q += share * (float(gradients.mean_q) * reward_unit - self.mean_q)

    def set_weights(self, weights: list[np.ndarray]) -> None:
        for function in (self.online, self.target, self.average):
            function.set_weights(weights)

    def set_reward_unit(self, unit: float) -> None:
        self.online.reward_unit = self.average.reward_unit = unit

    def close(self) -> None:
        self._runner.close()

    @property
    def variables(self) -> dict[str, list[tf.Variable]]:
        """All that a `tf.train.Checkpoint` must hold, by name."""
        networks = {"online": self.online, "target": self.target, "average": self.average}
        found = {name: [v.value for v in q.model.variables] for name, q in networks.items()}
        return found | {"optimizer": self.optimizer.variables}

    def export_state(self) -> dict[str, Any]:
        batch = self._next_batch._asdict() if self._next_batch else None
        return {"updates": self.updates, "loss": self.loss, "mean_q": self.mean_q, "batch": batch}

    def restore_state(self, state: dict[str, Any]) -> None:
        self.updates, self.loss, self.mean_q = state["updates"], state["loss"], state["mean_q"]
        self._next_batch = Batch(**state["batch"]) if state["batch"] else None
