"""Other people's games, with no setting but the game's name.

python benchmarks/any_game.py GAME STEPS [SEED ...]

For each seed it runs `train` and `eval` of AnyGameDQN.py, and prints what they gave.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click

import AnyGameDQN
from brain.checkpoint.run_folder import RunFolder


@click.command(help=__doc__)
@click.argument("game")
@click.argument("steps", type=int)
@click.argument("seeds", type=int, nargs=-1)
@click.option("--eval", "eval_flags", default="", help="More flags for eval.")
def main(game, steps, seeds, eval_flags):
    for seed in seeds or (1, 2, 3):
        with tempfile.TemporaryDirectory() as folder:

            def run(*words, folder=folder):
                line = [
                    sys.executable,
                    AnyGameDQN.__file__,
                    *words,
                    "--game",
                    game,
                    "--dir",
                    folder,
                ]
                return subprocess.run(line, check=True, capture_output=True, text=True).stdout

            started = time.perf_counter()
            run("train", "--headless", f"--seed={seed}", f"--steps={steps}")
            seconds = time.perf_counter() - started
            report = json.loads(run("eval", "--json", *shlex.split(eval_flags)))
            print(
                f"{Path(game).name}, seed {seed}: {report['mean']:.2f} after "
                f"{RunFolder(folder).metadata().step:,} decisions in {seconds:.0f} s "
                f"(the network of {report['step']:,}; "
                f"{report['capped']} of {report['games']} episodes capped)",
                flush=True,
            )


if __name__ == "__main__":
    main()
