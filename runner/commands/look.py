"""The `look` command."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import click
import numpy as np

from brain.doubts import Doubts
from brain.eyes.sight import Sight
from brain.eyes.survey import MAX_GAMES
from brain.replay import Decision
from brain.schedules import random_actions
from game.errors import ScriptNeedsFlagsError
from runner.commands import flags
from runner.commands.command import Call, Command
from runner.config import RunConfig
from runner.evaluation import evaluate, random_player
from runner.script import typed_command
from runner.seeds import Use, seed_for
from runner.training.envs import TrainingEnvs
from runner.training.grades import Grade
from runner.ui import console

MOMENTS, STEPS_APART, MOST_STEPS = 4, 9, 1000
OUT = click.option("--out", type=flags.Output(".png"), help="Write the picture; no window.")


def run(call: Call, out: Path | None, seed: int | None, headless: bool, **given: Any) -> None:
    """Show the game's screens beside what the brain sees of them. It needs no run."""
    from runner.ui import sheet, window

    config, seed = RunConfig.new(call.script, call.asked(given)).plain(), seed or 0
    moments, legend, doubts, sight = _play_at_random(config, seed)
    training = config.training
    games, steps = max(training.eval_games, 20), min(training.eval_steps, MOST_STEPS)
    results = evaluate(config, random_player(config), games, seed_for(Use.REPORTING, seed), steps)

    as_is = [f"The brain takes this game's frames as they are: {config.settings.frame_shape}."]
    for line in sight.choices() or as_is:
        click.echo(line)
    click.echo(f"Random play {Grade.of(results, steps).in_words(call.script.games)}.")
    for doubt in doubts.present():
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


def _play_at_random(
    config: RunConfig, seed: int
) -> tuple[list[Any], dict[str, np.ndarray], Doubts, Sight]:
    """Set up the eyes as training would, and then note some pictures with their frames."""
    from runner.ui.pictures import frame_picture, outlined

    actions = len(config.script.games.action_names)
    sight, doubts, steps = Sight(config.settings), Doubts(), 0
    moments: list[tuple[np.ndarray, np.ndarray]] = []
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
            doubts.note(packed, decision)
            steps += 1
            if sight.survey:
                sight.add_to_survey(screens, count, played, decision.ended)
            elif steps * count >= config.settings.survey and steps % STEPS_APART == 0:
                shown = len(moments) % count
                seen = frame_picture(packed[shown], config.settings, games.x_first)
                moments.append((outlined(games.picture(shown), games.seen_area(shown)), seen))
    return moments, games.legend(), doubts, sight


COMMAND = Command(
    "look", run, lambda script: [OUT, flags.SEED, flags.HEADLESS, *flags.settings(script)]
)
