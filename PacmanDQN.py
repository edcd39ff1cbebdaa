"""Pac-Man, learned from pixels. Run it to train; `--help` lists the other commands."""

from typing import TYPE_CHECKING

from game.pacman import Games
from runner import Program

if TYPE_CHECKING:
    from brain import BrainDQN
    from runner.session import Session

SETTINGS = {
    "games": 256,
    "widths": (16, 32, 32, 256),
    "gamma": 0.9,
    "n_steps": 2,
    "target_rate": 0.35,
    "average_rate": 0.02,
    "decay_updates": 5000,
    "batch_size": 128,
    "update_every": 256,
    "warmup": 2000,
    "epsilon_end": 0.03,
    "epsilon_decisions": 20_000,
    "budget": 10_000_000,
    "log_every": 50_000,
    "eval_every": 500_000,
    "eval_games": 200,
    "eval_steps": 1000,
}


def loop(brain: "BrainDQN", session: "Session") -> None:
    while session.running():
        action = brain.getAction()
        frame, reward, terminal, truncated = session.step(action)
        brain.setPerception(frame, action, reward, terminal, truncated)


program = Program("pacman", Games, loop, SETTINGS)

if __name__ == "__main__":
    program.main()
