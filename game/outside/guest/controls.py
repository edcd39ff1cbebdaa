"""The names of an outside game's actions, and the keys that play them, and which are legal."""

import enum
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pygame

from game.errors import GameError

KEYS_BY_ACTION = {
    "left": ("left", "west"),
    "right": ("right", "east"),
    "up": ("up", "north", "forward"),
    "down": ("down", "south"),
    "space": ("fire", "shoot", "jump", "flap"),
}
_KEY_NAMES = {getattr(pygame, f"K_{name.upper()}"): name for name in KEYS_BY_ACTION}


def action_names(layers: Sequence[Any], count: int) -> tuple[str, ...] | None:
    """`layers` are a Gymnasium environment's wrappers, the outermost first, and then itself."""
    for game in layers:
        if hasattr(game, "action_names") and len(layers) == 1:
            return checked_names(game.action_names, count)
        names = getattr(game, "action_names", ())
        if not names and hasattr(game, "get_action_meanings"):
            names = [name.lower() for name in game.get_action_meanings()]
        if not names and isinstance(actions := getattr(game, "actions", None), enum.EnumType):
            names = [name.lower() for name in actions.__members__]
        if len(names) == count:
            return checked_names(names)
    return None


def legal_moves(layers: Sequence[Any], count: int, info: Mapping[str, Any]) -> list[bool] | None:
    """None if the game does not say, or has no move left."""
    mask = info.get("action_mask")
    for game in layers:
        if mask is None and callable(getattr(game, "action_masks", None)):
            mask = game.action_masks()
        if mask is None and callable(getattr(game, "legal_actions", None)):
            numbers = set(game.legal_actions())
            if not numbers <= set(range(count)):
                raise GameError(f"legal_actions() must give numbers from 0 to {count - 1}.")
            mask = [action in numbers for action in range(count)]
    if mask is not None and len(mask) != count:
        raise GameError(f"The game has {count} actions, but its mask has {len(mask)} values.")
    return [bool(each) for each in mask] if mask is not None and any(mask) else None


def checked_names(names: Any, count: int | None = None) -> tuple[str, ...]:
    if isinstance(names, str) or not hasattr(names, "__len__") or len(names) < 2:
        raise GameError(
            "The game needs two actions or more. Name them, as in --actions left,right, "
            "or give its class action_names."
        )
    if count not in (None, len(names)):
        raise GameError(f"The game has {count} actions, but {len(names)} action names.")
    return tuple(map(str, names))


def keys_of(game: Any, names: Sequence[str]) -> dict[str, int]:
    """The game's own keys, else those that its actions' names suggest, else digits."""
    if isinstance(getattr(game, "keys", None), Mapping) and game.keys:
        own = game.keys.items()
        if all(isinstance(key, str) and type(action) is int for key, action in own):
            return checked_keys(game.keys, names)
    keys = {}
    if hasattr(game, "get_keys_to_action"):
        for chord, action in game.get_keys_to_action().items():
            chord = chord if isinstance(chord, tuple) else (chord,)
            if len(chord) == 1 and np.ndim(action) == 0 and action < len(names):
                code = ord(chord[0]) if isinstance(chord[0], str) else chord[0]
                keys[_KEY_NAMES.get(code) or chr(code % 128)] = int(action)
    if not keys:
        for action, name in enumerate(names):
            words = name.lower().replace("_", " ").split()
            for key, meanings in KEYS_BY_ACTION.items():
                if set(words) & set(meanings):
                    keys.setdefault(key, action)
    first = 1 if keys else 0  # beside named keys, action 0 is what no key means
    without_key = [a for a in range(first, min(len(names), 10)) if a not in keys.values()]
    return keys | {str(action): action for action in without_key}


def checked_keys(keys: Mapping[str, int], names: Sequence[str]) -> dict[str, int]:
    for key, action in keys.items():
        if action not in range(len(names)):
            raise GameError(
                f"The key {key!r} means action {action}, but there are {len(names)} action names."
            )
    return dict(keys)
