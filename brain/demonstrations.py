"""A teacher's episodes, as they were shown. They wait until the eyes can make frames of them."""

import itertools
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from brain.film import Film

SURVEYED = 500  # of their screens, at most: random play must still have the greater say


class Demonstration(NamedTuple):
    film: Film  # the screen on which each action was chosen
    actions: np.ndarray
    rewards: np.ndarray
    legal: np.ndarray  # (steps, actions)
    terminal: bool
    stride: int = 1  # steps in one decision
    repeats: bool = True  # whether the brain would play a decision's action in all of them

    def screens(self) -> Iterator[np.ndarray]:
        return itertools.islice(self.film.screens(), 0, None, self.stride)

    def decisions(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The action that best stands for each decision's steps, its reward and its legal moves."""
        starts, legal = np.arange(0, len(self.actions), self.stride), self.legal[:: self.stride]
        counts = np.add.reduceat(self.actions[:, None] == np.arange(legal.shape[1]), starts, 0, int)
        if not self.repeats:  # one flap counts for more than all the gliding around it
            counts[:, 1:] *= self.stride
        return (counts * legal).argmax(axis=1), np.add.reduceat(self.rewards, starts), legal


class Demonstrations(list[Demonstration]):
    def some_screens(self) -> Iterator[np.ndarray]:
        every = -(-sum(each.film.length for each in self) // SURVEYED)
        screens = itertools.chain.from_iterable(each.film.screens() for each in self)
        return itertools.islice(screens, 0, None, max(every, 1))

    def export_state(self) -> dict[str, Any]:
        return {str(n): one._asdict() | {"film": one.film._asdict()} for n, one in enumerate(self)}

    def restore_state(self, state: dict[str, Any]) -> None:
        self[:] = [Demonstration(**one | {"film": Film(**one["film"])}) for one in state.values()]
