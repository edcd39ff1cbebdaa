"""Flappy Bird, learned from pixels. Run it to train; `--help` lists the other commands."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import click
import numpy as np

from brain import UserError
from brain.actor import Actor
from game.flappy_bird import Games
from game.flappy_bird.proof import ROUNDING, Walk
from runner import Program, recipes
from runner.commands import flags
from runner.commands.command import Call, Command
from runner.config import RunConfig
from runner.evaluation import Player, figure
from runner.script import Proof
from runner.ui.console import progress_display

if TYPE_CHECKING:
    from brain import BrainDQN
    from runner.training.session import Session

SETTINGS = {  # the `settings` command explains each
    "games": 64,
    "frames_per_action": 3,
    "wobble": 2,  # in training, the bird's outline is redrawn up to 2 pixels off
    "dueling": False,
    "gamma": 0.9,
    "n_steps": 2,
    "average_rate": 0.006,
    "learning_rate": 6e-3,
    "ramp_updates": 30,
    "decay_updates": 300,
    "batch_size": 64,
    "update_every": 64,
    "replay_size": 200_000,
    "warmup": 2000,
    "epsilon_start": 0.3,
    "epsilon_end": 0.12,
    "epsilon_decisions": 16_000,
    "rewind_share": 0.7,
    "rewind_steps": 12,
    "budget": 2_000_000,
    "log_every": 2500,
    "eval_every": 100_000,
    "eval_games": 128,
    "eval_steps": 300,
    "proof_states": 2_000_000,
}
HARD = {
    "frames_per_action": 2,
    "wobble": 0,
    "dueling": True,
    "history_gain": 1,
    "gamma": 0.97,
    "n_steps": 3,
    "learning_rate": 3e-3,
    "target_rate": 0.08,
    "average_rate": 0.003,
    "decay_updates": 2000,
    "epsilon_end": 0.02,
    "rewind_share": 0.9,
    "rewind_steps": 30,
    "budget": 6_000_000,
    "log_every": 10_000,
    "eval_every": 400_000,
    "eval_games": 128,
    "eval_steps": 800,
    "proof_states": 0,  # it has too many
}


def loop(brain: BrainDQN, session: Session) -> None:
    while session.running():
        action = brain.getAction()
        frame, reward, terminal, truncated = session.step(action)
        brain.setPerception(frame, action, reward, terminal, truncated)


def pipes_per_death(report: Mapping[str, Any]) -> tuple[str, float]:
    return "pipes per death", report["per_death"]


def can_be_proved(config: RunConfig) -> bool:
    return (config.settings.eyes, config.settings.frame_type) == ("off", "binary")


def walk_of(config: RunConfig, player: Player, rounding: float = ROUNDING) -> Walk:
    actor = Actor(player.q_function, config.settings)

    def q_values(history: np.ndarray) -> np.ndarray:
        actor.restack(history)
        return actor.q_values()

    return Walk(config.make_games(1), config.settings.stack_depth, q_values, rounding)


def prove_in_training(
    config: RunConfig, player: Player, meanwhile: Callable[[], None]
) -> Proof | None:
    """For a bird that is too good for an evaluation to see it die."""
    training = config.training
    if not can_be_proved(config) or config.options.gaps:
        return None
    walk = walk_of(config, player).run(
        training.proof_states, lambda *_: meanwhile(), past_a_death=True
    )
    if walk.gave_up:
        return None
    score = walk.pipes_per_death(training.eval_steps)
    if not walk.fatal:
        return Proof(
            score, f"it never dies: all {walk.states:,} states that it can reach are safe.", {}
        )
    games = walk.before_deaths(range(4, 13, 2), most=100)
    verdict = (
        f"it dies once in {figure(score)} pipes, in {len(walk.fatal):,} of the {walk.states:,} "
        "states that it can reach. It practises those next."
    )
    return Proof(score, verdict, {"game": games, "rng": np.zeros((len(games), 1), np.uint64)})


def prove(call: Call, max_states: int, **given: Any) -> int:
    """Walk every state that the network can reach, and say whether the bird can ever die."""
    choice = call.choice(given)
    network, config, player = choice.open()
    if config.options.wobble or config.options.gaps:
        raise UserError("A proof is of the plain game, over all gaps. Leave out wobble and --gaps.")
    if not can_be_proved(config):
        raise UserError("A proof needs a bird that takes binary frames as they are, with no eyes.")
    bird = f"The bird of decision {network.metadata.step:,}"
    with progress_display("Proving") as report:

        def walked(rounding: float) -> Walk:
            walk = walk_of(config, player, rounding)
            return walk.run(max_states, lambda share, n: report(share, f"{n:,} states walked"))

        walk = walked(ROUNDING)
        # That death may follow the other side of a near tie. Gaps to watch must kill this bird.
        if walk.fatal and walk.has_met_a_tie and not (walk := walked(0)).fatal and not walk.gave_up:
            print(f"No verdict. {bird} is safe here, but other rounding could kill it.")
            return 3
    if walk.fatal:
        gaps = ",".join(map(str, walk.fatal_gaps()))
        course = "--difficulty", config.options.difficulty, "--gaps", gaps
        print(f"{bird} can die. The shortest fatal sequence of gaps, by their tops: {gaps}")
        print(f"To see it: {call.script.typed('watch', *choice.flags(), *course)}")
        return 1
    if walk.gave_up:
        print(f"No verdict: the walk reached its limit of {max_states:,} states (--max-states).")
        return 3
    print(f"{bird} never dies: all {walk.states:,} states that it can reach are safe.")
    return 0


LIMIT = click.option("--max-states", type=flags.COUNT, default=5_000_000, help="Give up there.")
program = Program(
    "flappy",
    Games,
    loop,
    SETTINGS,
    variants={"difficulty": {"hard": HARD}},
    recipes={"nips": recipes.NIPS | {"wobble": 0}, "nature": recipes.NATURE | {"wobble": 0}},
    headline=pipes_per_death,
    prove=prove_in_training,
    tuning=1,
    commands=[Command("prove", prove, lambda _: [*flags.NETWORK, LIMIT])],
)

if __name__ == "__main__":
    program.main()
