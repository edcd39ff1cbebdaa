"""Find the value that a name such as `player.score` stands for. Nothing is evaluated."""

import numbers
from collections.abc import Mapping
from typing import Any

from game.errors import GameError

SUM_OF_REWARDS = "rewards"


def look_up(scope: Any, name: str) -> Any:
    """Each part is a key or an attribute of the one before. None if one is missing."""
    for part in name.split("."):
        if not part.isidentifier() or part.startswith("__"):
            raise GameError(f"{name!r} is no name. Write one such as score or player.score.")
        scope = scope.get(part) if isinstance(scope, Mapping) else getattr(scope, part, None)
    return scope


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real)


def own_score(name: str, *scopes: Any) -> float | None:
    """The game's own score, by the name that --score gave. None means the sum of the rewards."""
    if name == SUM_OF_REWARDS:
        return None
    for scope in scopes:
        if is_number(value := look_up(scope, name or "score")):
            return float(value)
    if name:
        raise GameError(f"--score {name}: the game has no such number, and neither has its info.")
    return None
