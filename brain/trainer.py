"""When to update, and from what: joins the replay to the learner."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from brain import schedules
from brain.backend.q_function import NetworkBuilder
from brain.backend.tensorflow import ONE_CORE
from brain.checkpoint.saved_network import Metadata
from brain.learner import Gradients, Learner
from brain.replay import Batch, Decision, PrioritizedReplay, Replay

log = logging.getLogger(__name__)


class Trainer:
    """Each batch is drawn one update early, and a second core studies it while the games go on.

    Weights change only here, in the caller's thread, so the result never depends on timing.
    """

    def __init__(self, metadata: Metadata, network: NetworkBuilder | None = None) -> None:
        self._settings, self._seed = metadata.settings, metadata.seed
        kind = PrioritizedReplay if metadata.settings.prioritized else Replay
        self.replay = kind(metadata.settings, metadata.games)
        self.learner = Learner(metadata, network)
        self.decisions = 0
        self.loss = self.mean_q = float("nan")  # smoothed over the last hundred updates or so
        self._frames_vary = self._warned = False
        self._batch: Batch | None = None
        self._lesson: Future[Gradients] | None = None
        # Batch normalisation and dropout change the model as it studies: they cannot run ahead.
        stateful = self.learner.online.model.non_trainable_variables
        self._worker = None if stateful or ONE_CORE else ThreadPoolExecutor(1, "study")

    def store(self, decision: Decision, next_frames: np.ndarray) -> None:
        """Store one decision of each game, and make the updates that are then due."""
        self._frames_vary = self._frames_vary or (next_frames != self.replay.frames[0, 0]).any()
        self.replay.add(decision, next_frames)
        before = self._updates_due()
        self.decisions += len(next_frames)
        due = self._updates_due() - before
        if due and self._sees_something(next_frames):
            for _ in range(due):
                self.update()

    def _updates_due(self) -> int:
        return max(0, self.decisions - self._settings.warmup) // self._settings.update_every

    def _sees_something(self, frames: np.ndarray) -> bool:
        if self._frames_vary:
            return True
        if not self._warned:
            self._warned = True
            log.warning(
                "Every frame so far has been the same constant picture, which teaches nothing. "
                "If the game's background is lit, give preprocess a threshold or invert=True."
            )
        return bool(frames.min() != frames.max())  # a blank one is not even worth an update

    def update(self) -> bool:
        """Make one update, if the replay has anything to learn from."""
        batch = self._batch or self._sample()
        if batch is None:
            return False
        lesson = self._lesson.result() if self._lesson else self.learner.compute_gradients(batch)
        self.learner.learn(lesson)
        self.replay.update_priorities(batch, lesson.errors)
        share = max(0.01, 1 / self.learner.updates)
        self.loss = _blend(self.loss, lesson.loss, share)
        self.mean_q = _blend(self.mean_q, lesson.mean_q, share)

        self._batch, self._lesson = self._sample(), None
        if self._batch and self._worker:
            self._lesson = self._worker.submit(self.learner.compute_gradients, self._batch)
        return True

    def _sample(self) -> Batch | None:
        updates = self.learner.updates
        rng = schedules.rng_for(self._seed, schedules.Purpose.SAMPLE, updates)
        return self.replay.sample(rng, schedules.importance_exponent(self._settings, updates))

    def close(self) -> None:
        if self._worker:
            self._worker.shutdown()

    def export_state(self) -> dict[str, Any]:
        return {
            "decisions": self.decisions,
            "updates": self.learner.updates,
            "loss": self.loss,
            "mean_q": self.mean_q,
            "frames_vary": bool(self._frames_vary),
            "replay": self.replay.export_state(),
            "batch": self._batch._asdict() if self._batch else None,
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        self.decisions, self.learner.updates = state["decisions"], state["updates"]
        self.loss, self.mean_q = state["loss"], state["mean_q"]
        self._frames_vary = state["frames_vary"]
        self.replay.restore_state(state["replay"])
        self._batch = Batch(**state["batch"]) if state["batch"] else None


def _blend(old: float, new: float, share: float) -> float:
    return new if share == 1 else old + share * (new - old)
