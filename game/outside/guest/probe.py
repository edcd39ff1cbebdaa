"""Try a game out before it is used, to learn what it is like and to find its mistakes early."""

import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
import pygame

from game.errors import GameError
from game.outside.guest import controls, pixels
from game.outside.guest.class_env import ClassEnv, FrameStepEnv, random_move
from game.outside.guest.gym_env import GymEnv
from game.outside.guest.loading import is_env
from game.outside.guest.source import Source
from game.outside.guest.world import world

STEPS, GYM_STEPS, STUCK = 300, 10, 100
CALM_PACE = 15  # steps a second, for a person, in a game that has no clock
Make = Callable[[int], Any]


def try_out(source: Source, make: Make) -> dict[str, Any]:
    """The attributes of its `Games` class, with `source` completed."""
    game = make(0)
    if is_env(game):
        found = _try_gym(GymEnv(source, lambda _: game, 0))
    elif callable(getattr(game, "frame_step", None)):
        found = _try_frame_step(source, make, game)
    else:
        raise GameError(
            f"{type(game).__name__} is no gymnasium.Env, and has no frame_step(action) that "
            "returns (screen, reward, terminal)."
        )
    return found | {"source": source.as_plain_data()}


def _try_gym(env: GymEnv) -> dict[str, Any]:
    names, rng = env.action_names(), np.random.default_rng(0)
    try:
        env.render()
    except Exception as error:  # some that are no longer kept up can still give an observation
        try:
            env.stop_rendering()
        except GameError:
            raise error from None
    for _ in range(GYM_STEPS):
        env.render()
        if any(env.step(random_move(env, len(names), rng))[1:3]):
            env.reset()
    has_keys = [layer for layer in env.layers if hasattr(layer, "get_keys_to_action")]
    keys = controls.keys_of([*has_keys, env.game][0], names)
    return {
        "action_names": names,
        "keys": keys,
        "takes_turns": _takes_turns(env, keys),
        "frames_per_second": (getattr(env.game, "metadata", None) or {}).get("render_fps") or 30,
    }


def _try_frame_step(source: Source, make: Make, game: Any) -> dict[str, Any]:
    own = getattr(game, "action_names", None)
    names = controls.checked_names(source.action_names or own, len(own) if own else None)
    source.action_names, source.has_frame_step = names, True
    keys = controls.keys_of(game, names)
    said = {name: getattr(game, name, None) for name in ("frames_per_second", "x_first")}
    if not controls.legal_moves([game], len(names), {}):
        _check_last_action(make, game, names)
    fps, x_first = _play_randomly(env := FrameStepEnv(source, make, 0), len(names))
    return {
        "action_names": names,
        "keys": keys,
        "takes_turns": _takes_turns(env, keys) and not said["frames_per_second"],
        "frames_per_second": said["frames_per_second"] or (fps if env.has_clock else CALM_PACE),
        "gives_x_first": x_first if said["x_first"] is None else said["x_first"],
    }


def _takes_turns(env: ClassEnv, keys: dict[str, int]) -> bool:
    """A game with no clock can wait. It must, unless one of its actions is to do nothing."""
    return not env.has_clock and (0 in keys.values() or env.legal is not None)


def _check_last_action(make: Make, game: Any, names: tuple[str, ...]) -> None:
    """A game that plays the first action but cannot look the last one up has too many names."""
    one_hots = np.eye(len(names), dtype=int)
    game.frame_step(one_hots[0])
    try:
        game.frame_step(one_hots[-1])
    except LookupError as error:
        place, game = traceback.extract_tb(error.__traceback__)[-1], make(0)
        for _ in range(2):  # if the second step fails whatever the action, that is the game's bug
            game.frame_step(one_hots[0])
        raise GameError(
            f"The game has {len(names)} action names, but cannot play the last, {names[-1]!r}: "
            f"{error!r} in {place.filename}, line {place.lineno}."
        ) from error


def _play_randomly(env: FrameStepEnv, actions: int) -> tuple[float, bool]:
    """Returns the steps in a second of the game's own time, and whether its screens are x first."""
    env.make_game(0)
    ended, times, x_first, truncated_alone = [], [world.ms], False, False
    rng = np.random.default_rng(0)
    for step in range(STEPS):
        try:
            env.play(random_move(env, actions, rng))
        except GameError:
            raise
        except Exception:  # the game's own bug, which real play will meet and report
            break
        if env.terminal and not env.has_restarted:  # it has called exit()
            break
        ended.append(env.terminal or env.truncated)
        times.append(world.ms)
        truncated_alone |= env.truncated and not env.has_restarted
        x_first |= step < 5 and _is_x_first(env.screen)

    is_stuck = len(ended) > STUCK and all(ended[-STUCK:]) and not ended[0]
    if is_stuck and env.has_restarted:
        raise GameError(
            "The game never restarts: after its first ending, every step is an ending. "
            "frame_step must begin the next episode by itself."
        )
    env.source.restarts_when_truncated = truncated_alone and not is_stuck
    return (round(1000 / float(np.median(np.diff(times))), 1) if ended else 30), x_first


def _is_x_first(screen: Any) -> bool:
    """Whether it came from pygame's `surfarray`."""
    if not (isinstance(screen, np.ndarray) and (window := pygame.display.get_surface())):
        return False
    rows = pixels.as_rgb(window)
    return np.array_equal(screen, rows.swapaxes(0, 1)) and not np.array_equal(screen, rows)
