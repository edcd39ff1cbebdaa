"""What the live window costs: the same run with it and without. It needs a display.

python benchmarks/live_window.py
"""

import tempfile
from pathlib import Path

import FlappyBirdDQN
import PacmanDQN
from brain.logs.run_logs import read_metrics
from runner.ui.window import need_display


def rate(program, steps, *flags):
    with tempfile.TemporaryDirectory() as folder:
        program.run("--dir", folder, "--seed=1", "--steps", steps, "--set=proof_states=0", *flags)
        metrics = read_metrics(Path(folder))
    decisions, seconds = (metrics[name][-1] - metrics[name][0] for name in ("step", "seconds"))
    return decisions / seconds


if __name__ == "__main__":
    need_display("Try xvfb-run.")
    for program, steps in ((FlappyBirdDQN.program, 100_000), (PacmanDQN.program, 250_000)):
        hidden, shown = rate(program, steps, "--headless"), rate(program, steps)
        print(
            f"{program.name}: {hidden:,.0f}/s, {shown:,.0f}/s shown: {1 - shown / hidden:.0%} less"
        )
