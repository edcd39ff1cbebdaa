"""Other people's games, with no setting but the game's name.

python benchmarks/any_game.py GAME BUDGET [SEED ...]

BUDGET is a count of decisions, or minutes, as in 10m. For each seed it runs `train` and `eval` of
AnyGameDQN.py, and prints what they gave.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil

import AnyGameDQN
from brain.checkpoint.logs import read_metrics
from brain.checkpoint.run_folder import RunFolder


def peak_megabytes(line):
    """Run a command, and watch its memory."""
    process, peak = psutil.Popen(line, stderr=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.1)
    if process.returncode:
        raise click.ClickException(f"{shlex.join(line)} failed.")
    return peak / 1e6


@click.command(help=__doc__)
@click.argument("game")
@click.argument("budget")
@click.argument("seeds", type=int, nargs=-1)
@click.option("--train", "train_flags", default="", help="More flags for train.")
@click.option("--eval", "eval_flags", default="", help="More flags for eval.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the runs there, or go on.")
def main(game, budget, seeds, train_flags, eval_flags, keep):
    limit = f"--minutes={budget[:-1]}" if budget.endswith("m") else f"--steps={budget}"
    for seed in seeds or (1, 2, 3):
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(keep or scratch, f"seed-{seed}")
            program = [sys.executable, AnyGameDQN.__file__, f"--game={game}"]
            train = ["--headless", f"--seed={seed}", limit, *shlex.split(train_flags)]
            memory = peak_megabytes([*program, "train", f"--dir={folder}", *train])
            size = sum(file.stat().st_size for file in folder.rglob("*")) / 1e6
            test = [*program, "eval", f"--dir={folder}", "--json", *shlex.split(eval_flags)]
            report = json.loads(subprocess.run(test, check=True, capture_output=True).stdout)
            print(
                f"{Path(game).name}, seed {seed}: {report['mean']:.2f} after "
                f"{RunFolder(folder).metadata().step:,} decisions in "
                f"{read_metrics(folder)['seconds'][-1]:.0f} s (the network of {report['step']:,}; "
                f"{report['capped']} of {report['games']} episodes capped; "
                f"{memory:,.0f} MB of memory, {size:.0f} MB on disk)",
                flush=True,
            )


if __name__ == "__main__":
    main()
