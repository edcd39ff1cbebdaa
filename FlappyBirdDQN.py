"""Flappy Bird, learned from pixels. Run it to train; `--help` lists the other commands."""

from typing import TYPE_CHECKING

from game.flappy_bird import Games
from runner import Program

if TYPE_CHECKING:
    from brain import BrainDQN
    from runner.training.session import Session

SETTINGS = {  # the `settings` command explains each
    "games": 64,
    "frames_per_action": 3,
    "wobble": 2,
    "widths": (16, 32, 32, 128),
    "dueling": False,
    "n_steps": 3,
    "average_rate": 0.006,
    "learning_rate": 3e-3,
    "batch_size": 64,
    "update_every": 64,
    "warmup": 2000,
    "epsilon_start": 0.3,
    "epsilon_end": 0.12,
    "epsilon_decisions": 16_000,
    "rewind_share": 0.7,
    "rewind_steps": 12,
    "budget": 800_000,
    "log_every": 5000,
    "eval_every": 40_000,
    "eval_games": 32,
    "eval_steps": 300,
}
HARD = {
    "frames_per_action": 2,
    "wobble": 0,
    "dueling": True,
    "gamma": 0.97,
    "target_rate": 0.08,
    "average_rate": 0.003,
    "decay_updates": 2000,
    "epsilon_end": 0.02,
    "rewind_share": 0.9,
    "rewind_steps": 30,
    "budget": 6_000_000,
    "eval_every": 400_000,
    "eval_games": 128,
    "eval_steps": 800,
}


def loop(brain: "BrainDQN", session: "Session") -> None:
    while session.running():
        action = brain.getAction()
        frame, reward, terminal, truncated = session.step(action)
        brain.setPerception(frame, action, reward, terminal, truncated)


program = Program("flappy", Games, loop, SETTINGS, {"difficulty=hard": HARD})

if __name__ == "__main__":
    program.main()
