"""The three calls of the game loop, for a network that only plays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brain import frames
from brain.backend.q_function import QFunction
from brain.errors import UserError
from brain.replay import Decision


class Actor:
    """Plays one game greedily, or `games` of them with a leading axis on every argument."""

    def __init__(self, q_function: QFunction, actions: int, games: int | None = None) -> None:
        self.q_function, self.actions, self.games = q_function, actions, games
        self.settings = q_function.settings
        self._stacks: np.ndarray | None = None
        self._q_values: np.ndarray | None = None  # of the present stacks, once asked for
        # With games side by side every call is a decision: the games skip the frames.
        self._frames_per_action = 1 if games else self.settings.frames_per_action
        self._held: Decision | None = None  # a decision whose frames are still being played
        self._frames_played = 0

    @property
    def stacks(self) -> np.ndarray:
        """Each game's present state, packed."""
        if self._stacks is None:
            raise RuntimeError("The brain has seen no frame yet: call setInitState(frame) first.")
        return self._stacks

    def setInitState(self, frame: ArrayLike) -> None:
        """Begin with the first frame of a game. A game in progress counts as truncated."""
        self._begin(frames.pack(frame, self.settings, self.games))

    def q_values(self) -> np.ndarray:
        """The Q-values that `getAction` chooses by."""
        return self._shaped(self._present_q_values().copy())

    def getAction(self) -> np.ndarray:
        """The next action, one-hot."""
        chosen = np.zeros(1, int) if self._held else self._choose()
        return self._shaped(np.eye(self.actions, dtype=np.float32)[chosen])

    def setPerception(
        self,
        frame: ArrayLike,
        action: ArrayLike,
        reward: ArrayLike,
        terminal: ArrayLike,
        truncated: ArrayLike = False,
    ) -> None:
        """Tell what `action` led to. After an ending, `frame` is the next game's first."""
        packed = frames.pack(frame, self.settings, self.games)
        played = self._action_numbers(action)
        rewards = self._column("reward", reward, np.float32)
        died = self._column("terminal", terminal, bool)
        cut = self._column("truncated", truncated, bool) & ~died

        if self._held:
            rewards = self._held.reward + rewards
            decision = self._held._replace(reward=rewards, terminal=died, truncated=cut)
        else:
            greedy = played == self._present_q_values().argmax(axis=1)
            decision = Decision(played, greedy, rewards, died, cut)
        self._frames_played += 1
        if self._frames_played < self._frames_per_action and not (died | cut).any():
            self._held = decision
        else:
            self._conclude(decision, packed)

    def _begin(self, packed: np.ndarray) -> None:
        self._see(frames.first_stacks(packed, self.settings))

    def _choose(self) -> np.ndarray:
        return self._present_q_values().argmax(axis=1)

    def _conclude(self, decision: Decision, packed: np.ndarray) -> None:
        self._see(frames.pushed(self.stacks, packed, decision.terminal | decision.truncated))

    def _see(self, stacks: np.ndarray | None) -> None:
        self._stacks, self._q_values, self._held, self._frames_played = stacks, None, None, 0

    def _present_q_values(self) -> np.ndarray:
        if self._q_values is None:
            self._q_values = self.q_function(self.stacks)
        return self._q_values

    def _shaped(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.games else rows[0]

    def _action_numbers(self, action: ArrayLike) -> np.ndarray:
        given = np.asarray(action)
        shape = (self.games, self.actions) if self.games else (self.actions,)
        if given.shape == shape:
            rows = given.reshape(-1, self.actions)
            numbers = rows.argmax(axis=1)
            if (rows == np.eye(self.actions)[numbers]).all():
                return numbers
        raise UserError(
            f"The action must be one-hot with shape {shape}, as getAction() gives it, "
            f"but {np.array2string(given, threshold=12)} arrived."
        )

    def _column(self, name: str, values: ArrayLike, kind: type) -> np.ndarray:
        given, count = np.asarray(values), self.games or 1
        if given.shape not in ((), (count,)) or given.dtype.kind not in "buif":
            raise UserError(
                f"{name} must be one number for each game ({count}), "
                f"but {given.dtype} of shape {given.shape} arrived."
            )
        if not (np.abs(given.astype(float)) < 1e30).all():  # NaN fails this too
            raise UserError(f"The game gave a {name} that is NaN or infinite: {given}.")
        return np.full(count, given, kind)

    def export_state(self) -> dict[str, Any]:
        held = self._held._asdict() if self._held else None
        return {"stacks": self._stacks, "held": held, "frames_played": self._frames_played}

    def restore_state(self, state: dict[str, Any]) -> None:
        self._see(state["stacks"])
        self._held = Decision(**state["held"]) if state["held"] else None
        self._frames_played = state["frames_played"]
