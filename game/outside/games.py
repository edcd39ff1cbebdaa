"""Make `Games`, and so the whole command line, out of somebody else's game."""

import collections
import contextlib
import dataclasses
import pickle
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import cloudpickle
import numpy as np
import pygame

from game import files, preprocessing
from game.base import BaseGames, GameOptions
from game.env_games import EnvGames, Nearby
from game.errors import GameError, ScriptNeedsFlagsError
from game.outside import pictures
from game.outside.guest import controls, probe
from game.outside.guest.gym_env import GymEnv
from game.outside.guest.pixels import as_rgb
from game.outside.guest.source import Source
from game.outside.process import Process

MOST_PROCESSES = 256
DECISIONS_A_SECOND = 15  # in a script's own time, as on Atari
_calls = collections.Counter[Path | None]()  # of `games_of`, by file


class Options(GameOptions):
    preprocess: bool = False
    """Give the brain preprocess(screen), and not the screen itself."""


class OutsideGames(EnvGames):
    """`load_games` and `games_of` fill in the rest."""

    Options = Options
    source: ClassVar[Source]
    spare: ClassVar[list[Any]]  # links whose games are over: to start a process takes long
    make_nearby: ClassVar[Callable[[int], Any] | None] = None  # if it needs no process
    pickle_maker: ClassVar[Callable[[], bytes | None]]
    gives_x_first: ClassVar[bool] = False
    own_preprocess: ClassVar[Callable[[np.ndarray], np.ndarray] | None] = None

    @classmethod
    def digest(cls) -> str:
        return files.digest(files.of_game(cls.source_file) if cls.source_file else ())

    @classmethod
    def stand_by(cls, n: int) -> None:
        if cls.make_nearby:
            return
        if n > MOST_PROCESSES:
            raise GameError(f"Each game is a process, and the limit is {MOST_PROCESSES} of them.")
        while len(cls.spare) > n:
            cls.spare.pop().stop()
        cls.spare[:0] = [Process() for _ in range(n - len(cls.spare))]

    @classmethod
    def try_out(cls) -> dict[str, Any]:
        """Play the game a little, to learn what it is like and to find its mistakes early."""
        if cls.make_nearby:
            found = probe.try_out(cls.source, cls.make_nearby)
        else:
            process = cls.spare.pop() if cls.spare else Process()
            process.ask("try_out", cls.source.as_plain_data())
            found = process.answer()
            cls.spare.append(process)
        if "suggestions" in found:
            cls.stand_by(0)
            raise ScriptNeedsFlagsError(*found["suggestions"])
        cls.source = Source(**found.pop("source"))
        return found

    def _set_up(self) -> None:
        self._preprocess = type(self).own_preprocess
        if self.options.preprocess and not self._preprocess:
            self._preprocess = preprocessing.preprocess
        self.gives_screens = self._preprocess is None
        self.x_first = self.gives_x_first and not self.gives_screens
        if not self.source.shape:  # by now the script has defined all that the game uses
            self.source.pickled = type(self).pickle_maker()
            self.try_out()
        self.stand_by(max(self.n, len(self.spare)))
        super()._set_up()

    def _link(self, seed: int) -> Any:
        if make := type(self).make_nearby:
            used = self.spare.pop().env.env if self.spare else None
            link: Any = Nearby(GymEnv(self.source, (lambda _: used) if used else make, seed))
            link.ask("status")
        else:
            link = self.spare.pop()
            link.ask("begin", self.source.as_plain_data(), seed)
        return link

    def _release(self, link: Any) -> None:
        # An environment nearby is never closed, since that shuts pygame down, and our window too.
        if type(self).make_nearby or link.is_idle:
            self.spare.append(link)
        else:
            link.stop()

    def _frame(self, index: int, room: np.ndarray | None = None) -> np.ndarray:
        pixels = self.links[index].pixels()
        if self._preprocess:  # it takes the screens just as the game gives them
            return self._preprocess(np.array(as_rgb(pixels)))
        screen = pictures.as_screen(pixels, self.gives_x_first, room)
        return screen.copy() if room is None and screen.base is not None else screen

    def steer(self, wish: int | None, held: Collection[str] = ()) -> tuple[int, int | None]:
        return super().steer(wish, () if self.source.hears_only_presses else held)

    def advice(self, method: str) -> int:
        if self.source.is_script:
            return super().advice(method)
        return self._call("advise", {0: (method, len(self.action_names))})[0]

    def screen(self, index: int = 0) -> np.ndarray:
        return pictures.as_screen(self.links[index].pixels(), self.gives_x_first).copy()


