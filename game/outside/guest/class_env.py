"""A game that is an object, of either kind: what the two kinds share, and one with `frame_step`."""

import abc
import contextlib
import random
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from game.env import Env, Status
from game.errors import GameError
from game.outside.guest import controls, pixels
from game.outside.guest.names import is_number, own_score
from game.outside.guest.source import Source
from game.outside.guest.world import FRAME_MS, world

WARM_UP_STEPS = 100


class ClassEnv(Env, abc.ABC):
    game: Any
    has_clock = False

    def __init__(self, source: Source, make: Callable[[int], Any], seed: int | None) -> None:
        self.source, self._make = source, make
        self._begin(seed)

    @abc.abstractmethod
    def _begin(self, seed: Any) -> None: ...

    def _watch_score(self) -> None:
        """An episode's last points and the restart can come in one step, so we see every change."""
        self._scores: list[Any] = []  # the values that it took in this step
        self._first_score = self._rewards = 0.0
        kind: Any = type(self.game)
        scores, watched = self._scores, self.source.score or "score"

        def note(game: Any, name: str, value: Any) -> None:
            if name == watched and is_number(value):
                scores.append(value)
            kind.__setattr__(game, name, value)

        if is_number(getattr(self.game, watched, None)):
            self._first_score = getattr(self.game, watched)
            with contextlib.suppress(TypeError, AttributeError):  # not every class allows it
                changes = {"__setattr__": note, "__slots__": ()}
                self.game.__class__ = type(kind.__name__, (kind,), changes)

    def _call_step(self, method: Callable[[Any], Any], action: Any) -> Any:
        """Time passes even in a game that has no clock."""
        before, self._scores[:], world.frames = world.ms, [], 0
        result = method(action)
        if world.ms - before < 1:
            world.wait(FRAME_MS)
        else:
            self.has_clock = True
        return result

    def advise(self, name: str, actions: int) -> int:
        if not callable(method := getattr(self.game, name, None)):
            raise GameError(f"{type(self.game).__name__} has no method {name!r}.")
        given = np.asarray(method())
        action = given.argmax() if given.shape == (actions,) and given.sum() == 1 else given
        if action.ndim or action.dtype.kind not in "iub" or not 0 <= action < actions:
            shown = f"an array of shape {given.shape}" if given.ndim else repr(given.item())
            raise GameError(f"{name}() must give a number from 0 to {actions - 1}, not {shown}.")
        if self.legal and not self.legal[int(action)]:
            raise GameError(f"{name}() gave {action}, which is not legal now.")
        return int(action)

    def _note_score(self, reward: float, info: Mapping[str, Any]) -> None:
        own, first = own_score(self.source.score, info, self.game), self._first_score
        if own is None:
            own = self.score + reward
        elif own == first and (self.terminal or self.truncated) and self.score + reward != own:
            earlier = [value for value in self._scores if value != first]  # a restart wiped it
            follows_rewards = not self._scores and self.score == self._rewards and reward > 0
            own = earlier[-1] if earlier else self.score + reward * follows_rewards
        self.score, self._rewards = float(own), self._rewards + reward

    def export_state(self) -> dict[str, Any] | None:
        if not (hasattr(self.game, "export_state") and hasattr(self.game, "restore_state")):
            return None
        status = [self.score, self.terminal, self.truncated, self.is_fresh]
        shared = {
            "screen": np.array(pixels.as_rgb(self.render())),
            "status": status,
            "legal": self.legal,
        }
        return shared | {"game": _plain(self.game.export_state()), "world": world.export_state()}

    def restore_state(self, state: Mapping[str, Any]) -> Status:
        self.game.restore_state(state["game"])
        if state["world"]:
            world.restore_state(state["world"])
        return super().restore_state(state)


class FrameStepEnv(ClassEnv):
    """A game with `frame_step`, which starts its next episode by itself."""

    def _begin(self, seed: int) -> None:
        """Get the first screen without costing the episode a move.

        Most such games only show a screen after a move. But an ending shows the next episode's
        first, so we play one episode away. If that takes long, a twin's first move must do.
        """
        self.make_game(seed)
        if callable(getattr(self.game, "screen", None)):
            self.screen = pixels.checked(self.game.screen(), self.source)
            return
        self.play(self.legal.index(True) if self.legal else 0)
        twins_screen, rng = self.screen.copy(), np.random.default_rng(seed)
        for _ in range(WARM_UP_STEPS):
            if self.terminal or self.truncated:
                break
            self.play(random_move(self, self._actions, rng))
        if not self.has_restarted:
            self.make_game(seed)
            self.screen = twins_screen
        self._start_episode()

    def make_game(self, seed: int) -> None:
        self.game = self.screen = None  # so that the last one's memory can go first
        self.game, self._actions = self._make(seed), len(self.source.action_names or ())
        self._watch_score()
        self._start_episode()

    def _start_episode(self) -> None:
        self.score = self._rewards = 0.0
        self.terminal = self.truncated = self.has_restarted = False
        self.legal = controls.legal_moves([self.game], self._actions, {})

    def restart(self) -> None:
        if self.has_restarted:
            self._start_episode()
        else:
            self._begin(random.getrandbits(31))

    def play(self, action: int) -> float:
        one_hot = np.zeros(self._actions, int)
        one_hot[action] = 1
        try:
            result = self._call_step(self.game.frame_step, one_hot)
        except SystemExit:  # as many games end
            if not self.source.shape:
                raise GameError("The game calls exit() before it has shown a screen.") from None
            self.terminal = True
            return 0.0
        picture, reward, ended = unpacked(result, "frame_step", "screen, reward, terminal")
        self.screen = pixels.checked(picture, self.source)
        self.truncated = bool(getattr(self.game, "truncated", False))
        if self.truncated:
            with contextlib.suppress(AttributeError):  # some games set it only at an ending
                self.game.truncated = False
        self.terminal = bool(ended) and not self.truncated
        self.has_restarted = bool(ended) or (self.truncated and self.source.restarts_when_truncated)
        self.legal = controls.legal_moves([self.game], self._actions, {})
        self._note_score(float(reward), {})
        return float(reward)

    def restore_state(self, state: Mapping[str, Any]) -> Status:
        self.has_restarted = any(state["status"][1:3])
        return super().restore_state(state)


def random_move(env: Env, actions: int, rng: np.random.Generator) -> int:
    return int(rng.choice(np.flatnonzero(env.legal)) if env.legal else rng.integers(actions))


def unpacked(result: Any, method: str, fields: str) -> Any:
    if not isinstance(result, tuple | list) or len(result) != fields.count(",") + 1:
        raise GameError(f"The game's {method} must return ({fields}).")
    return result


def _plain(value: Any) -> Any:
    """The trainer does not know the game's classes, such as a named tuple's."""
    if isinstance(value, np.ndarray | np.generic | bool | None):
        return value
    if isinstance(value, dict):
        return {_plain(key): _plain(each) for key, each in value.items()}
    for kind in (list, tuple, set, frozenset):
        if isinstance(value, kind):
            return kind(map(_plain, value))
    for simple in (int, float, str):
        if isinstance(value, simple):
            return simple(value)
    raise GameError(f"export_state gives a {type(value).__name__}, which cannot be saved.")
