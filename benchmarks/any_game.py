"""Somebody else's game, with no setting but its name.

python benchmarks/any_game.py GAME DECISIONS [SEED ...]
"""

import shlex

import click
from runs import Run, benchmark, each, print_table


@click.argument("game")
@click.argument("decisions", type=int)
@click.argument("seeds", type=int, nargs=-1)
@click.option("--eval", "test", default="", help="More flags for eval.")
@benchmark
def main(bench, game, decisions, seeds, test):
    script = f"AnyGameDQN.py --game={shlex.quote(game)}"
    runs = [Run("game", script, f"--steps={decisions}", seed, test) for seed in seeds or (1, 2, 3)]
    results = bench.make(runs)["game"]
    cells = "{seed}", "{seconds:.0f}", "{mean:.2f}", "{capped} of {games}"
    print_table(
        ["Game", "Decisions", "Seeds", "Seconds", "Score", "Stopped at the cap"],
        [game, f"{decisions:,}", *(each(results, cell) for cell in cells)],
    )


if __name__ == "__main__":
    main()
