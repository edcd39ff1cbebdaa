"""The `look` command."""

import contextlib
import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
import numpy as np

from brain.doubts import BLIND, MOSTLY, Doubts
from brain.eyes.sight import Sight
from brain.eyes.survey import MAX_GAMES
from brain.replay import Decision
from brain.schedules import random_actions
from game.errors import ScriptNeedsFlagsError
from runner.commands import flags
from runner.commands.command import Call, Command
from runner.config import RunConfig
from runner.evaluation import Player, Results, evaluate, random_player
from runner.script import typed_command
from runner.seeds import Use, seed_for
from runner.training.envs import TrainingEnvs
from runner.training.grades import Grade
from runner.ui import console

Moment = tuple[np.ndarray, np.ndarray]  # a picture of the game, and one of its frame
MOMENTS, STEPS_APART, MOST_STEPS = 4, 17, 1000
MOMENTS_OF_AN_EPISODE, LONGEST_EPISODE = 6, 10_000
OUT = click.option("--out", type=flags.Output(".png"), help="Write the picture; no window.")


def run(call: Call, out: Path | None, seed: int | None, headless: bool, **given: Any) -> None:
    """Show the game's screens beside what the brain sees of them.

    With no run, these are from random play. With --dir, they span one episode of that run's.
    """
    from runner.ui import sheet, window

    if given["folder"]:
        who, (_, config, player) = "The network", call.choice(given).open()
        moments, legend, results = _play_an_episode(config, player, seed or 0)
        sight, steps = player.sight, LONGEST_EPISODE
        doubts = [BLIND] if sight.blind_spots.share > MOSTLY else []
    else:
        who, config = "Random play", RunConfig.new(call.script, call.asked(given)).plain()
        moments, legend, doubts, sight = play_at_random(config, seed or 0)
        training, seed = config.training, seed_for(Use.REPORTING, seed or 0)
        games, steps = max(training.eval_games, 20), min(training.eval_steps, MOST_STEPS)
        results = evaluate(config, random_player(config), games, seed, steps)

    as_is = [f"The brain takes this game's frames as they are: {config.settings.frame_shape}."]
    for line in sight.choices() or as_is:
        click.echo(line)
    if sight.eyes:
        click.echo(f"The frame missed {sight.blind_spots.share:.0%} of the screen's changes.")
    click.echo(f"{who} {Grade.of(results, steps).in_words(call.script.games)}.")
    for doubt in doubts:
        click.echo(f"Doubt: {doubt}")

    picture = sheet.draw(moments, legend)
    if out or headless or not window.has_display():
        sheet.write(picture, out := out or Path("look.png"))
        click.echo(out)
    else:
        sheet.show(picture, call.script.name)


def suggest_flags(
    found: ScriptNeedsFlagsError, game: str, flags: dict[str, str], is_look: bool
) -> int:
    """For a plain script that came without them. Only for `look` is that no mistake."""
    lines = [
        f"Keys that it mentions: {', '.join(found.keys) or 'none'}",
        f"Names that look like a score: {', '.join(found.scores) or 'none'}",
        f"Names that look like an ending: {', '.join(found.endings) or 'none'}",
    ]
    guesses = {"keys": ",".join(found.playing_keys) or "KEYS", "score": [*found.scores, "NAME"][0]}
    guesses |= {"over": found.endings[0]} if found.endings else {}
    words = [word for name, value in (guesses | flags).items() for word in (f"--{name}", value)]
    lines.append(f"To train it: {typed_command('--game', game, *words)}")
    (click.echo if is_look else console.say)("\n".join([str(found), *lines]))
    return 0 if is_look else 2


def _play_an_episode(
    config: RunConfig, player: Player, seed: int
) -> tuple[list[Moment], dict[str, np.ndarray], Results]:
    moments: dict[int, Moment] = {}
    legend: dict[str, np.ndarray] = {}

    def note(games: Any, frames: np.ndarray) -> None:
        step = max(moments, default=-1) + 1
        # Its length is not known yet, so ever fewer of the earlier moments are kept.
        apart = 1 << max(step.bit_length() - 4, 0)
        for earlier in [each for each in moments if each % apart]:
            del moments[earlier]
        moments[step] = _moment(config, games, frames, 0)
        legend.update({} if step else games.legend())

    seed = seed_for(Use.REPORTING, seed)
    results = evaluate(config, player, 1, seed, LONGEST_EPISODE, onlooker=note)
    marks = np.linspace(0, max(moments), MOMENTS_OF_AN_EPISODE)
    nearest = [min(moments, key=lambda step: abs(step - mark)) for mark in marks]
    return [moments[step] for step in dict.fromkeys(nearest)], legend, results


def play_at_random(
    config: RunConfig, seed: int, onlooker: Callable[[Any, np.ndarray], None] = lambda *_: None
) -> tuple[list[Moment], dict[str, np.ndarray], list[str], Sight]:
    """Set up the eyes as training would, and then note some pictures with their frames."""
    actions = len(config.script.games.action_names)
    sight, doubts, steps = Sight(config.settings), Doubts(), 0
    moments: list[Moment] = []
    count = min(config.training.games, MAX_GAMES)  # the survey looks at no others
    fewer = config.training.model_copy(update={"games": count})
    envs = TrainingEnvs(dataclasses.replace(config, training=fewer), seed)
    with contextlib.closing(envs.games) as games:
        sight.begin_survey(games.frames(), count, actions)
        while len(moments) < MOMENTS:
            played = random_actions(seed, steps * count, 1, (count, actions), games.legal())
            outcome, _ = envs.step(played)
            decision = Decision(played, outcome.reward, outcome.terminal, outcome.truncated)
            screens = games.frames()
            packed = sight.pack(screens, count)
            doubts.note(packed, decision, sight.blind_spots.share)
            steps += 1
            if sight.survey:
                sight.add_to_survey(screens, count, played, decision.ended)
                continue
            onlooker(screens, packed)
            if steps * count >= config.settings.survey and steps % STEPS_APART == 0:
                moments.append(_moment(config, games, packed, len(moments) % count))
    return moments, games.legend(), doubts.present(), sight


def _moment(config: RunConfig, games: Any, frames: np.ndarray, index: int) -> Moment:
    from runner.ui.pictures import frame_picture, outlined

    seen = frame_picture(frames[index], config.settings, games.x_first)
    return outlined(games.picture(index), games.seen_area(index)), seen


COMMAND = Command(
    "look",
    run,
    lambda script: [OUT, flags.DIR, flags.SEED, flags.HEADLESS, *flags.settings(script)],
)
