"""Try a game out before it is used, to learn what it is like and to find its mistakes early."""

import traceback
from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from game.adapters import controls
from game.adapters.envs import FrameStepEnv, GymEnv, Source
from game.adapters.sandbox import Sandbox
from game.errors import GameError

STEPS, GYM_STEPS, STUCK = 300, 10, 100


def probe(source: Source, names: Sequence[str] | None = None) -> dict[str, Any]:
    """Complete `source`, and return the attributes of its `Games` class."""
    sandbox = Sandbox(0)
    game = sandbox.run(source.make, 0)
    if isinstance(game, gymnasium.Env):
        sandbox.run(game.close)
        return _probe_gym(source, names)
    if not callable(getattr(game, "frame_step", None)):
        raise GameError(
            f"{type(game).__name__} is no gymnasium.Env, and has no frame_step(action) that "
            "returns (screen, reward, terminal)."
        )
    if names is None:
        names = controls.action_names(game)
    elif hasattr(game, "action_names"):
        controls.checked_names(names, len(game.action_names))
    source.actions = len(names)
    _check_last_action(source, sandbox, game, names)

    env = FrameStepEnv(source, 0)
    fps, x_first = _play_randomly(env)
    env.shut_down()
    return {
        "Env": FrameStepEnv,
        "action_names": tuple(names),
        "keys": controls.keys_of(game, names),
        "frames_per_second": getattr(game, "frames_per_second", fps),
        "gives_x_first": getattr(game, "x_first", x_first),
    }


def _probe_gym(source: Source, names: Sequence[str] | None) -> dict[str, Any]:
    env = GymEnv(source, 0)
    if names is None:
        names = controls.action_names(env.game, source.actions)
    for step in range(GYM_STEPS):
        env.render()
        env.step(step % source.actions)
        if env.terminal or env.truncated:
            env.reset(options={"restart": True})
    found = {
        "Env": GymEnv,
        "action_names": controls.checked_names(names, source.actions),
        "keys": controls.keys_of(env.game, names),
        "frames_per_second": env.game.metadata.get("render_fps") or 30,
    }
    env.shut_down()
    return found


def _check_last_action(source: Source, sandbox: Sandbox, game: Any, names: Sequence[str]) -> None:
    """A game that plays the first action but cannot look the last one up has too many names."""
    one_hots = np.eye(len(names), dtype=int)
    sandbox.run(game.frame_step, one_hots[0])
    try:
        sandbox.run(game.frame_step, one_hots[-1])
    except LookupError as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        other = Sandbox(0)
        game = other.run(source.make, 0)
        for _ in range(2):  # if the second step fails whatever the action, that is the game's bug
            other.run(game.frame_step, one_hots[0])
        raise GameError(
            f"The game has {len(names)} action names, but cannot play the last, {names[-1]!r}: "
            f"{error!r} in {place.filename}, line {place.lineno}."
        ) from error


def _play_randomly(env: FrameStepEnv) -> tuple[float, bool]:
    """Returns the steps in a second of the game's own time, and whether its screens are x first."""
    env.make_game(0)
    ended, times, x_first, truncated_alone = [], [env.sandbox.ms], False, False
    actions = np.random.default_rng(0).integers(env.source.actions, size=STEPS)
    for step, action in enumerate(actions):
        try:
            env.play(action)
        except GameError:
            raise
        except Exception:  # the game's own bug, which real play will meet and report
            break
        ended.append(env.terminal or env.truncated)
        times.append(env.sandbox.ms)
        truncated_alone |= env.truncated and not env.has_restarted
        x_first |= step < 5 and env.is_x_first()

    is_stuck = len(ended) > STUCK and all(ended[-STUCK:]) and not ended[0]
    if is_stuck and env.has_restarted:
        raise GameError(
            "The game never restarts: after its first ending, every step is an ending. "
            "frame_step must begin the next episode by itself."
        )
    env.source.restarts_when_truncated = truncated_alone and not is_stuck
    return (round(1000 / float(np.median(np.diff(times))), 1) if ended else 30), x_first
