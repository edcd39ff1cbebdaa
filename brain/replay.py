"""The replay memory. It keeps each frame once, and rebuilds states and returns when sampled.

Time runs down the rows of a ring, and each game has a column. A row holds the frame that a
decision saw and what came of it. The newest row has only its frame so far.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from brain import schedules
from brain.frames import FrameRing
from brain.rewards import RewardScale
from brain.settings import Settings
from brain.sum_tree import SumTree

NO_ACTION = -1
RECORD = np.dtype(
    [
        ("action", "i4"),  # NO_ACTION where a game was given up for a fresh start
        ("greedy", "?"),
        ("reward", "f4"),
        ("terminal", "?"),
        ("truncated", "?"),
    ]
)


class Decision(NamedTuple):
    """What came of one decision in each game."""

    action: np.ndarray
    reward: np.ndarray
    terminal: np.ndarray
    truncated: np.ndarray
    greedy: np.ndarray | bool = False  # whether the action was the network's best

    @property
    def ended(self) -> np.ndarray:
        return self.terminal | self.truncated


# By game: the frame on which a time limit fell, and the legal moves there, if the game has any.
LastStates = dict[int, tuple[np.ndarray, np.ndarray | None]]


class Batch(NamedTuple):
    states: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray  # the discounted sum over n steps
    discounts: np.ndarray  # gamma**n, or 0 if the game ended within them
    next_states: np.ndarray
    next_legal: np.ndarray  # (batch, actions): which actions the next state allows
    weights: np.ndarray  # 1, except in prioritized replay
    shown_returns: np.ndarray  # all that a teacher got from there on; -inf in the brain's own rows
    times: np.ndarray
    games: np.ndarray


class Replay:
    def __init__(self, settings: Settings, games: int, actions: int, unit: float = 1.0) -> None:
        self._settings, self._games = settings, games
        self._rows = math.ceil(settings.replay_size / games) + settings.stack_depth
        self.ring = FrameRing(self._rows, games, settings)
        self.records = np.zeros((self._rows, games), RECORD)
        self.scale = RewardScale(settings, unit)
        self._rewarded = 0  # records with a reward
        self._illegal = np.zeros((self._rows, games, actions), bool)
        self._has_illegal_moves = False
        self._last_states: dict[int, np.ndarray] = {}  # by slot: a frame, then its illegal moves

    @property
    def times(self) -> range:
        """The times whose outcome is known, and whose stack the ring still holds."""
        oldest = max(0, self.ring.now - self._rows + self._settings.stack_depth)
        # A state's legal moves come with its own decision, so the newest step must wait for them.
        return range(oldest, self.ring.now - self._has_illegal_moves)

    def start(self, frames: np.ndarray) -> None:
        """Begin new games. Those in progress are truncated."""
        if self.ring.now < 0:
            self.ring.append(frames, new_game=True)
        else:
            no = np.zeros(self._games, bool)
            unplayed = np.full(self._games, NO_ACTION)
            self.store(Decision(unplayed, reward=no, terminal=no, truncated=~no), frames)

    def store(
        self,
        decision: Decision,
        next_frames: np.ndarray,
        legal: np.ndarray | None = None,
        last_states: LastStates | None = None,
    ) -> None:
        """`legal` is what the games allowed when the decision was made."""
        self._has_illegal_moves |= legal is not None
        if self._has_illegal_moves:
            self._illegal[self.ring.now % self._rows] = False if legal is None else ~legal
        self._keep_last_states(decision.truncated, last_states or {})
        row = self.records[self.ring.now % self._rows]
        self._rewarded -= int(np.count_nonzero(row["reward"]))
        for name, values in decision._asdict().items():
            row[name] = values
        self._rewarded += int(np.count_nonzero(row["reward"]))
        has_learned = self.ring.now * self._games > self._settings.warmup
        self.scale.count(row["reward"], has_learned)
        self.ring.append(next_frames, new_game=decision.ended)

    def _keep_last_states(self, truncated: np.ndarray, shown: LastStates) -> None:
        first = self.ring.now % self._rows * self._games
        for game in np.flatnonzero(self.records[self.ring.now % self._rows]["truncated"]).tolist():
            self._last_states.pop(first + game, None)  # its record is about to be replaced
        for game, (frame, legal) in shown.items():
            if truncated[game] and (legal is not None or not self._has_illegal_moves):
                illegal = np.zeros_like(self._illegal[0, 0]) if legal is None else ~legal.ravel()
                self._last_states[first + game] = np.concatenate([frame, illegal])

    def sample(self, rng: np.random.Generator, beta: float = 1.0, less: int = 0) -> Batch | None:
        """A uniform batch, or None if there is nothing to learn from. It has no use for beta."""
        if not self.times:
            return None
        size = self._settings.batch_size - less
        times = rng.integers(self.times.start, self.times.stop, 2 * size)
        games = rng.integers(self._games, size=2 * size)
        usable = np.flatnonzero(self._can_sample(times, games))
        if not len(usable):
            return None
        chosen = np.resize(usable, size)
        return self.batch(times[chosen], games[chosen])

    def update_priorities(self, batch: Batch, errors: np.ndarray) -> None:
        """Hear how wrong the network was about a batch. Uniform replay does not care."""

    def _can_sample(self, times: np.ndarray, games: np.ndarray) -> np.ndarray:
        held = (times >= self.times.start) & (times < self.times.stop)
        return held & (self.records["action"][times % self._rows, games] != NO_ACTION)

    def horizon(self) -> tuple[float, int]:
        rewarded_share = self._rewarded / max(self.records[: self.ring.now].size, 1)
        return schedules.horizon(self._settings, rewarded_share)

    def batch(self, times: np.ndarray, games: np.ndarray) -> Batch:
        """The n-step transitions that begin at those times in those games."""
        gamma, n_steps = self.horizon()
        offsets = np.arange(n_steps)
        later = times[:, None] + offsets
        steps = self.records[later % self._rows, games[:, None]]

        # A return runs on while the game does, and while play is greedy: after a random
        # move the rewards no longer tell what the first action was worth.
        goes_on = self._can_sample(later, games[:, None]) & steps["greedy"]
        goes_on[:, 1:] &= ~(steps["terminal"] | steps["truncated"])[:, :-1]
        goes_on[:, 0] = True
        counted = np.logical_and.accumulate(goes_on, axis=1)

        length = counted.sum(axis=1)
        rewards = (counted * self.scale.in_units(steps["reward"]) * gamma**offsets).sum(axis=1)
        ended = (counted & steps["terminal"]).any(axis=1)
        cut_short = (counted & steps["truncated"]).any(axis=1)
        next_states, next_legal = self._next_states(times + length, games, cut_short)
        return Batch(
            states=self.ring.stacks(times, games),
            actions=steps["action"][:, 0].copy(),
            rewards=rewards.astype(np.float32),
            discounts=np.where(ended, 0, gamma**length).astype(np.float32),
            next_states=next_states,
            next_legal=next_legal,
            weights=np.ones(len(times), np.float32),
            shown_returns=np.full(len(times), -np.inf, np.float32),
            times=times,
            games=games,
        )

    def _next_states(
        self, times: np.ndarray, games: np.ndarray, cut_short: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A time limit is no death, so the return goes on from the state in which it fell.

        The ring has the next episode's first frame there. If the game never showed the true one,
        the state before it stands in.
        """
        times = times - cut_short
        states, illegal = self.ring.stacks(times, games), self._illegal[times % self._rows, games]
        for i in np.flatnonzero(cut_short):
            last = self._last_states.get(times[i] % self._rows * self._games + games[i])
            if last is not None:
                frame, illegal[i] = np.split(last, [states.shape[2]])
                states[i] = [*states[i, 1:], frame]
        return states, ~illegal

    def export_state(self) -> dict[str, Any]:
        return {
            "ring": self.ring.export_state(),
            "records": self.records[: self.ring.now + 1],
            "scale": self.scale.export_state(),
            "illegal": self._illegal[: self.ring.now + 1] if self._has_illegal_moves else None,
            "last_slots": np.array(list(self._last_states), int),
            "last_states": np.array(list(self._last_states.values()), np.uint8),
        }

    def restore_state(self, state: dict[str, Any]) -> None:
        self.ring.restore_state(state["ring"])
        self.records[: self.ring.now + 1] = state["records"]
        self._rewarded = int(np.count_nonzero(self.records["reward"]))
        self.scale.restore_state(state["scale"])
        self._has_illegal_moves = state["illegal"] is not None
        if self._has_illegal_moves:
            self._illegal[: self.ring.now + 1] = state["illegal"]
        slots = state["last_slots"].tolist()
        self._last_states = dict(zip(slots, state["last_states"], strict=True))


