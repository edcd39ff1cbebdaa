"""Somebody else's game by the real commands, from tiny screens to large, and from 1 game to 256.

python benchmarks/any_screen.py

The game is `Rain`, below, and little of the time is its own: it copies a picture and draws twice.
"""

import os
import shlex
import tempfile
from pathlib import Path

import numpy as np
from runs import Bench, Run, print_table, seconds_of

from brain.logs.run_logs import read_metrics

# width, height, actions, games
CASES = [
    (64, 64, 2, 16),
    (64, 64, 18, 16),
    (640, 480, 6, 1),
    (640, 480, 6, 16),
    (640, 480, 6, 256),
    (1920, 1080, 6, 16),
    (1920, 1080, 6, 256),
]
DECISIONS = 6144
SCRIPT, GAME = "AnyGameDQN.py", f"--game={__file__}:Rain"


class Rain:
    """Catch the drop. Odd actions go left, and even ones right."""

    def __init__(self):
        width, height, actions = map(int, os.environ["RAIN"].split())
        self.action_names = [f"move {number}" for number in range(actions)]
        self.sky = np.full((height, width, 3), 200, np.uint8)
        self.cup, self.drop = 5, (0, 5)

    def frame_step(self, action):
        self.cup = min(max(self.cup + (-1 if action.argmax() % 2 else 1), 0), 9)
        row, column = self.drop
        self.drop = (0, np.random.randint(10)) if row == 8 else (row + 1, column)
        screen, tall, wide = self.sky.copy(), len(self.sky) // 10, self.sky.shape[1] // 10
        for channel, (y, x) in enumerate((self.drop, (9, self.cup))):
            screen[y * tall : (y + 1) * tall, x * wide : (x + 1) * wide, channel] = 0
        return screen, float(row == 8 and column == self.cup), row == 8


def row(width, height, actions, games):
    os.environ["RAIN"] = f"{width} {height} {actions}"
    flags = f"--steps={DECISIONS} --set=games={games} --set=log_every=1024"
    run = Run("rain", shlex.join([SCRIPT, GAME]), flags, 1, test=None, alone=True)
    with tempfile.TemporaryDirectory() as scratch:
        (result,) = Bench(Path(scratch), 1, ()).make([run])["rain"]
        metrics, where = read_metrics(result["folder"]), f"--dir={result['folder']}"
        look = seconds_of(SCRIPT, "look", GAME, f"--set=games={games}", folder=scratch)
        one_more = f"--steps={DECISIONS + 1}"
        resume = seconds_of(SCRIPT, GAME, "--headless", where, one_more, folder=scratch)
    rates = np.diff(metrics["step"]) / np.diff(metrics["seconds"])
    times = (f"{seconds:.1f} s" for seconds in (look, metrics["seconds"][0], resume))
    late_rate = np.median(rates[metrics["step"][:-1] >= DECISIONS / 2])
    sizes = f"{late_rate:,.0f}", f"{result['memory']:,.0f} MB"
    return f"{width}x{height}", actions, games, *times, *sizes


if __name__ == "__main__":
    heads = "`look`", "Start", "Resume, evaluate and save", "Decisions a second", "Memory"
    print_table(["Screen", "Actions", "Games", *heads], *(row(*case) for case in CASES))
