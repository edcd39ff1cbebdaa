"""Runs the agent's function for gradients as a graph, and ahead of time if there is a core."""

import sys
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import Any, NamedTuple

from brain.backend.graphs import Graph, compiled
from brain.backend.tensorflow import ONE_CORE, tf

COLUMNS = ("actions", "rewards", "discounts", "next_legal", "weights", "shown_returns")


class Gradients(NamedTuple):
    """What one batch has to teach."""

    by_weight: list[tf.Tensor]
    loss: Any
    mean_q: Any
    errors: Any  # one for each row of the batch


Network = Callable[..., tf.Tensor]  # (a batch's states, training=False) -> Q-values, in units
Compute = Callable[[Any, Network, Network], Gradients]  # (batch, online, target)


class GradientRunner:
    """Gradients change no weight, so the result never depends on when they are computed."""

    def __init__(self, online: Any, target: Any, eager: bool) -> None:
        self._online, self._target, self._eager = online, target, eager
        self._graphs: dict[bool, Graph] = {}  # for the fast path and for the plain one
        self._ahead: Future[Gradients] | None = None
        # Batch normalisation and dropout do change the model, so they cannot run ahead.
        frozen = sum(len(layer.weights) for layer in online.model.layers if not layer.trainable)
        stateful = len(online.model.non_trainable_variables) > frozen
        self._worker = None if stateful or eager or ONE_CORE else ThreadPoolExecutor(1, "gradients")
        if self._worker:  # it needs Python for moments, and a game may keep that for 5 ms each time
            sys.setswitchinterval(min(sys.getswitchinterval(), 2e-5))

    def run_ahead(self, compute: Compute, batch: Any) -> None:
        """Begin on the batch that the next `run` will ask for."""
        if batch and self._worker:
            self._ahead = self._worker.submit(self._run, compute, batch)

    def run(self, compute: Compute, batch: Any) -> Gradients:
        ahead, self._ahead = self._ahead, None
        return ahead.result() if ahead else self._run(compute, batch)

    def close(self) -> None:
        if self._worker:
            self._worker.shutdown()

    def _run(self, compute: Compute, batch: Any) -> Gradients:
        fast = self._online.goes_fast(batch.states)
        path = self._online.path(fast)
        columns = {name: getattr(batch, name) for name in COLUMNS}
        if fast not in self._graphs:
            online, target = (partial(_q_values, q, fast) for q in (self._online, self._target))

            def graph(columns: list[tf.Tensor], states: Any, next_states: Any) -> Gradients:
                named = dict(zip(COLUMNS, columns, strict=True))
                tensors = batch._replace(states=states, next_states=next_states, **named)
                found = compute(tensors, online, target)
                return found._replace(by_weight=list(map(tf.convert_to_tensor, found.by_weight)))

            specs = [tf.TensorSpec((None, *c.shape[1:]), c.dtype) for c in columns.values()]
            signature = [specs, path.signature, path.signature]
            self._graphs[fast] = compiled(graph, signature, self._eager)
        *by_weight, loss, mean_q, errors = self._graphs[fast](
            *columns.values(), *path.inputs(batch.states), *path.inputs(batch.next_states)
        )
        return Gradients(by_weight, loss.numpy(), mean_q.numpy(), errors.numpy())


def _q_values(q_function: Any, fast: bool, inputs: Any, training: bool = False) -> tf.Tensor:
    return q_function.in_units(q_function.path(fast).apply(inputs, training))
