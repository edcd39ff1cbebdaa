"""Try a plain script out: get past its title, time its frames, and guess at its names."""

import collections
import dataclasses
import itertools
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from game.errors import GameError
from game.outside.guest import controls, keyboard, loading
from game.outside.guest.script_env import QUIT_KEYS, STEERING_KEYS, ScriptEnv
from game.outside.guest.source import Source
from game.outside.guest.world import world

TRIAL_FRAMES, PLAY_FRAMES, SEARCH_FRAMES, HOLD = 90, 600, 3000, 6
SCORES = re.compile(
    r"(?i)^(?!.*(high|best|record|max|font|per_|win_)).*(score|point|coin|kill|length)"
)
ENDINGS = re.compile(r"(?i)over|dead|died|lost|lose|crash|done|finish|ended|close")
GOING_ON = re.compile(r"(?i)alive|active|playing")


def try_out(source: Source) -> dict[str, Any]:
    if not source.keys and re.search(r"def frame_step|\.Env\)", source.text):
        raise loading.no_class_named(source)
    mentioned = [key for key in keyboard.mentioned_in(source.text) if key not in QUIT_KEYS]
    arrows = [key for key in mentioned if key in ("left", "right", "up", "down")]
    playing = arrows or [key for key in mentioned if key in STEERING_KEYS]
    keys = [key for key in keyboard.mentioned_in(source.text) if key not in keyboard.CLICKS]
    playing = [*playing, *{"space"} & {*mentioned}] or [key for key in keys if key in mentioned]
    tried = dataclasses.replace(source, keys=source.keys or tuple(playing))
    tried.opening = _find_opening(tried, mentioned)
    env = ScriptEnv(tried, 0)
    tried.shape = env.render().get_size()[::-1]
    if not (source.keys and source.score):
        return {"suggestions": [playing, keys, *_guess(env)]}

    seconds, has_scored = [], False
    for _ in _random_play(env, PLAY_FRAMES):
        seconds.append(world.ms / 1000)
        has_scored |= env.first_score is not None
        if len(seconds) > TRIAL_FRAMES and has_scored:
            break
    words = re.findall(r"\w+", source.text)
    for flag, name in (("--score", source.score), ("--over", source.over)):
        if name and re.split(r"[. ]", name)[-1] not in words:
            raise GameError(f"{flag} {name}: the script has no such name. `look` lists its names.")
    if not has_scored:
        raise GameError(f"--score {source.score}: that name never held a number. See `look`.")
    steps = np.diff(seconds)
    usual = steps[(steps >= 0) & (steps < 0.6)]  # not a restart, and not a pause
    names = ("none", *source.keys)
    names = controls.checked_names(source.action_names or names, len(names))
    env.stop()
    return {
        "source": tried.as_plain_data(),
        "action_names": names,
        "keys": {key.lower(): n for n, key in enumerate(source.keys, 1) if "+" not in key},
        "frames_per_second": round(1 / usual.mean(), 1) if usual.any() else 30,
    }


def _find_opening(source: Source, mentioned: list[str]) -> tuple[str, ...]:
    """The fewest keys after which the playing keys matter and, if it can, the game moves by itself.

    Time and seed are ours, so two runs differ only by the keys that were pressed in them.
    """
    others = [k for k in mentioned if k not in source.keys and k not in STEERING_KEYS - {"s"}]
    singles = list(dict.fromkeys(["return", *{"space"} & {*mentioned}, *others]))
    openings = [(), *((key,) for key in singles), *itertools.product(singles[:4], repeat=2)]
    obeying: list[tuple[str, ...]] = []
    in_turn = [(1 + frame // HOLD) % (1 + len(source.keys)) for frame in range(TRIAL_FRAMES)]
    for opening in openings:
        if obeying and len(opening) > 1:
            break
        trial = dataclasses.replace(source, opening=opening)
        idle = _screens(trial, [0] * TRIAL_FRAMES)
        if len(idle) > HOLD and _screens(trial, in_turn) != idle:
            if len(set(idle)) > 2:
                return opening
            obeying.append(opening)
    return obeying[0] if obeying else ()


def _screens(source: Source, actions: list[int]) -> list[int]:
    env, seen = ScriptEnv(source, 0), []
    for action in actions:
        env.press(action)
        if env.terminal:
            break
        seen.append(env.screen_digest())
    env.stop()
    return seen


def _random_play(env: ScriptEnv, frames: int) -> Iterator[None]:
    actions = np.random.default_rng(0).integers(len(env.source.keys) + 1, size=frames // HOLD)
    for action in actions.repeat(HOLD).tolist():
        env.step(action)
        yield
        if env.terminal:
            env.reset()


def _guess(env: ScriptEnv) -> tuple[list[str], list[str]]:
    """The names that look like a score, and those that look like an ending, the likeliest first."""
    seen: dict[str, list[Any]] = collections.defaultdict(list)
    for _ in _random_play(env, SEARCH_FRAMES):
        for name, value in dict(reversed(list(_variables(env)))).items():
            if seen[name][-1:] != [value]:
                seen[name].append(value)
    scores, counters, endings, going_on = (list[str]() for _ in range(4))
    for name, values in sorted(seen.items(), key=lambda each: (len(each[1]) < 2, len(each[0]))):
        word = name.rpartition(".")[2]
        if isinstance(values[0], bool):
            is_ending = ENDINGS.search(word) or f"while not {name}" in env.source.text
            endings += [name] if is_ending else []
            going_on += [f"not {name}"] if GOING_ON.search(word) else []
        elif not word.isupper() or len(values) > 1:
            counts_up = all(b == values[0] or b > a for a, b in itertools.pairwise(values))
            is_counter = values[0] in (0, 1) and 1 < len(values) < SEARCH_FRAMES / 20 and counts_up
            (scores if SCORES.search(word) else counters if is_counter else []).append(name)
    env.stop()
    return scores or counters, endings + going_on


def _variables(env: ScriptEnv) -> Iterator[tuple[str, Any]]:
    def within(names: Any, prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
        for name, value in list(names.items())[:500]:
            if not (isinstance(name, str) and name.isidentifier()) or name.startswith(("_", "K_")):
                continue
            if isinstance(value, int | float):
                yield prefix + name, value
            elif depth and (isinstance(value, dict) or env.is_its_own(value)):
                inner = value if isinstance(value, dict) else getattr(value, "__dict__", {})
                yield from within(inner, f"{prefix}{name}.", depth - 1)

    for scope in env.scopes():
        yield from within(getattr(scope, "f_locals", scope), "", 2)
