"""Trains a bare BrainDQN on the pixels of Gymnasium's CartPole. Needs the gymnasium extra.

python examples/cartpole.py [STEPS]
"""

import statistics
import sys

import numpy as np

from brain import BrainDQN
from game import preprocess
from game.gym import GymGame


def frame_of(screen: np.ndarray) -> np.ndarray:
    # The background is white, so light what is dark. Cropping leaves more pixels for the pole.
    return preprocess(screen[160:320, 140:460], threshold=240, invert=True)


def main(steps: int) -> None:
    game, lengths = GymGame("CartPole-v1", seed=0), [0]
    with BrainDQN(2, directory="saved_networks/cartpole", seed=0) as brain:
        brain.setInitState(frame_of(game.frame_step([1, 0])[0]))
        while brain.timeStep < steps:
            action = brain.getAction()
            screen, reward, ended = game.frame_step(action)
            brain.setPerception(
                frame_of(screen), action, reward, ended and not game.truncated, game.truncated
            )
            lengths[-1] += 1
            if brain.timeStep % 2000 == 0 or brain.timeStep == steps:
                recent = statistics.mean(lengths[-20:])
                print(f"Step {brain.timeStep}: the pole stays up for {recent:.0f} steps")
            if ended:
                lengths.append(0)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 30_000)
