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
    "n_steps": 2,
    "scale_rewards": False,
    "target_rate": 0.35,
    "average_rate": 0.005,
    "learning_rate": 3e-3,
    "decay_updates": 1000,
    "batch_size": 128,
    "update_every": 256,
    "replay_size": 200_000,
    "warmup": 2000,
    "epsilon_end": 0.03,
    "epsilon_decisions": 20_000,
    "rewind_share": 0.85,
    "rewind_steps": 8,
    "budget": 6_000_000,
    "log_every": 25_000,
    "eval_every": 300_000,
    "eval_games": 200,
    "eval_steps": 2000,
}
ANY_MAZE = {
    "varied_starts": 0.4,
    "widths": (16, 64, 32, 256),
    "batch_size": 256,
    "decay_updates": 3000,
    "average_rate": 0.002,
    "caution": 2.5,
    "caution_from": 12_000_000,
    "budget": 15_000_000,
    "eval_every": 1_000_000,
    "eval_games": 1000,
}
MAZE_TUTORIAL = recipes.TUTORIAL | {
    "varied_starts": 0,
    "rewards": "classic",
    "stack_depth": 1,
    "gamma": 0.95,
    "learning_rate": 1e-3,
    "warmup": 5000,
    "replay_size": 100_000,
    "epsilon_start": 1,
    "epsilon_end": 0.1,
    "epsilon_decisions": 10_000,
    "budget": 5000 + 1_000_000,
}
PLANES = {
    "architecture": "planes",
    "view": "planes",
    "initial_weights": "normal",
    "initial_bias": 0.1,
}
RESNET = {
    "architecture": "resnet18",
    "view": "colour",
    "early_networks": 0,
    "save_seconds": 600,  # a save takes seconds: 11 million weights, and gigabytes of frames
}
RECIPES = {
    "nips": recipes.NIPS | {"varied_starts": 0},
    "nature": recipes.NATURE | {"varied_starts": 0},
    "planes": MAZE_TUTORIAL | PLANES,
    "resnet18": MAZE_TUTORIAL | RESNET,
}


def loop(brain: "BrainDQN", session: "Session") -> None:
    while session.running():
        action = brain.getAction()
        frame, reward, terminal, truncated = session.step(action)
        brain.setPerception(frame, action, reward, terminal, truncated)


program = Program("pacman", Games, loop, SETTINGS, {"layout": {"random": ANY_MAZE}}, RECIPES)

if __name__ == "__main__":
    program.main()
