"""The proof: walk every state that a bird can reach, over every sequence of gaps.

A state is the game's variables together with the stack of frames. The network is a function of
the stack, and the next gap is the only chance there is. So once a breadth-first walk finds no
new state and has met no death, there is none.
"""

import hashlib
import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from game.flappy_bird.games import Games

AT_ONCE = 256  # states
QValues = Callable[[np.ndarray], np.ndarray]  # of frames packed into bits: (n, depth, 800)


@dataclass
class Verdict:
    states: int = 0
    margin: float = math.inf  # the smallest difference between the two Q-values
    fatal_gaps: list[int] = field(default_factory=list)
    gave_up: bool = False


class Walk:
    def __init__(self, games: Games, stack_depth: int, q_values: QValues) -> None:
        self._games, self._q_values = games, q_values
        self._tops = self._games.rules.gap_tops.tolist()
        # A state carries the game as it was at each frame of its stack: smaller than the frames.
        past = ("past", self._games.state["game"].dtype, (stack_depth,))
        self._state = np.dtype([past, ("gap", "i8")])
        self._gaps: list[tuple[int, int]] = []  # the number of the gap before (or -1), and a top
        self._seen: set[bytes] = set()
        self.verdict = Verdict()

    def run(
        self, max_states: int, report: Callable[[float, int], None] = lambda *_: None
    ) -> Verdict:
        frontier = self._starts()
        while len(frontier):
            following, waiting = [], 0
            for start in range(0, len(frontier), AT_ONCE):
                following.append(self._successors(frontier[start : start + AT_ONCE]))
                waiting += len(following[-1])
                seen, unseen = (
                    self.verdict.states,
                    waiting + max(len(frontier) - start - AT_ONCE, 0),
                )
                report(seen / (seen + 20 * unseen), seen)  # a guess at the share that is done
                self.verdict.gave_up = max(self.verdict.states, waiting) > max_states
                if self.verdict.fatal_gaps or self.verdict.gave_up:
                    return self.verdict
            frontier = np.concatenate(following)
        return self.verdict

    def _starts(self) -> np.ndarray:
        starts = np.zeros(len(self._tops) ** 2, self._state)
        for start, (first, second) in zip(
            starts, itertools.product(self._tops, repeat=2), strict=True
        ):
            games = self._load(start["past"][:1], first, second)
            games.reset()
            start["past"][:] = games.state["game"]
            start["gap"] = self._note_gap(self._note_gap(-1, first), second)
        return starts

    def _successors(self, states: np.ndarray) -> np.ndarray:
        for counter in ("score", "frame", "pipes_made"):  # they grow for ever, and affect nothing
            states["past"][counter] = 0
        drawn = self._load(states["past"].ravel()).frames()
        stacks = np.packbits(drawn).reshape(*states["past"].shape, -1)
        new = [
            self._is_new(game, stack)
            for game, stack in zip(states["past"][:, -1], stacks, strict=True)
        ]
        states = states[new]
        if not len(states):
            return states
        q_values = self._q_values(stacks[new])
        self.verdict.states += len(states)
        self.verdict.margin = min(self.verdict.margin, float(np.ptp(q_values, axis=1).min()))

        actions = q_values.argmax(axis=1)
        after = self._stepped(states, actions, self._tops[0])
        if (dead := after["past"]["dead"][:, -1]).any():
            self.verdict.fatal_gaps = self._gaps_up_to(states["gap"][dead][0])
        forks = after["past"]["pipes_made"][:, -1] > 0
        branches = [after[~forks]]
        for top in self._tops if forks.any() else ():
            branches.append(self._stepped(states[forks], actions[forks], top))
            branches[-1]["gap"] = [self._note_gap(gap, top) for gap in states["gap"][forks]]
        return np.concatenate(branches)

    def _stepped(self, states: np.ndarray, actions: np.ndarray, next_top: int) -> np.ndarray:
        games = self._load(states["past"][:, -1], next_top)
        games.step(actions)
        after = states.copy()
        after["past"] = np.column_stack([states["past"][:, 1:], games.state["game"]])
        return after

    def _load(self, records: np.ndarray, *next_tops: int) -> Games:
        """The real game, set to those states, with those gaps to come."""
        games = self._games
        games.n = len(records)
        games.state = {"game": records.copy(), "rng": np.zeros((games.n, 1), np.uint64)}
        games.rules = games.rules._replace(first_gaps=np.array(next_tops, np.int64))
        return games

    def _is_new(self, game: np.void, stack: np.ndarray) -> bool:
        known = len(self._seen)
        self._seen.add(hashlib.sha256(game.tobytes() + stack.tobytes()).digest())
        return len(self._seen) > known

    def _note_gap(self, before: int, top: int) -> int:
        self._gaps.append((before, top))
        return len(self._gaps) - 1

    def _gaps_up_to(self, gap: int) -> list[int]:
        tops: list[int] = []
        while gap >= 0:
            gap, top = self._gaps[gap]
            tops.insert(0, top)
        return tops
