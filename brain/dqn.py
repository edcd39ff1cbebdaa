"""The agent: deep Q-learning with a replay. Frames and numbers go in, and actions come out.

Read it beside Algorithm 1 of Mnih et al. 2015. For each decision it does this:

choose   a random action with chance epsilon, and otherwise the one with the best Q-value
store    what came of that action, in the replay
update   now and then: one step of gradient descent, on a random batch from the replay
sync     now and then: move the target network towards the online one

There are three networks. The *online* one acts, and is the only one that gradients move. The
*target* follows it slowly and values next states, so that the aim holds still. The *average*
follows more slowly still. It is not in the paper: it plays best, so it is the one that is kept.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from brain import loss, schedules
from brain.actor import Actor
from brain.backend.gradients import GradientRunner, Gradients, Network
from brain.backend.tensorflow import keras, tf
from brain.errors import DivergedError
from brain.examples import Examples
from brain.optimizer import Optimizer, hidden_kernels
from brain.q_function import QFunction
from brain.replay import Batch, Decision, LastStates, PrioritizedReplay, Replay
from brain.settings import Settings

AVERAGE_EVERY = 8  # updates; moving the average costs a pass over all the weights


class Agent:
    """It plays `games` games side by side. Every array has one row for each."""

    def __init__(
        self,
        make_model: Callable[[], keras.Model],
        settings: Settings,
        games: int = 1,
        seed: int = 0,
        reward_unit: float = 1.0,
        muon_weights: Sequence[int] | None = None,
    ) -> None:
        self.settings, self.games, self.seed = settings, games, seed
        self.online, self.target, self.average = (
            QFunction(make_model(), settings, reward_unit) for _ in range(3)
        )
        self.set_weights(self.online.model.get_weights())
        self.actor = Actor(self.online, settings)
        kind = PrioritizedReplay if settings.prioritized else Replay
        self.replay = kind(settings, games, self.online.actions, reward_unit)
        self.examples = Examples(settings, games, self.online.actions)  # a teacher's, if any
        if muon_weights is None:
            muon_weights = hidden_kernels(self.online.model, self.online.actions)
        self.optimizer = Optimizer(self.online.model, settings, muon_weights)

        self.decisions = self.updates = 0
        self.head_start = 0  # decisions that were made before the agent took over
        self.loss = self.mean_q = math.nan  # smoothed over the last hundred updates or so
        self._runner = GradientRunner(self.online, self.target, settings.eager)
        self._next_batch: Batch | None = None

    def begin(self, frames: np.ndarray) -> None:
        """Start new episodes from their first frames."""
        self.actor.begin(frames)
        self.replay.start(frames)
        self.examples.begin()

    @property
    def epsilon(self) -> float:
        return schedules.epsilon(self.settings, self.decisions)

    def choose(self) -> np.ndarray:
        """Epsilon-greedy, among the actions that `actor.legal` allows."""
        step, shape = self.head_start + self.decisions, (self.games, self.online.actions)
        random = schedules.random_actions(
            self.seed, step, self.epsilon, shape, self.actor.legal, self.settings.longest_hold
        )
        return np.where(random == schedules.NOT_RANDOM, self.actor.best_actions(), random)

    def store(self, decision: Decision, frames: np.ndarray, last: LastStates | None = None) -> None:
        """Remember what came of the actions, and move on to the `frames` that they led to."""
        was_best = decision.action == self.actor.best_actions()
        self.replay.store(decision._replace(greedy=was_best), frames, self.actor.legal, last)
        self.examples.note(decision)
        self.actor.see(frames, new_game=decision.ended)
        self.decisions += self.games

    def learn(self) -> None:
        """Make the updates that the last decisions have made due."""
        before = self.decisions - self.games
        for _ in range(schedules.updates_between(self.settings, before, self.decisions)):
            self.update()

    def update(self) -> None:
        """Learn from one batch, if the replay has any."""
        batch = self._next_batch or self._sample()
        if batch is None:
            return
        gradients = self._runner.run(self._gradients, batch)
        self._note_progress(gradients)
        rate = schedules.learning_rate(self.settings, self.updates)
        self.optimizer.step(gradients.by_weight, rate)
        self.replay.update_priorities(batch, gradients.errors)
        self.actor.forget_q_values()
        self.updates += 1
        self.sync()

        # The next batch is drawn now, so that a second core can work on it while the games go on.
        self._next_batch = self._sample()
        self._runner.run_ahead(self._gradients, self._next_batch)

    def _gradients(self, batch: Batch, online: Network, target: Network) -> Gradients:
        settings, model = self.settings, self.online.model
        next_q = (target if settings.target_network else online)(batch.next_states)
        # Double DQN: the online network chooses the next action, and the target values it.
        choose_by = online(batch.next_states) if settings.double else next_q
        with tf.GradientTape() as tape:
            q_values = online(batch.states, training=True)
            mean_loss, errors = loss.q_learning_loss(
                q_values, next_q, choose_by, batch, settings.stretch_values
            )
            mean_loss += loss.imitation_loss(q_values, batch)
            mean_loss = sum(model.losses, mean_loss)  # any regularizers that were added
        weights = [weight.value for weight in model.trainable_weights]
        by_weight = tape.gradient(mean_loss, weights, unconnected_gradients="zero")
        return Gradients(by_weight, mean_loss, tf.reduce_mean(tf.reduce_max(q_values, 1)), errors)

    def sync(self) -> None:
        """Let the two slow networks follow the online one, each when it is due."""
        settings = self.settings
        if settings.target_network and self.updates % settings.target_every == 0:
            self.target.move_towards(self.online, settings.target_rate)
        rate = schedules.average_rate(settings, self.updates)
        if rate == 1 or self.updates % AVERAGE_EVERY == 0:
            self.average.move_towards(self.online, 1 - (1 - rate) ** AVERAGE_EVERY)

    # That was the algorithm. The rest is bookkeeping.

    def _sample(self) -> Batch | None:
        rng = schedules.rng_for(self.seed, schedules.Purpose.SAMPLE, self.updates)
        beta, replay = schedules.importance_exponent(self.settings, self.updates), self.replay
        shown = self.examples.sample(rng, replay.scale, replay.horizon()[0])
        own = replay.sample(rng, beta, less=len(shown.actions) if shown else 0)
        return Batch(*map(np.concatenate, zip(own, shown, strict=True))) if own and shown else own

    def _note_progress(self, gradients: Gradients) -> None:
        if not math.isfinite(gradients.loss):
            raise DivergedError(
                f"The loss became {gradients.loss} at update {self.updates + 1}. The checkpoints "
                "are untouched. Try a lower learning_rate."
            )
        if self.updates == 0:
            self.loss = self.mean_q = 0.0
        unit = self.online.reward_unit = self.average.reward_unit = self.replay.scale.unit
        share = max(0.01, 1 / (self.updates + 1))
        self.loss += share * (float(gradients.loss) - self.loss)
        self.mean_q += share * (float(gradients.mean_q) * unit - self.mean_q)

    def set_weights(self, weights: Sequence[np.ndarray]) -> None:
        for function in (self.online, self.target, self.average):
            function.set_weights(weights)

    def close(self) -> None:
        self._runner.close()

    @property
    def variables(self) -> dict[str, list[tf.Variable]]:
        """The weights of the three networks and of the optimizer, by name."""
        networks = {"online": self.online, "target": self.target, "average": self.average}
        found = {name: [v.value for v in q.model.variables] for name, q in networks.items()}
        return found | {"optimizer": self.optimizer.variables}

    def export_state(self) -> dict[str, Any]:
        return {
            "counts": [self.decisions, self.head_start, self.updates, self.loss, self.mean_q],
            "stacks": self.actor.stacks() if self.actor.has_begun else None,
            "replay": self.replay.export_state(),
            "examples": self.examples.export_state(),
            "batch": self._next_batch._asdict() if self._next_batch else None,
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        self.decisions, self.head_start, self.updates, self.loss, self.mean_q = state["counts"]
        if state["stacks"] is not None:
            self.actor.restack(state["stacks"])
        self.replay.restore_state(state["replay"])
        self.examples.restore_state(state["examples"])
        self.online.reward_unit = self.average.reward_unit = self.replay.scale.unit
        self._next_batch = Batch(**state["batch"]) if state["batch"] else None
