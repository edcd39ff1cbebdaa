"""Make `Games`, and so the whole command line, out of a game of your own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

import cv2
import numpy as np

from game import preprocessing
from game.base import BaseGames


class OutsideGames(BaseGames):
    """Steps its games one by one. The score is the sum of the rewards."""

    has_array_state = False
    make_game: ClassVar[Callable[[int], Any]]
    preprocess: ClassVar[Callable[[np.ndarray], np.ndarray]]

    def _set_up(self) -> None:
        n = self.n
        self._one_hot = np.eye(len(self.action_names), dtype=int)
        self._games = [type(self).make_game(int(own) % 2**31) for own in self.state["rng"][:, 0]]
        self.resumes_exactly = hasattr(self._games[0], "export_state")
        screens = np.stack([game.frame_step(self._one_hot[0])[0] for game in self._games])
        self.state |= {"screen": screens, "score": np.zeros(n), "ended": np.zeros(n, bool)}

    def _play_frame(self, actions: np.ndarray, outcomes: np.ndarray) -> None:
        screens, scores, ended = (self.state[name] for name in ("screen", "score", "ended"))
        for index, (game, outcome) in enumerate(zip(self._games, outcomes, strict=True)):
            if not ended[index]:
                action = self._one_hot[actions[index]].copy()
                screens[index], reward, ended[index] = game.frame_step(action)
                outcome["reward"] += reward
                scores[index] += reward
            outcome["truncated"] = ended[index] and getattr(game, "truncated", False)
            outcome["terminal"] = ended[index] and not outcome["truncated"]
        outcomes["score"] = scores

    def _reset(self, which: np.ndarray) -> None:
        self.state["score"][which], self.state["ended"][which] = 0, False  # they restart themselves

    def frames(self) -> np.ndarray:
        return np.stack([type(self).preprocess(screen) for screen in self.state["screen"]])

    def screen(self, index: int = 0) -> np.ndarray:
        return self.state["screen"][index]

    def picture(self, index: int = 0, progress: float = 1.0) -> np.ndarray:
        screen = np.atleast_3d(self.screen(index))
        colour = (
            cv2.cvtColor(screen, cv2.COLOR_GRAY2RGB) if screen.shape[2] == 1 else screen[..., :3]
        )
        return np.ascontiguousarray(colour if self.x_first else colour.swapaxes(0, 1))

    def keep(self, mask: np.ndarray) -> None:
        super().keep(mask)
        self._games = [game for game, kept in zip(self._games, mask, strict=True) if kept]

    def export_state(self) -> dict[str, Any]:
        if not self.resumes_exactly:
            return {}
        own = {f"game{index}": game.export_state() for index, game in enumerate(self._games)}
        return super().export_state() | own

    def restore_state(self, state: Mapping[str, Any]) -> None:
        if state:
            super().restore_state(state)
            for index, game in enumerate(self._games):
                game.restore_state(state[f"game{index}"])


def games_of(
    make_game: Callable[[int], Any],
    action_names: Sequence[str],
    *,
    preprocess: Callable[[np.ndarray], np.ndarray] = preprocessing.preprocess,
    keys: Mapping[str, int] | None = None,
    frames_per_second: float = 30,
    x_first: bool = False,
) -> type[BaseGames]:
    """`make_game(seed)` gives an object with `frame_step(one_hot) -> screen, reward, terminal`.

    After an ending it restarts by itself, and sets `truncated` if that was only a time limit.
    With `export_state` and `restore_state` as well, its runs resume exactly. `keys` turns on
    `play`. `x_first` is for screens that come from pygame's `surfarray`.
    """
    own = {"make_game": make_game, "preprocess": preprocess, "action_names": tuple(action_names)}
    shown = {"keys": dict(keys or {}), "frames_per_second": frames_per_second, "x_first": x_first}
    return type("Games", (OutsideGames,), own | shown)
