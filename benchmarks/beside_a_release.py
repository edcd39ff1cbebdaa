"""Speed, start-up and memory of AnyGameDQN.py here, and in another checkout that has its .venv.

The two take turns, each alone on all cores. Memory is that of all processes together, with the
pages that they share counted once, and it needs Linux.
"""

import contextlib
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import numpy as np
import psutil
from runs import ROOT, print_table

from brain.logs.run_logs import read_metrics

WARM, STEPS = 4000, 12_000


def measure(python, checkout, game, seed):
    """Decisions a second while it learns, seconds to the first decision, and megabytes."""
    with tempfile.TemporaryDirectory() as folder:
        flags = f"--steps={STEPS}", f"--seed={seed}", f"--dir={folder}", "--headless"
        line, peak = [python, checkout / "AnyGameDQN.py", f"--game={game}", *flags], 0
        process = psutil.Popen(line, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                family = [process, *process.children()]
                peak = max(peak, sum(each.memory_full_info().pss for each in family))
            time.sleep(4)  # to read it takes a while
        metrics = read_metrics(Path(folder))
    steps, seconds = metrics["step"], metrics["seconds"]
    counted = (steps[:-1] >= WARM) & np.isnan(metrics["eval_score"][1:])  # with no evaluation
    return np.diff(steps)[counted].sum() / np.diff(seconds)[counted].sum(), seconds[0], peak / 1e6


@click.command(help=__doc__)
@click.argument("other", type=click.Path(exists=True, path_type=Path, resolve_path=True))
@click.argument("games", nargs=-1, required=True)
@click.option("--seeds", default=3)
def main(other, games, seeds):
    sides = {"This": (sys.executable, ROOT), "Other": (other / ".venv/bin/python", other)}
    rows = [("Game", "Checkout", "Decisions a second", "Seconds to the first", "MB")]
    for game in games:
        found = [[measure(*side, game, 1 + n) for side in sides.values()] for n in range(seeds)]
        for name, columns in zip(sides, np.transpose(found, (1, 2, 0)), strict=True):
            pairs = zip(columns, (",.0f", ".1f", ",.0f"), strict=True)
            cells = ("; ".join(format(each, form) for each in column) for column, form in pairs)
            rows.append((game.rpartition(":")[2], name, *cells))
    print_table(*rows)


if __name__ == "__main__":
    main()
