"""Python functions of tensors, compiled into TensorFlow graphs."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from brain.backend.private import unchecked_call
from brain.backend.tensorflow import on_device, tf

Graph = Callable[..., list[tf.Tensor]]
_tracing = threading.Lock()  # two threads share a model's layers


def compiled(function: Callable[..., Any], signature: Sequence[Any] = ()) -> Graph:
    """Trace `function` into one graph: a flat list of arrays goes in, and one of tensors out."""

    def placed(*arguments: Any) -> Any:
        with on_device():
            return function(*arguments)

    with _tracing:
        graph = tf.function(placed, autograph=False).get_concrete_function(*signature)
    run = unchecked_call(graph)
    return lambda *arrays: run(
        *(tf.constant(a) if isinstance(a, np.ndarray) else a for a in arrays)
    )
