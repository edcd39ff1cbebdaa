"""Trains a bare BrainDQN on the pixels of Gymnasium's CartPole.

python examples/cartpole.py [STEPS]
"""

import sys

from brain import BrainDQN
from game.gym import GymGame


def main(steps: int) -> None:
    game = GymGame("CartPole-v1", seed=0)
    with BrainDQN(2, directory="saved_networks/cartpole", seed=0) as brain:
        brain.setInitState(game.screen())
        while brain.timeStep < steps:
            action = brain.getAction()
            screen, reward, ended = game.frame_step(action)
            if game.truncated:
                brain.setLastScreen(game.last_screen)
            brain.setPerception(
                screen, action, reward, ended and not game.truncated, game.truncated
            )
            if brain.timeStep % 2000 == 0 or brain.timeStep == steps:
                print(
                    f"Step {brain.timeStep}: the pole stays up for {brain.recent_score:.0f} steps"
                )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30_000)