def title_of(name: str) -> str:
    """What the runs of a file's game are called. Nothing is run to find that out."""
    path, class_name = file_in(name)
    title = "-".join(filter(None, [path.stem, class_name])) if path else name.rpartition(":")[2]
    return re.sub(r"[^\w.-]+", "-", title).strip(".-")


def load_games(
    name: str, keys: str = "", score: str = "", over: str = "", actions: str = ""
) -> type[BaseGames]:
    """The games of `--game` and its four flags: an id, `module:Id`, `FILE.py:Class` or `FILE.py`.

    This imports and runs code, so give it only a name that the user typed.
    """
    path, class_name = file_in(name)
    if (keys or over) and not (path and not class_name):
        raise GameError("--keys and --over are for a plain script, as in --game FILE.py.")
    names = controls.checked_names(_listed(actions)) if actions else None
    source = Source(name=class_name, keys=_listed(keys), score=score, over=over, action_names=names)
    attributes: dict[str, Any] = {"title": title_of(name)}
    if path:
        source = _beside(path, source)
    else:
        from game.outside import finding  # Gymnasium takes a moment to load

        spec = finding.find_spec(name)
        attributes["title"] = title_of(spec.id)
        if spec.namespace == "ALE":
            from game import atari  # only now is ale-py known to be there

            return atari.games_for(spec.kwargs["game"], attributes["title"])
        path, make = finding.file_of(spec), partial(finding.make_seeded, spec)
        if path and _is_the_users(path):
            source = _beside(path, dataclasses.replace(source, pickled=cloudpickle.dumps(make)))
        else:  # an installed environment is made to share a process
            attributes["make_nearby"] = make
    games = _games_class(source, source_file=path, **attributes)
    for attribute, value in games.try_out().items():
        setattr(games, attribute, value)
    if source.is_script:
        frames = min(max(1, round(games.frames_per_second / DECISIONS_A_SECOND)), 30)
        games.kind, games.suggested_settings = "script", {"frames_per_action": frames}
    return games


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
    names, caller = controls.checked_names(action_names), sys._getframe(1).f_globals
    script = Path(caller["__file__"]).resolve() if caller.get("__file__") else None
    source = Source(action_names=names, call=_calls[script])
    _calls[script] += 1
    return _games_class(
        _beside(script, source) if script else source,
        source_file=script,
        pickle_maker=partial(_pickled, make_game, caller["__name__"]),
        action_names=names,
        keys=controls.checked_keys(keys, names) if keys else controls.keys_of(None, names),
        frames_per_second=frames_per_second,
        gives_x_first=x_first,
        own_preprocess=preprocess,
    )


def _pickled(make_game: Any, module_name: str) -> bytes | None:
    """None if it uses what cannot be sent, such as a window. Its process then runs the script."""
    module = sys.modules.get(module_name)
    by_value = module and module_name != "__main__"  # importing it might load TensorFlow there
    if by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        with contextlib.suppress(TypeError, pickle.PicklingError):
            return None if pygame.display.get_surface() else cloudpickle.dumps(make_game)
        return None
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)


def _games_class(source: Source, **attributes: Any) -> type[OutsideGames]:
    return type("Games", (OutsideGames,), attributes | {"source": source, "spare": []})


def _beside(path: Path, source: Source) -> Source:
    """The game works in its own folder, unless the files that it names are in ours."""
    try:
        text = files.text_of(files.code_of(path))
    except OSError as error:
        raise GameError(f"Cannot read {path}: {error.strerror}.") from None
    named = {re.split(r"[/\\]", each)[0] for each in files.quoted_in(text)} - {"", ".", ".."}
    ours, its = (named & {each.name for each in at.glob("*")} for at in (Path(), path.parent))
    folder = Path.cwd() if len(ours) > len(its) else path.parent
    return dataclasses.replace(source, file=str(path), folder=str(folder), text=text)


def file_in(name: str) -> tuple[Path | None, str]:
    if found := re.fullmatch(r"(.+\.pyw?)(?::(\w*))?", name, re.IGNORECASE):
        return Path(found[1]).expanduser().resolve(), found[2] or ""
    return None, ""


def _listed(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(","))))


def _is_the_users(path: Path) -> bool:
    installed = {"site-packages", "dist-packages"} & set(path.parts)
    return not (installed or path.is_relative_to(files.ROOT / "game"))
