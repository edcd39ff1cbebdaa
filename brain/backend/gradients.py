"""Runs the learner's `compute_gradients` as a compiled graph, ahead of time if there is a core."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple

from brain.backend.graphs import Graph, compiled
from brain.backend.q_function import QFunction
from brain.backend.tensorflow import ONE_CORE, tf
from brain.replay import Batch

COLUMNS = ("actions", "rewards", "discounts", "weights")


class Gradients(NamedTuple):
    """What one batch has to teach."""

    by_weight: list[tf.Tensor]
    loss: Any
    mean_q: Any
    errors: Any  # one for each row of the batch


Network = Callable[..., tf.Tensor]  # (a batch's states, training=False) -> Q-values, in units
Compute = Callable[[Batch, Network, Network], Gradients]


class GradientRunner:
    """Gradients change no weight, so the result never depends on when they are computed."""

    def __init__(self, online: QFunction, target: QFunction) -> None:
        self._online, self._target = online, target
        self._graphs: dict[bool, Graph] = {}  # for the fast path and for the plain one
        self._ahead: Future[Gradients] | None = None
        # Batch normalisation and dropout do change the model, so they cannot run ahead.
        frozen = sum(len(layer.weights) for layer in online.model.layers if not layer.trainable)
        stateful = len(online.model.non_trainable_variables) > frozen
        self._worker = None if stateful or ONE_CORE else ThreadPoolExecutor(1, "gradients")
        if self._worker:  # it needs Python for moments, and a game may keep that for 5 ms each time
            sys.setswitchinterval(min(sys.getswitchinterval(), 2e-5))

    def run_ahead(self, compute: Compute, batch: Batch | None) -> None:
        """Begin on the batch that the next `run` will ask for."""
        if batch and self._worker:
            self._ahead = self._worker.submit(self._run, compute, batch)

    def run(self, compute: Compute, batch: Batch) -> Gradients:
        ahead, self._ahead = self._ahead, None
        return ahead.result() if ahead else self._run(compute, batch)

    def close(self) -> None:
        if self._worker:
            self._worker.shutdown()

    def _run(self, compute: Compute, batch: Batch) -> Gradients:
        fast = self._online.goes_fast(batch.states)
        path = self._online.path(fast)
        columns = {name: getattr(batch, name) for name in COLUMNS}
        if fast not in self._graphs:

            def graph(columns: list[tf.Tensor], states: Any, next_states: Any) -> Gradients:
                named = dict(zip(COLUMNS, columns, strict=True))
                traced = batch._replace(states=states, next_states=next_states, **named)
                found = compute(traced, self._online.traced(fast), self._target.traced(fast))
                return found._replace(by_weight=list(map(tf.convert_to_tensor, found.by_weight)))

            specs = [tf.TensorSpec((None,), column.dtype) for column in columns.values()]
            self._graphs[fast] = compiled(graph, [specs, path.signature, path.signature])
        *by_weight, loss, mean_q, errors = self._graphs[fast](
            *columns.values(), *path.inputs(batch.states), *path.inputs(batch.next_states)
        )
        return Gradients(by_weight, loss.numpy(), mean_q.numpy(), errors.numpy())
