"""Proportional prioritized replay (Schaul et al. 2016), on a sum tree."""

import numpy as np

from brain.backend.compiling import machine_code


class SumTree:
    """Node 1 is the root, node i is the sum of nodes 2i and 2i + 1, and the leaves come last."""

    def __init__(self, size: int) -> None:
        self._first_leaf = 1 << (size - 1).bit_length()
        self.nodes = np.zeros(2 * self._first_leaf)

    @property
    def total(self) -> float:
        return float(self.nodes[1])

    def __getitem__(self, slots: np.ndarray) -> np.ndarray:
        return self.nodes[self._first_leaf + slots]

    def __setitem__(self, slots: np.ndarray, priorities: np.ndarray) -> None:
        _assign(self.nodes, self._first_leaf + slots, priorities.astype(np.float64))

    def sample(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """One slot from each of `count` equal stretches of the total, O(log n) each."""
        marks = (np.arange(count) + rng.random(count)) * self.total / count
        return _descend(self.nodes, marks) - self._first_leaf


@machine_code
def _assign(nodes: np.ndarray, leaves: np.ndarray, priorities: np.ndarray) -> None:
    for i, node in enumerate(leaves):
        nodes[node] = priorities[i]
        while node > 1:
            node //= 2
            nodes[node] = nodes[2 * node] + nodes[2 * node + 1]


@machine_code
def _descend(nodes: np.ndarray, marks: np.ndarray) -> np.ndarray:
    leaves = np.empty(len(marks), np.int64)
    for i, mark in enumerate(marks):
        node = 1
        while node < len(nodes) // 2:
            node *= 2
            if mark >= nodes[node] and nodes[node + 1] > 0:  # rounding must not reach a zero
                mark -= nodes[node]
                node += 1
        leaves[i] = node
    return leaves
