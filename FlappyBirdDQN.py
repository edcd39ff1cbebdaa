"""Flappy Bird, learned from pixels. Run it to train; `--help` lists the other commands."""

from typing import TYPE_CHECKING

from game.flappy_bird import Games
from runner import Program

if TYPE_CHECKING:
    from brain import BrainDQN
    from runner.session import Session

SETTINGS = {
    "games": 64,
    "frames_per_action": 3,
    "widths": (16, 32, 32, 256),
    "batch_size": 64,
    "update_every": 64,
    "warmup": 2000,
    "epsilon_start": 0.3,
    "epsilon_end": 0.06,
    "epsilon_decisions": 16_000,
    "budget": 1_200_000,
    "log_every": 10_000,
    "eval_every": 100_000,
    "eval_games": 64,
    "eval_steps": 400,
}


def loop(brain: "BrainDQN", session: "Session") -> None:
    while session.running():
        action = brain.getAction()
        frame, reward, terminal, truncated = session.step(action)
        brain.setPerception(frame, action, reward, terminal, truncated)


program = Program("flappy", Games, loop, SETTINGS)

if __name__ == "__main__":
    program.main()
