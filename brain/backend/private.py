"""The only two calls into private parts of TensorFlow and Keras. Each has a test of its own."""

from collections.abc import Callable
from typing import Any


def unchecked_call(graph: Any) -> Callable[..., list[Any]]:
    """A concrete function, without the check of its signature, which takes longer than acting."""
    run, variables = graph.inference_fn.call_flat, graph.captured_inputs
    return lambda *tensors: run(*tensors, *variables)


def readers_of(tensor: Any) -> int:
    """How many layers take this Keras tensor as an input."""
    return len(tensor._keras_history.operation._outbound_nodes)
