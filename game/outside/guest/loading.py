"""Run a user's file afresh, and make its game."""

import annotationlib
import functools
import gc
import importlib.machinery
import importlib.util
import inspect
import os
import pickle
import sys
import types
from pathlib import Path
from typing import Any

import pygame

from game import outside
from game.errors import GameError
from game.files import OUR_PACKAGES, ROOT
from game.outside.guest.source import Source
from game.outside.guest.world import world

close_window = pygame.display.quit  # the real one
_kept: set[str] = set()  # modules that are not the user's


def clear(source: Source, seed: int) -> None:
    """Make this process as good as a new one, in which the user's modules have yet to run."""
    home = Path(source.file).parent if source.file else Path(source.folder)
    if not _kept:
        _kept.update(sys.modules)
        gc.freeze()
    for name in sys.modules.keys() - _kept:
        if is_the_users(getattr(sys.modules[name], "__dict__", {}).get("__file__"), home):
            del sys.modules[name]
        else:
            _kept.add(name)
    for name in OUR_PACKAGES:  # `import game` means the user's own, if there is one
        spec = importlib.machinery.PathFinder.find_spec(name, [str(home)])
        if spec and home != ROOT:
            for ours in [each for each in sys.modules if each.partition(".")[0] == name]:
                del sys.modules[ours]
            if not spec.origin:  # without an __init__.py it would lose to ours
                sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.modules["__main__"] = types.ModuleType("__main__")
    sys.path[:], sys.argv[:] = [str(home), *source.path], [source.file]
    os.chdir(source.folder)
    world.window = None  # if it were freed later, it would take the next window with it
    gc.collect()  # a game's pictures are few objects, but large: Python would be slow to notice
    close_window()
    if "asyncio" in source.text:
        world.install_asyncio()
    world.begin(seed)
    world.seed_generators()


@functools.cache
def is_the_users(file: str | None, home: Path) -> bool:
    path = Path(file or os.devnull)
    ours = any(path.is_relative_to(ROOT / name) for name in OUR_PACKAGES)
    return path.is_relative_to(home) and not (ours or "site-packages" in path.parts)


def run_file(source: Source, name: str) -> dict[str, Any]:
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = source.file
    exec(compile(Path(source.file).read_bytes(), source.file, "exec"), vars(module))
    return vars(module)


def make_game(source: Source, seed: int) -> Any:
    clear(source, seed)
    pygame.quit = pygame.display.quit = lambda: None  # a class must go on after an ending
    if source.pickled:
        pygame.init()  # as the top of its script may have done
        return pickle.loads(source.pickled)(seed)  # from the trainer, and never from a file
    if source.call is not None:
        return _given_to_games_of(source)(seed)
    stem = Path(source.file).stem
    names = run_file(source, f"_{stem}" if stem in sys.modules else stem)
    if not callable(kind := names.get(source.name)):
        raise no_class_named(source)
    keywords = render_mode_for(kind) if is_env(kind) else {}
    for name, each in parameters_of(kind).items():
        is_needed = each.default is each.empty and each.kind not in (
            each.VAR_POSITIONAL,
            each.VAR_KEYWORD,
        )
        if name == "seed" or (is_needed and "seed" in name.lower()):
            keywords[name] = seed
        elif is_needed and name not in keywords:
            raise GameError(
                f"{source.name} needs {name!r}, and we can give only a seed. Give it a default."
            )
    return kind(**keywords)


def no_class_named(source: Source) -> GameError:
    file, text = Path(source.file).name, Path(source.file).read_text("utf-8", errors="replace")
    lines = (line.removeprefix("class ") for line in text.splitlines() if line.startswith("class "))
    own = ", ".join(line.replace("(", ":").partition(":")[0] for line in lines)
    return GameError(f"Name a class of {file}, as in {file}:Class. It has {own or 'none'}.")


class _Found(BaseException):
    """Stops a training script at its call of `games_of`."""


def _given_to_games_of(source: Source) -> Any:
    if not source.file:
        raise GameError("This game cannot be sent to a process. Put it in a file of its own.")
    earlier = iter(range(source.call or 0))

    def games_of(make_game: Any, *_: Any, **__: Any) -> None:
        if next(earlier, None) is None:
            raise _Found(make_game)

    vars(outside)["games_of"] = games_of
    try:
        run_file(source, "__main__")
    except _Found as found:
        return found.args[0]
    raise GameError("This game cannot be sent to a process. Put it in a file of its own.")


def is_env(game: Any) -> bool:
    """Whether it, or what it makes, has the interface of Gymnasium or of the older Gym."""
    return not hasattr(game, "frame_step") and all(hasattr(game, n) for n in ("reset", "step"))


def parameters_of(function: Any) -> Any:
    # An annotation may name what is imported only for typing.
    return inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters


def takes(function: Any, keyword: str) -> bool:
    parameters = parameters_of(function).values()
    return any(each.name == keyword or each.kind == each.VAR_KEYWORD for each in parameters)


def render_mode_for(creator: Any) -> dict[str, Any]:
    modes = (getattr(creator, "metadata", None) or {}).get("render_modes") or ["rgb_array"]
    draws = takes(creator, "render_mode") and "rgb_array" in modes
    return {"render_mode": "rgb_array"} if draws else {}
