"""Python functions of tensors, compiled into TensorFlow graphs."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from brain.backend.private import unchecked_call
from brain.backend.tensorflow import on_device, tf

Graph = Callable[..., list[tf.Tensor]]
AT_ONCE = 256
_tracing = threading.Lock()  # two threads share a model's layers


def compiled(function: Callable[..., Any], signature: Sequence[Any], eager: bool = False) -> Graph:
    """Trace `function` into one graph: a flat list of arrays goes in, and one of tensors out.

    With `eager` it takes and gives the same, but Python runs it line by line.
    """

    def placed(*arguments: Any) -> Any:
        with on_device():
            return function(*arguments)

    def line_by_line(*tensors: tf.Tensor) -> list[tf.Tensor]:
        return tf.nest.flatten(placed(*tf.nest.pack_sequence_as(signature, tensors)))

    run: Graph = line_by_line
    if not eager:
        with _tracing:
            graph = tf.function(placed, autograph=False).get_concrete_function(*signature)
        run = unchecked_call(graph)
    return lambda *arrays: run(
        *(tf.constant(a) if isinstance(a, np.ndarray) else a for a in arrays)
    )


def in_few_sizes(function: Callable[[np.ndarray], tf.Tensor], rows: np.ndarray) -> np.ndarray:
    """`function(rows)`, in batches of only four sizes to each doubling, up to AT_ONCE.

    TensorFlow keeps megabytes for each size that it meets, and an evaluation meets them all.
    """
    if len(rows) > AT_ONCE:
        parts = np.split(rows, range(AT_ONCE, len(rows), AT_ONCE))
        return np.concatenate([in_few_sizes(function, part) for part in parts])
    missing = -len(rows) % 2 ** max(0, len(rows).bit_length() - 3)
    filled_up = np.concatenate([rows, rows[:missing]]) if missing else rows
    return function(filled_up).numpy()[: len(rows)]
