"""Where a real training run's time goes, and the most memory that it takes.

python benchmarks/time_shares.py flappy|pacman|any [FLAGS OF train]
"""

import collections
import functools
import resource
import sys
import time

import AnyGameDQN
import FlappyBirdDQN
import PacmanDQN
from brain.checkpoint.checkpointer import Checkpointer
from brain.eyes.sight import Sight
from game import flappy_bird, pacman
from game.env_games import EnvGames
from runner.training.best import BestNetwork
from runner.training.envs import TrainingEnvs

spent = collections.Counter()


def timed(owner, method, name):
    plain = getattr(owner, method)

    @functools.wraps(plain)
    def wrapper(*args):
        started = time.perf_counter()
        try:
            return plain(*args)
        finally:
            spent[name] += time.perf_counter() - started

    setattr(owner, method, wrapper)


def main(game, *flags):
    timed(TrainingEnvs, "step", "game")
    for games in (flappy_bird.Games, pacman.Games, EnvGames):
        timed(games, "frames", "drawing")
    timed(Sight, "pack", "seeing")
    timed(Sight, "add_to_survey", "seeing")
    timed(BestNetwork, "_play", "evaluation (with its drawing and seeing)")
    timed(Checkpointer, "save", "saving")
    started = time.perf_counter()
    {"flappy": FlappyBirdDQN, "pacman": PacmanDQN, "any": AnyGameDQN}[game].program.run(
        "--headless", *flags
    )
    total = time.perf_counter() - started
    shares = ", ".join(f"{name} {seconds / total:.1%}" for name, seconds in spent.items())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3  # Linux counts kilobytes
    print(f"{game}, {total:.0f} s: {shares}; peak memory {peak:,.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
