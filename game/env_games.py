"""Many games side by side, out of `Env`s that run in this process or each in its own."""

import abc
from collections.abc import Iterable, Mapping
from typing import Any

import cv2
import numpy as np

from game.base import BaseGames
from game.env import Env, Status
from game.errors import GameError
from game.preprocessing import FRAME

SAMPLE_STEPS = 50


class Nearby:
    """A link to an `Env` in this process. outside/process.py has one to another process."""

    def __init__(self, env: Env) -> None:
        self.env = env

    def ask(self, method: str, *arguments: Any) -> None:
        self._answer = getattr(self.env, method)(*arguments)

    def answer(self) -> Any:
        return self._answer

    def pixels(self) -> Any:
        return self.env.render()


class EnvGames(BaseGames):
    """Its frames are the screens as they are, rows first."""

    x_first, gives_screens, is_costly = False, True, True

    @abc.abstractmethod
    def _link(self, seed: int) -> Any:
        """A link to a new game, which has been asked for its status."""

    @abc.abstractmethod
    def _release(self, link: Any) -> None: ...

    def _set_up(self) -> None:
        self.links = [self._link(int(own) % 2**31) for own in self.state["rng"][:, 0]]
        self._has_failed = False
        self._status: list[Status] = self._answers(range(self.n))

    def _call(self, method: str, arguments: Mapping[int, tuple]) -> list[Any]:
        """All are asked before any is waited for, so that processes work at the same time."""
        self._has_failed = True
        for index, its in arguments.items():
            self.links[index].ask(method, *its)
        answers, self._has_failed = self._answers(arguments), False
        return answers

    def _answers(self, which: Iterable[int]) -> list[Any]:
        # The last to be asked is waited for first: by then the others' answers are there too.
        return [self.links[index].answer() for index in reversed(list(which))][::-1]

    def _play_decision(self, actions: np.ndarray, outcomes: np.ndarray) -> None:
        how = self.frames_per_action, self.repeats_action
        self._status = self._call("step", {i: (a, *how) for i, a in enumerate(actions.tolist())})
        outcomes[:] = [(*status[:4], False) for status in self._status]
        if not (np.isfinite(outcomes["reward"]) & np.isfinite(outcomes["score"])).all():
            self._has_failed = True
            raise GameError("The game gave a reward or a score that is NaN or infinite.")

    def _reset(self, which: np.ndarray) -> None:
        arguments = dict.fromkeys(which.tolist(), ())
        for index, status in zip(arguments, self._call("reset", arguments), strict=True):
            self._status[index] = status

    def legal(self) -> np.ndarray | None:
        masks, everything = [status[4] for status in self._status], [True] * len(self.action_names)
        return np.array([mask or everything for mask in masks]) if any(masks) else None

    def last_states(self, which: list[int]) -> dict[int, tuple[np.ndarray, np.ndarray | None]]:
        legal, shown = self.legal(), [index for index in which if not self._status[index][5]]
        return {i: (self._frame(i), None if legal is None else legal[i]) for i in shown}

    def frames(self) -> np.ndarray:
        first = self._frame(0)
        frames = np.empty((self.n, *first.shape), first.dtype)
        frames[0] = first
        for index in range(1, self.n):
            if (frame := self._frame(index, place := frames[index])) is not place:
                place[...] = frame
        return frames

    def sample_frame(self) -> np.ndarray:
        """A grey screen may begin in black and white, so this plays on to look for shades."""
        frame, rng = self._frame(0), np.random.default_rng(0)
        for _ in range(SAMPLE_STEPS):
            if frame.shape != (FRAME, FRAME) or not np.isin(frame, (0, 1, 255)).all():
                break
            legal = self.legal()
            wishes = rng.random((self.n, len(self.action_names))) * (1 if legal is None else legal)
            outcome = self.step(wishes.argmax(axis=1))
            self.reset(outcome.terminal | outcome.truncated)
            frame = self._frame(0)
        return frame

    def _frame(self, index: int, room: np.ndarray | None = None) -> np.ndarray:
        """It may be drawn straight into `room`, which spares a copy."""
        return self.screen(index)

    def screen(self, index: int = 0) -> np.ndarray:
        return self.links[index].pixels()

    def picture(self, index: int = 0, progress: float = 1.0) -> np.ndarray:
        columns = cv2.transpose(self.screen(index))
        return columns if columns.ndim == 3 else cv2.cvtColor(columns, cv2.COLOR_GRAY2RGB)

    def keep(self, mask: np.ndarray) -> None:
        super().keep(mask)
        for index in np.flatnonzero(np.logical_not(mask)):
            self._release(self.links[index])
        self.links = [self.links[index] for index in np.flatnonzero(mask)]
        self._status = [self._status[index] for index in np.flatnonzero(mask)]

    def close(self) -> None:
        self.keep(np.zeros(self.n, bool))

    def export_state(self) -> dict[str, Any]:
        if self._has_failed:  # some games have moved, and others have not
            return {}
        states = self._call("export_state", dict.fromkeys(range(self.n), ()))
        return {f"env{index}": state for index, state in enumerate(states) if state}

    def restore_state(self, state: Mapping[str, Any]) -> None:
        if set(state) != {f"env{index}" for index in range(self.n)}:
            raise ValueError("That state is of another game or number of games.")
        self._status = self._call("restore_state", {i: (state[f"env{i}"],) for i in range(self.n)})
