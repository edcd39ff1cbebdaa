"""Make `Games`, and so the whole command line, out of somebody else's game."""

import contextlib
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from game import preprocessing
from game.adapters import controls, finding, sandbox, screens
from game.adapters.envs import SandboxedEnv, Source
from game.adapters.probe import probe
from game.adapters.vector import VectorGames
from game.base import BaseGames, Frames, GameOptions


class Options(GameOptions):
    OF_FORMAT_1: ClassVar = {"preprocess": True}

    preprocess: bool = False
    """Give the brain preprocess(screen), as version 0.1 did, and not the screen itself."""


class OutsideGames(VectorGames):
    """Each game runs in a sandbox of its own. `load_games` and `games_of` fill in the rest."""

    Options = Options
    source: ClassVar[Source]
    Env: ClassVar[type[SandboxedEnv] | None] = None  # known once the game has been tried out
    gives_x_first: ClassVar[bool] = False
    own_preprocess: ClassVar[Callable[[np.ndarray], np.ndarray] | None] = None

    def _around_calls(self) -> contextlib.AbstractContextManager[None]:
        return sandbox.stand_ins()

    def _set_up(self) -> None:
        self._preprocess = type(self).own_preprocess
        if self.options.preprocess and not self._preprocess:
            self._preprocess = preprocessing.preprocess
        self.gives_screens = self._preprocess is None
        self.x_first = self.gives_x_first and not self.gives_screens
        super()._set_up()

    def _make_env(self, seed: int) -> SandboxedEnv:
        if self.Env is None:
            type(self).Env = probe(self.source, self.action_names)["Env"]
        assert self.Env
        return self.Env(self.source, seed)

    def observe(self) -> Frames:
        if self._preprocess:  # it takes the screens just as the game gives them
            return np.stack([self._preprocess(env.render()) for env in self.envs])
        return super().observe()

    def screen(self, index: int = 0) -> np.ndarray:
        return screens.as_screen(super().screen(index), self.gives_x_first)

    def restore_state(self, state: Mapping[str, Any]) -> None:
        if "screen" in state:  # format 1
            rows = zip(
                state["screen"], state["score"].tolist(), state["ended"].tolist(), strict=True
            )
            state = {
                f"env{index}": {
                    "screen": screen,
                    "status": [score, ended, False, False],
                    "game": state[f"game{index}"],
                }
                for index, (screen, score, ended) in enumerate(rows)
            }
        super().restore_state(state)


def load_games(name: str) -> type[BaseGames]:
    """The games of `--game`: a Gymnasium id, `module:Id` or `FILE.py:Class`.

    This imports and runs code, so give it only a name that the user typed.
    """
    path = spec = None
    if file := re.fullmatch(r"(.+\.py)(?::(\w*))?", name, re.IGNORECASE):
        path = Path(file[1]).expanduser().resolve()
        title, source = f"{path.stem}-{file[2]}", Source(finding.file_maker(path, file[2] or ""))
    else:
        spec = sandbox.Sandbox(0).run(finding.find_spec, name)
        title, source = spec.id, Source(lambda seed: finding.make_env(spec))
    title = re.sub(r"[^\w.-]+", "-", title).strip(".-")
    if spec and spec.namespace == "ALE" and spec.version == 5:
        from game import atari  # only now is ale-py known to be there

        return atari.games_for(spec.kwargs["game"], title)
    named = {"title": title, "source_file": path, "source": source}
    return type("Games", (OutsideGames,), named | probe(source))


def games_of(
    make_game: Callable[[int], Any],
    action_names: Sequence[str],
    *,
    preprocess: Callable[[np.ndarray], np.ndarray] | None = None,
    keys: Mapping[str, int] | None = None,
    frames_per_second: float = 30,
    x_first: bool = False,
) -> type[BaseGames]:
    """`make_game(seed)` gives an object with `frame_step(one_hot) -> screen, reward, terminal`.

    After an ending it restarts by itself, and sets `truncated` if that was only a time limit.
    With `export_state` and `restore_state` as well, its runs resume exactly. A Gymnasium
    environment will do too. The brain gets the screens as they are, or what `preprocess` makes
    of them. `x_first` is for screens that come from pygame's `surfarray`.
    """
    names = controls.checked_names(action_names)
    attributes = {
        "source": Source(make_game),
        "action_names": names,
        "keys": controls.checked_keys(keys, names) if keys else controls.keys_of(None, names),
        "frames_per_second": frames_per_second,
        "gives_x_first": x_first,
        "own_preprocess": preprocess,
    }
    return type("Games", (OutsideGames,), attributes)
