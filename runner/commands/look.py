"""The `look` command."""

import contextlib
import dataclasses
from pathlib import Path
from typing import Any

import click
import numpy as np

from brain.backend.doubts import Doubts
from brain.backend.sight import Sight
from brain.eyes.survey import MAX_GAMES
from brain.replay import Decision
from runner.commands import flags
from runner.commands.command import Call, Command
from runner.config import RunConfig
from runner.evaluation import evaluate, figure, random_player
from runner.seeds import Use, seed_for
from runner.training.envs import TrainingEnvs

MOMENTS, STEPS_APART = 4, 9
OUT = click.option("--out", type=flags.Output(".png"), help="Write the picture; no window.")


def run(call: Call, out: Path | None, seed: int | None, headless: bool, **given: Any) -> None:
    """Show the game's screens beside what the brain sees of them. It needs no run."""
    from runner.ui import sheet, window

    config, seed = RunConfig.new(call.script, call.asked(given)).plain(), seed or 0
    moments, legend, doubts, sight = _play_at_random(config, seed)
    training = config.training
    games, steps = max(training.eval_games, 20), training.eval_steps
    results = evaluate(config, random_player(config), games, seed_for(Use.REPORTING, seed), steps)

    as_is = [f"The brain takes this game's frames as they are: {config.settings.frame_shape}."]
    for line in sight.choices() or as_is:
        click.echo(line)
    click.echo(
        f"Random play scores {figure(results.scores.mean())}, as the mean of {games} episodes "
        f"of at most {steps:,} decisions."
    )
    for doubt in doubts.present():
        click.echo(f"Doubt: {doubt}")

    picture = sheet.draw(moments, legend)
    if out or headless or not window.has_display():
        sheet.write(picture, out := out or Path("look.png"))
        click.echo(out)
    else:
        sheet.show(picture, call.script.name)


def _play_at_random(
    config: RunConfig, seed: int
) -> tuple[list[Any], dict[str, np.ndarray], Doubts, Sight]:
    """Set up the eyes as training would, and then note some pictures with their frames."""
    from runner.ui.pictures import frame_picture, outlined

    rng, actions = np.random.default_rng(seed), len(config.script.games.action_names)
    sight, doubts, steps = Sight(config.settings), Doubts(), 0
    moments: list[tuple[np.ndarray, np.ndarray]] = []
    count = min(config.training.games, MAX_GAMES)  # the survey looks at no others
    fewer = config.training.model_copy(update={"games": count})
    envs = TrainingEnvs(dataclasses.replace(config, training=fewer), seed)
    with contextlib.closing(envs.games) as games:
        sight.begin_survey(games.observe(), count, actions)
        while len(moments) < MOMENTS:
            played = rng.integers(actions, size=count)
            outcome, _ = envs.step(played)
            decision = Decision(played, outcome.reward, outcome.terminal, outcome.truncated)
            screens = games.observe()
            packed = sight.pack(screens, count)
            doubts.note(packed, decision)
            steps += 1
            if sight.survey:
                sight.add_to_survey(screens, count, decision)
            elif steps * count >= config.settings.survey and steps % STEPS_APART == 0:
                shown = len(moments) % count
                seen = frame_picture(packed[shown], config.settings, games.x_first)
                moments.append((outlined(games.picture(shown), games.seen_area(shown)), seen))
    return moments, games.legend(), doubts, sight


COMMAND = Command(
    "look", run, lambda script: [OUT, flags.SEED, flags.HEADLESS, *flags.settings(script)]
)
