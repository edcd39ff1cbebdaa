"""From a Gymnasium id to the environment that it means."""

import contextlib
import difflib
import functools
import importlib
import importlib.metadata
import importlib.util
import os
import pkgutil
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

import gymnasium
import pygame
from gymnasium.envs.registration import EnvSpec, load_env_creator

from game.errors import GameError
from game.outside.guest.loading import is_env, render_mode_for
from game.outside.guest.pixels import array3d

ATARI = 'pip install "brain-dqn[atari]", or pip install ale-py'


def find_spec(name: str) -> EnvSpec:
    """The environment with that id, once the package that has it is imported."""
    module, _, env_id = name.rpartition(":")
    if module and not _imported(module):
        raise GameError(f"There is no module {module!r}. For a file, write FILE.py:Class.")
    if module and callable(made := getattr(importlib.import_module(module), env_id, None)):
        return gymnasium.registry.get(env_id) or EnvSpec(f"{module}-{env_id}", made)
    packages = [module] if module else []
    if env_id not in gymnasium.registry:
        packages += _import_packages_for(env_id)
    spec = gymnasium.registry.get(env_id)
    if spec and (spec.namespace == "ALE" or "ale_py" not in str(spec.entry_point)):
        return spec
    raise GameError(f"There is no game {name!r} here. {_cure(env_id, packages)}")


def _import_packages_for(env_id: str) -> list[str]:
    """Import what may register the id. Returns the installed packages that share its name."""
    namespace, word = env_id.rpartition("/")[0], _squeezed(re.split(r"[-/]", env_id)[0])
    named = ["game.gym"] if word == "braindqn" else []
    for package in importlib.metadata.distributions():
        module = (package.name or "").lower().replace("-", "_")
        own = _squeezed(re.sub("gymnasium|gym|_py$", "", module))
        is_alike = min(len(own), len(word)) > 2 and (own.startswith(word) or word.startswith(own))
        if is_alike or module == namespace:
            about = package.read_text("METADATA") or ""
            named += [module] if re.search(r"(?i)\bgym|reinforcement learning", about) else []
    for module in (each for name in named for each in (name, f"{name}.envs")):
        if env_id not in gymnasium.registry:
            _imported(module)
    for entry in importlib.metadata.entry_points(group="gymnasium.envs"):
        if env_id not in gymnasium.registry:
            _register(entry.value)
    return [module for module in named if module in sys.modules]


@functools.cache
def _register(entry_point: str) -> None:
    with contextlib.suppress(Exception):  # it is somebody else's, and may be broken
        pkgutil.resolve_name(entry_point)()


def _cure(env_id: str, packages: list[str]) -> str:
    if _imported("ale_py"):
        title = _squeezed(
            re.sub(r"(?i)^ale/|(NoFrameskip|Deterministic)?(-ram)?(-v\d+)?$", "", env_id)
        )
        for known in gymnasium.registry:
            if _squeezed(known) == f"ale{title}v5":
                return f"For Atari, type --game {known}."
    elif re.match(r"(?i)ale/|.*NoFrameskip", env_id):
        return f"Atari needs a package that is not installed: {ATARI}"
    ids = {_squeezed(known): known for known in gymnasium.registry}
    if nearest := difflib.get_close_matches(_squeezed(env_id), ids, n=1, cutoff=0.7):
        return f"Did you mean --game {ids[nearest[0]]}?"
    for package in packages:
        for name, value in vars(importlib.import_module(package)).items():
            if isinstance(value, type) and is_env(value):
                return f"Did you mean --game {package}:{name}?"
    return "Install the package that has it, or give module:Id, FILE.py:Class or FILE.py."


def file_of(spec: EnvSpec) -> Path | None:
    creator: Any = spec.entry_point
    module = creator.partition(":")[0] if isinstance(creator, str) else creator.__module__
    found = importlib.util.find_spec(module) if module != "__main__" else None
    return Path(found.origin).resolve() if found and found.origin else None


def make_seeded(spec: EnvSpec, seed: int) -> Any:
    """Its seed comes with `reset`. It gets no window or sound, and copies its pixels faster."""
    with mock.patch.dict(os.environ, SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy"):
        pygame.init()
    env, faster = make_env(spec), {"array3d": array3d}
    if type(getattr(env, "unwrapped", env)).__module__.startswith("gymnasium.envs."):
        faster["pixels3d"] = array3d  # these only read what it gives
    env.render = functools.partial(_render_with, faster, env.render)
    return env


def _render_with(faster: dict[str, Any], render: Callable[..., Any], **how: Any) -> Any:
    real = {name: getattr(pygame.surfarray, name) for name in faster}
    vars(pygame.surfarray).update(faster)
    try:
        return render(**how)
    finally:
        vars(pygame.surfarray).update(real)


def make_env(spec: EnvSpec, **options: Any) -> Any:
    try:
        creator: Any = spec.entry_point
        creator = load_env_creator(creator) if isinstance(creator, str) else creator
        options = render_mode_for(creator) | options
        if spec.id not in gymnasium.registry and callable(spec.entry_point):  # module:Class
            return creator(**spec.kwargs | options)
        return gymnasium.make(spec, **{"disable_env_checker": True} | options)
    except gymnasium.error.DependencyNotInstalled as error:
        raise GameError(
            f"{spec.id} needs another package: {' '.join(str(error).split())}"
        ) from None


def _squeezed(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()


def _imported(module: str) -> bool:
    if not all(part.isidentifier() for part in module.split(".")):
        return False
    try:
        importlib.import_module(module)
    except ModuleNotFoundError as error:
        if f"{module}.".startswith(f"{error.name}."):
            return False
        raise GameError(f"{module} needs a package that is not installed: {error.name}.") from None
    return True