class PrioritizedReplay(Replay):
    """Samples a transition in proportion to a power of its last error (Schaul et al. 2016)."""

    def __init__(self, settings: Settings, games: int, actions: int, unit: float = 1.0) -> None:
        super().__init__(settings, games, actions, unit)
        self.priorities = SumTree(self.records.size)
        self._highest = 1.0

    def store(self, *arguments: Any, **keywords: Any) -> None:
        super().store(*arguments, **keywords)
        games = np.arange(self._games)
        # One time has just become too old. The newest gets top priority, so that it is seen soon.
        for time in (self.times.start - 1, self.times.stop - 1):
            times = np.full(self._games, time)
            self._set(times, games, self._highest * self._can_sample(times, games))

    def sample(self, rng: np.random.Generator, beta: float = 1.0, less: int = 0) -> Batch | None:
        if not self.priorities.total:
            return None
        slots = self.priorities.sample(self._settings.batch_size - less, rng)
        rows, games = np.divmod(slots, self._games)
        weights = self.priorities[slots] ** -beta
        batch = self.batch(self.ring.now - (self.ring.now - rows) % self._rows, games)
        return batch._replace(weights=(weights / weights.max()).astype(np.float32))

    def update_priorities(self, batch: Batch, errors: np.ndarray) -> None:
        priorities = (np.abs(errors) + 1e-6) ** self._settings.priority_exponent
        self._highest = max(self._highest, float(priorities.max()))
        held = self._can_sample(batch.times, batch.games)
        self._set(batch.times[held], batch.games[held], priorities[held])

    def _set(self, times: np.ndarray, games: np.ndarray, priorities: np.ndarray) -> None:
        self.priorities[times % self._rows * self._games + games] = priorities

    def export_state(self) -> dict[str, Any]:
        return super().export_state() | {"tree": self.priorities.nodes, "highest": self._highest}

    def restore_state(self, state: dict[str, Any]) -> None:
        super().restore_state(state)
        self.priorities.nodes[:], self._highest = state["tree"], state["highest"]
