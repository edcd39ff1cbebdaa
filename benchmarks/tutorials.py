"""The tutorial's two birds beside the default one, each until it flies or for a million decisions.

python benchmarks/tutorials.py --out docs/tutorials.png

It takes hours.
"""

import click
import numpy as np
from runs import Run, benchmark, print_table

from runner.ui.plotting import plot

FLIES = 10  # pipes per death


def flies(metrics):
    """Twice running, since an evaluation of ten episodes can be lucky."""
    scores = metrics["eval_score"][~np.isnan(metrics["eval_score"])]
    return len(scores) > 1 and scores[-2:].min() >= FLIES


RUNS = [
    Run(recipe, "FlappyBirdDQN.py", f"--recipe={recipe}", 1, until=flies)
    for recipe in ("nips", "nature")
] + [Run("default", "FlappyBirdDQN.py", "", 1)]


@click.option("--out", default="tutorials.png")
@benchmark
def main(bench, out):
    results = {name: result for name, (result,) in bench.make(RUNS).items()}
    print_table(
        ["Recipe", "Decisions", "Minutes", "Decisions a second", "Pipes", "Deaths"],
        *(
            [
                f"`{name}`",
                f"{result['decisions']:,}",
                f"{result['seconds'] / 60:.1f}",
                f"{result['decisions'] / result['seconds']:,.0f}",
                f"{result['pipes']:,}",
                result["deaths"],
            ]
            for name, result in results.items()
        ),
    )
    plot({name: [result["folder"]] for name, result in results.items()}, out, log_minutes=True)


if __name__ == "__main__":
    main()
