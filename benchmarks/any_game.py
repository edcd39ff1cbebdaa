"""Other people's games, each with no setting but its name.

pip install minigrid flappy-bird-gymnasium
python benchmarks/any_game.py [GAME ...]

Any games that you name get a row as well, with three seeds of 100,000 decisions.
"""

import shlex
from pathlib import Path

import click
from runs import EFFORT, ROOT, Run, benchmark, each, effort, print_table

EXAMPLES, SEEDS = ROOT / "examples" / "games", (1, 2, 3)
USUAL = 100_000, SEEDS, ""
GAMES = {  # decisions, seeds, flags for eval
    "flappy_bird_gymnasium:FlappyBird-v0": (120_000, [1], "--games=5 --max-steps=6000"),
    "CartPole-v1": USUAL,
    "MiniGrid-Empty-5x5-v0": (10_000, SEEDS, ""),
    **{
        f"{EXAMPLES / name.lower()}.py:{name}": (100_000, [1], "--max-steps=1000")
        for name in ("Skier", "Meteors", "Crates")
    },
}


@click.argument("more", nargs=-1, metavar="[GAME ...]")
@benchmark
def main(bench, more):
    runs = []
    for game, (decisions, seeds, test) in (GAMES | dict.fromkeys(more, USUAL)).items():
        name, script = Path(game.split(":")[-1]).name, f"AnyGameDQN.py --game={shlex.quote(game)}"
        runs += [Run(name, script, f"--steps={decisions}", seed, test) for seed in seeds]
    print_table(
        ["Game", *EFFORT, "Score", "Episodes stopped at the cap"],
        *(
            [name, *effort(seeds), each(seeds, "{mean:.2f}"), each(seeds, "{capped} of {games}")]
            for name, seeds in bench.make(runs).items()
        ),
    )


if __name__ == "__main__":
    main()
