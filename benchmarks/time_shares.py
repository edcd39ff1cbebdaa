"""Where a real training run's time goes, and the most memory that it takes.

python benchmarks/time_shares.py flappy|pacman [FLAGS OF train]
"""

import collections
import functools
import resource
import sys
import time

import FlappyBirdDQN
import PacmanDQN
from brain.checkpoint.checkpointer import Checkpointer
from runner.training.logger import RunLogger
from runner.training.session import Session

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
    timed(Session, "step", "game and drawing")
    timed(RunLogger, "_evaluate", "evaluation")
    timed(Checkpointer, "save", "saving")
    started = time.perf_counter()
    {"flappy": FlappyBirdDQN, "pacman": PacmanDQN}[game].program.run("--headless", *flags)
    total = time.perf_counter() - started
    shares = ", ".join(f"{name} {seconds / total:.1%}" for name, seconds in spent.items())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3  # Linux counts kilobytes
    print(f"{game}, {total:.0f} s: {shares}; peak memory {peak:,.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
