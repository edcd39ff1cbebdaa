"""The proof: walk every state that a bird can reach, over every sequence of gaps.

A state is the game's variables together with the stack of frames. The network is a function of
the stack, and the next gap is the only chance there is. So once a breadth-first walk finds no
new state and has met no death, there is none.

Computers round differently, so where the two Q-values are nearly equal it walks both actions.
"""

import hashlib
import itertools
import math
from collections.abc import Callable, Iterable

import numpy as np

from game.compiling import compiled
from game.flappy_bird.games import Games
from game.flappy_bird.rules import GAME

AT_ONCE = 1024  # states
ROUNDING = 1e-4  # of the larger Q-value, or of 1. Floats of 32 bits err by a hundredth of this
QValues = Callable[[np.ndarray], np.ndarray]  # of frames packed into bits: (n, depth, 800)
START = DEATH = -1  # in place of a state's number
# One way to get from a state to another, how likely it is, and what happens on it.
MOVE = np.dtype([("source", "i4"), ("goal", "i4"), ("chance", "f4"), ("pipes", "i1")])
# A state as it was first reached: from where, and the top of any gap that was made on the way.
VISIT = np.dtype([("game", GAME), ("source", "i4"), ("gap", "i2")])


class Walk:
    def __init__(
        self, games: Games, stack_depth: int, q_values: QValues, rounding: float = ROUNDING
    ) -> None:
        self._games, self._q_values, self._rounding = games, q_values, rounding
        self._tops = self._games.rules.gap_tops.tolist()
        # A move under way carries the game as it was at each frame: smaller than the frames.
        stack = [("past", GAME, (stack_depth,)), ("frames", "i4", (stack_depth,))]
        self._arrival = np.dtype([*stack, ("move", MOVE), ("gap", "i2")])
        self._frames: dict[bytes, int] = {}  # each of these three numbers what it has met
        self._stacks: dict[bytes, int] = {}
        self._states: dict[bytes, int] = {}
        self._chance_of_flap = np.zeros(0, np.float32)  # for each stack: 0, 1/2 or 1
        self._visits: list[np.ndarray] = []
        self._moves: list[np.ndarray] = []
        self.fatal: list[int] = []  # the states from which it dies, the nearest first
        self.gave_up, self._depth = False, 0

    @property
    def states(self) -> int:
        return len(self._states)

    @property
    def has_met_a_tie(self) -> bool:
        return bool((self._chance_of_flap == 0.5).any())

    def run(
        self,
        max_states: int,
        report: Callable[[float, int], None] = lambda *_: None,
        past_a_death: bool = False,
    ) -> Walk:
        frontier = self._starts()
        while len(frontier):
            following, waiting, self._depth = [], len(frontier), self._depth + 1
            for arrivals in np.split(frontier, range(AT_ONCE, len(frontier), AT_ONCE)):
                following.append(self._moves_from(*self._new_among(arrivals)))
                waiting += len(following[-1]) - len(arrivals)
                report(self.states / (self.states + 20 * waiting), self.states)  # a guess
                self.gave_up = max(self.states, waiting) > max_states
                if self.gave_up or (self.fatal and not past_a_death):
                    return self
            frontier = np.concatenate(following)
        return self

    def fatal_gaps(self) -> list[int]:
        """The tops of the shortest sequence of gaps that kills the bird."""
        path = _path_to(self.fatal[0], np.concatenate(self._visits))
        return [*path["game"]["gap_top"][0, :2].tolist(), *path["gap"][path["gap"] > 0].tolist()]

    def before_deaths(self, decisions: range, most: int) -> np.ndarray:
        """The games as they were so many `decisions` before some of the deaths."""
        visits = np.concatenate(self._visits)
        paths = [_path_to(state, visits) for state in self.fatal[:: 1 + len(self.fatal) // most]]
        return np.concatenate(
            [path["game"][-min(n, len(path)) :][:1] for path in paths for n in decisions]
        )

    def pipes_per_death(self, decisions: int) -> float:
        """Exactly, over all episodes of that length. It takes a walk that went past the deaths."""
        if not self.fatal:
            return math.inf
        moves = np.concatenate(self._moves)
        pipes, deaths = _expected(moves, self.states, max(decisions, self._depth))
        return pipes / deaths if deaths else math.inf

    def _starts(self) -> np.ndarray:
        starts = np.zeros(len(self._tops) ** 2, self._arrival)
        starts["move"]["source"], starts["move"]["chance"] = START, 1 / len(starts)
        for start, tops in zip(starts, itertools.product(self._tops, repeat=2), strict=True):
            games = self._load(start["past"][:1], *tops)
            games.reset()
            start["past"][:] = games.state["game"]
        starts["frames"] = self._frame_numbers(starts["past"][:, -1])[:, None]
        return starts

    def _new_among(self, arrivals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Note where each arrives. Returns the new states, and for each its chance of a flap."""
        for counter in ("score", "frame", "pipes_made"):  # they grow for ever, and affect nothing
            arrivals["past"][counter] = 0
        frames = _as_bytes(arrivals["frames"])
        stacks, firsts = _number(self._stacks, frames)
        self._decide(arrivals["past"][firsts])
        keys = map(bytes.__add__, _as_bytes(arrivals["past"][:, -1]), frames, strict=True)
        arrivals["move"]["goal"], firsts = _number(self._states, keys)
        self._moves.append(arrivals["move"].copy())

        new, visits = arrivals[firsts], np.zeros(len(firsts), VISIT)
        visits["game"], visits["source"] = new["past"][:, -1], new["move"]["source"]
        visits["gap"] = new["gap"]
        self._visits.append(visits)
        return new, self._chance_of_flap[stacks[firsts]]

    def _decide(self, pasts: np.ndarray) -> None:
        if len(pasts):
            glide, flap = self._q_values(self._drawn(pasts.ravel()).reshape(*pasts.shape, -1)).T
            size = np.maximum(1, np.maximum(np.abs(glide), np.abs(flap)))
            chances = np.where(np.abs(flap - glide) < self._rounding * size, 0.5, flap > glide)
            self._chance_of_flap = np.append(self._chance_of_flap, chances.astype(np.float32))

    def _moves_from(self, states: np.ndarray, chance_of_flap: np.ndarray) -> np.ndarray:
        chances = np.column_stack([1 - chance_of_flap, chance_of_flap])
        which, actions = np.nonzero(chances)
        before = states[which]
        before["move"]["source"], before["move"]["chance"] = (
            before["move"]["goal"],
            chances[which, actions],
        )
        after = self._stepped(before, actions, self._tops[0])
        dead = after["past"]["dead"][:, -1]
        after["move"]["goal"][dead] = DEATH
        self._moves.append(after["move"][dead])
        self.fatal += after["move"]["source"][dead].tolist()

        forks = (after["gap"] > 0) & ~dead
        before["move"]["chance"] /= len(self._tops)
        branches = [
            self._stepped(before[forks], actions[forks], top) for top in self._tops if forks.any()
        ]
        return np.concatenate([after[~forks & ~dead], *branches])

    def _stepped(self, before: np.ndarray, actions: np.ndarray, next_top: int) -> np.ndarray:
        after = before.copy()
        if len(before):
            games = self._load(before["past"][:, -1], next_top)
            games.step(actions)
            now = games.state["game"]
            for name, newest in (("past", now), ("frames", self._frame_numbers(now))):
                after[name][:, :-1], after[name][:, -1] = before[name][:, 1:], newest
            after["gap"], after["move"]["pipes"] = next_top * now["pipes_made"], now["score"]
        return after

    def _frame_numbers(self, records: np.ndarray) -> np.ndarray:
        digests = (hashlib.sha256(frame).digest() for frame in self._drawn(records))
        return _number(self._frames, digests)[0]

    def _drawn(self, records: np.ndarray) -> np.ndarray:
        return np.packbits(self._load(records).frames()).reshape(len(records), -1)

    def _load(self, records: np.ndarray, *next_tops: int) -> Games:
        """The real game, set to those states, with those gaps to come."""
        games = self._games
        games.n = len(records)
        games.state = {"game": records.copy(), "rng": np.zeros((games.n, 1), np.uint64)}
        games.rules = games.rules._replace(first_gaps=np.array(next_tops, np.int64))
        return games


def _as_bytes(rows: np.ndarray) -> list[bytes]:
    return np.frombuffer(rows.tobytes(), f"V{rows.nbytes // len(rows)}").tolist()


def _number(known: dict[bytes, int], keys: Iterable[bytes]) -> tuple[np.ndarray, np.ndarray]:
    """Each key's number, and where each of those that were not yet known comes first."""
    count = len(known)
    numbers = np.array([known.setdefault(key, len(known)) for key in keys])
    distinct, firsts = np.unique(numbers, return_index=True)
    return numbers, firsts[distinct >= count]


def _path_to(state: int, visits: np.ndarray) -> np.ndarray:
    path = []
    while state != START:
        path.append(state)
        state = visits["source"][state]
    return visits[path[::-1]]


@compiled(nogil=True)
def _expected(moves: np.ndarray, states: int, decisions: int) -> tuple[float, float]:
    """Let probability flow along the moves. The last place, -1, is the start and then death."""
    here, pipes, deaths = np.zeros(states + 1), 0.0, 0.0
    here[START] = 1
    for _ in range(1 + decisions):
        there = np.zeros(states + 1)
        for move in moves:
            if here[move["source"]]:
                flow = here[move["source"]] * move["chance"]
                there[move["goal"]] += flow
                pipes += flow * move["pipes"]
        here, deaths = there, deaths + there[DEATH]
        here[DEATH] = 0
    return pipes, deaths
