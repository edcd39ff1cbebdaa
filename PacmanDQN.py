"""Pac-Man, learned from pixels. Run it to train; `--help` lists the other commands."""

from typing import TYPE_CHECKING

from game.pacman import Games
from runner import Program, recipes

if TYPE_CHECKING:
    from brain import BrainDQN
    from runner.training.session import Session

SETTINGS = {  # the `settings` command explains each
    "games": 256,
    "history_gain": 0.1,
    "gamma": 0.95,
    "n_steps": 1,
    "rewards": "bold",  # one who fears ghosts from the start is slow to learn to eat
    "caution": 3,  # so a death costs three times as much only later
    "caution_from": 300_000,
    "scale_rewards": False,
    "target_rate": 0.35,
    "average_rate": 0.005,
    "learning_rate": 6e-3,
    "ramp_updates": 30,
    "decay_updates": 400,
    "batch_size": 128,
    "update_every": 256,
    "replay_size": 200_000,
    "warmup": 2000,
    "epsilon_end": 0.03,
    "epsilon_decisions": 20_000,
    "rewind_share": 0.85,
    "rewind_steps": 8,
    "budget": 6_000_000,
    "log_every": 50_000,
    "eval_every": 300_000,
    "eval_games": 200,
    "eval_steps": 10_000,  # his own limit comes first
}
STEADY = {  # for the harder tasks below, in place of that quick start
    "n_steps": 2,
    "rewards": "default",
    "caution": 1,
    "learning_rate": 3e-3,
    "ramp_updates": 100,
    "decay_updates": 3000,
}
ANY_MAZE = STEADY | {
    "varied_starts": 0.4,
    "chase_share": 0.35,
    "ghostless_share": 0.1,
    "sparse_share": 0.1,
    "winding_share": 0.15,
    "facing": True,
    "reverse_reward": -0.1,  # with no ghost to disturb him, he would pace to and fro for ever
    "wall_reward": -0.1,
    "widths": (16, 64, 32, 256),
    "batch_size": 256,
    "average_rate": 0.002,
    "budget": 5_000_000,
    "eval_every": 2_500_000,
    "eval_games": 1000,
}
WHOLE_MAZE = STEADY | {  # for the networks that see all of the maze, from a fixed place
    "games": 128,
    "varied_starts": 0,
    "stack_depth": 2,  # to tell which way a ghost is going
    "update_every": 128,
    "replay_size": 100_000,
    "budget": 2_000_000,
    "eval_every": 400_000,
}
SCREEN = {"view": "screen", "architecture": "cells", "update_every": 256}
PLANES = {
    "view": "planes",
    "architecture": "planes",
    "gamma": 0.9,
    "budget": 800_000,
    "eval_every": 200_000,
}
RESNET = {
    "view": "colour",
    "architecture": "resnet18",
    "stack_depth": 1,
    "optimizer": "adam",
    "learning_rate": 3e-4,
    "batch_size": 32,
    "average_rate": 0.03,
    "gamma": 0.9,
    "replay_size": 50_000,
    "budget": 120_000,
    "log_every": 10_000,
    "eval_every": 40_000,
    "eval_games": 50,
    "eval_steps": 200,
    "early_networks": 0,
    "save_seconds": 600,  # a save takes seconds: 11 million weights, and gigabytes of frames
}
RECIPES = {
    "nips": recipes.NIPS | {"varied_starts": 0, "rewards": "default"},
    "nature": recipes.NATURE | {"varied_starts": 0, "rewards": "default"},
    "screen": WHOLE_MAZE | SCREEN,
    "planes": WHOLE_MAZE | PLANES,
    "resnet18": WHOLE_MAZE | RESNET,
}


def loop(brain: BrainDQN, session: Session) -> None:
    while session.running():
        action = brain.getAction()
        frame, reward, terminal, truncated = session.step(action)
        brain.setPerception(frame, action, reward, terminal, truncated)


program = Program(
    "pacman", Games, loop, SETTINGS, {"layout": {"random": ANY_MAZE}}, RECIPES, tuning=1
)

if __name__ == "__main__":
    program.main()
