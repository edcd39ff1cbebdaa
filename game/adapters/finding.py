"""From the name that a user typed to a function that makes that game."""

import annotationlib
import contextlib
import importlib
import importlib.metadata
import inspect
import re
import sys
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec, load_env_creator

from game.errors import GameError

# By an id's first word: the module that registers it, and what to install.
PACKAGES = {
    "ale": ("ale_py", 'pip install "brain-dqn[atari]", or pip install ale-py'),
    "babyai": ("minigrid", "pip install minigrid"),
    "braindqn": ("game.gym", ""),
    "flappybird": ("flappy_bird_gymnasium", "pip install --no-deps flappy-bird-gymnasium"),
    "minigrid": ("minigrid", "pip install minigrid"),
}
OUR_PACKAGES = ("brain", "game", "runner")


def find_spec(name: str) -> EnvSpec:
    """The Gymnasium environment with that id, once the package that has it is imported."""
    module, _, env_id = name.rpartition(":")
    word = re.split(r"[-/_]", env_id)[0].lower()
    known, install = PACKAGES.get(word, ("", ""))
    if module:
        if not _imported(module):
            raise GameError(f"There is no module {module!r}. For a file, write FILE.py:Class.")
    elif env_id not in gymnasium.registry or _is_our_old_id(gymnasium.registry[env_id]):
        ours = gymnasium.registry.pop(env_id, None)  # that id is its rightful package's
        found = [_imported(each) for each in ([known] if known else _packages_named(word))]
        if ours:
            gymnasium.registry.setdefault(env_id, ours)
        elif known and not any(found):
            raise GameError(f"{env_id} needs a package that is not installed: {install}")
    try:
        return gymnasium.spec(env_id)
    except gymnasium.error.Error as error:
        raise GameError(
            f"There is no game {name!r}: {_one_line(error)} Give a Gymnasium id, "
            "module:Id for an id of another package, or FILE.py:Class."
        ) from None


def make_env(spec: EnvSpec, **options: Any) -> gymnasium.Env:
    try:
        creator: Any = spec.entry_point
        creator = load_env_creator(creator) if isinstance(creator, str) else creator
        options = _render_mode(creator) | options
        return gymnasium.make(spec, **{"disable_env_checker": True} | options)
    except gymnasium.error.DependencyNotInstalled as error:
        raise GameError(f"{spec.id} needs another package: {_one_line(error)}") from None


def file_maker(path: Path, class_name: str) -> Callable[[int], Any]:
    """Each game gets a run of the file to itself, so games share no global variables."""
    try:
        code = compile(path.read_bytes(), str(path), "exec", dont_inherit=True)
    except OSError as error:
        raise GameError(f"Cannot read {path}: {error.strerror}.") from None
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for imports inside the game's functions

    def make(seed: int) -> Any:
        module = types.ModuleType(f"_game_{path.stem}")
        module.__file__, sys.modules[module.__name__] = str(path), module
        with _neighbours_first(path):
            exec(code, vars(module))
        kind = getattr(module, class_name, None)
        if not callable(kind):
            own = [
                name
                for name, value in vars(module).items()
                if isinstance(value, type) and value.__module__ == module.__name__
            ]
            raise GameError(
                f"Name a class of {path.name}, as in {path.name}:Class. "
                f"It has {', '.join(own) or 'none'}."
            )
        return _made(kind, seed)

    return make


def _made(kind: Any, seed: int) -> Any:
    is_env = isinstance(kind, type) and issubclass(kind, gymnasium.Env)
    keywords: dict[str, Any] = _render_mode(kind) if is_env else {}
    parameters = _parameters(kind)
    needed = [
        name
        for name, each in parameters.items()
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
        if name not in keywords
    ]
    if len(needed) > 1 or (needed and "seed" in parameters and needed != ["seed"]):
        raise GameError(f"{kind.__name__} must need only a seed, not {' and '.join(needed)}.")
    if needed or "seed" in parameters:
        keywords[needed[0] if needed else "seed"] = seed
    game = kind(**keywords)
    if is_env and game.render_mode is None and kind.render is not gymnasium.Env.render:
        game.render_mode = "rgb_array"  # it draws, but does not take the keyword
    return game


def _parameters(function: Any) -> Any:
    # An annotation may name what is imported only for typing.
    return inspect.signature(function, annotation_format=annotationlib.Format.STRING).parameters


def _render_mode(creator: Any) -> dict[str, Any]:
    parameters = _parameters(creator).values()
    takes_it = any(p.name == "render_mode" or p.kind == p.VAR_KEYWORD for p in parameters)
    modes = getattr(creator, "metadata", {}).get("render_modes") or ["rgb_array"]
    return {"render_mode": "rgb_array"} if takes_it and "rgb_array" in modes else {}


@contextlib.contextmanager
def _neighbours_first(path: Path) -> Iterator[None]:
    """`import game` in the user's file means the game.py beside it, if there is one."""
    taken = [name for name in OUR_PACKAGES if path.with_name(f"{name}.py").is_file()]
    ours = {
        name: sys.modules.pop(name) for name in taken if name != path.stem and name in sys.modules
    }
    sys.path.insert(0, str(path.parent))
    try:
        yield
    finally:
        sys.path.remove(str(path.parent))
        for name in set(taken) - {path.stem}:
            sys.modules.pop(name, None)
        sys.modules.update(ours)


def _packages_named(word: str) -> list[str]:
    """Installed packages that use Gymnasium and have `word` in their name."""
    return [
        package.name.lower().replace("-", "_")
        for package in importlib.metadata.distributions()
        if len(word) > 2 and word in re.sub("[-_]", "", package.name or "").lower()
        if any(need.startswith("gymnasium") for need in package.requires or ())
    ]


def _imported(module: str) -> bool:
    if not all(part.isidentifier() for part in module.split(".")):
        return False
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if f"{module}.".startswith(f"{error.name}."):
            return False
        raise
    return True


def _is_our_old_id(spec: EnvSpec) -> bool:
    return spec.namespace is None and str(spec.entry_point).startswith("game.gym:")


def _one_line(error: Exception) -> str:
    text = " ".join(str(error).split())
    return text if text.endswith((".", "?")) else f"{text}."
