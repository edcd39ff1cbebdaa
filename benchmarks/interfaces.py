"""Time all else that a user calls, on small and large inputs.

python benchmarks/interfaces.py
"""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from runs import print_table, seconds_of

from brain import Settings
from brain.eyes import Survey
from brain.logs.run_logs import METRICS
from brain.logs.tables import Table
from game import flappy_bird, pacman, preprocess
from game.pacman.maze import parse


def call(name, function, count=2000):
    function()
    started = time.perf_counter()
    for _ in range(count):
        function()
    print(f"| {name} | {(time.perf_counter() - started) / count * 1e6:,.0f} µs |", flush=True)


def command(script, words, folder):
    seconds = seconds_of(script, *words.split(), folder=folder)
    print(f"| `{script} {words}` | {seconds:.1f} s |", flush=True)


def open_maze(width, height):
    return parse("\n".join(["PG" + "." * (width - 3) + "G", *["." * width] * (height - 1)]))


def games():
    for name, module in (("Flappy Bird", flappy_bird), ("Pac-Man", pacman)):
        state, action = module.GameState(0), np.eye(len(module.Games.action_names))[0]
        call(f"{name}: `frame_step`", lambda state=state, action=action: state.frame_step(action))
        screen = state.reset()
        call(f"{name}: `preprocess`", lambda screen=screen: preprocess(screen))
    for size in ((20, 11), (64, 35), (128, 128)):
        many, rng = pacman.Games(256, 0, layout=open_maze(*size)), np.random.default_rng(0)

        def step(many=many, rng=rng):
            many.reset(many.step(rng.integers(4, size=256)).terminal)
            many.frames()

        call("Pac-Man: step and draw 256 games, {}x{} cells".format(*size), step, 30)


def eyes():
    """A ball that crosses a plain screen, in 16 environments."""
    for width, height in ((64, 64), (640, 480), (1920, 1080)):
        screens = np.full((16, height, width, 3), 200, np.uint8)
        for number, screen in enumerate(screens):
            top, left = height // 2, number * width // 16
            screen[top : top + 2, left : left + 2] = 255, 0, 0
        survey = Survey(Settings(), 2, screens)
        no, seen = np.zeros(16, int), survey.eyes()
        call(
            f"The survey of 16 screens of {width}x{height}", partial(survey.add, screens, no, no), 5
        )
        call("The eyes, on the same", partial(seen, screens), 5)


def commands(folder):
    for rows in (100, 100_000):
        Path(folder, f"rows-{rows}").mkdir()
        table = Table(Path(folder, f"rows-{rows}", "metrics.csv"), METRICS, 0)
        table.add(np.random.default_rng(0).random((rows, len(METRICS))).cumsum(0).tolist())
        table.flush()
        command("FlappyBirdDQN.py", f"plot rows-{rows}", folder)
    for words in (
        "--help",
        "--headless --steps 1",
        "--headless --steps 100",
        "eval --pretrained --games 1 --max-pipes 10",
        "eval --pretrained --games 20 --max-pipes 500",
        "watch --pretrained --record a.gif --seconds 1",
        "watch --pretrained --record a.mp4 --seconds 30",
        "export --pretrained --out a.keras",
    ):
        command("FlappyBirdDQN.py", words, folder)
    for count in (10, 1000):
        command("PacmanDQN.py", f"eval --pretrained --layout medium --games {count}", folder)


if __name__ == "__main__":
    print_table(["Call", "Time"])
    games()
    eyes()
    with tempfile.TemporaryDirectory() as scratch:
        commands(scratch)
