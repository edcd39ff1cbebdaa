"""The recipes in which Pac-Man has no camera, with 400 evaluation games for each run.

python benchmarks/whole_maze.py --layouts FOLDER

FOLDER holds Berkeley's smallGrid.lay and smallClassic.lay: see docs/games.md.
"""

import shlex
from pathlib import Path

import click
from runs import Run, benchmark, each, print_table

CLASSIC = "--set=rewards=classic --set=gamma=0.95"  # as in the tutorial
ROWS = {  # flags, maze, decisions, seeds
    "screen": ("--recipe=screen", "smallClassic", 1_200_000, (2, 3, 4)),
    "screen-medium": ("--recipe=screen", "medium", 2_000_000, (2, 3, 4)),
    "planes": ("--recipe=planes", "smallClassic", 600_000, (2, 3, 4)),
    "planes-grid": ("--recipe=planes", "smallGrid", 60_000, (2, 3, 4)),
    "planes-classic": (f"--recipe=planes {CLASSIC}", "smallGrid", 60_000, (2, 3, 4)),
    "planes-one-frame": ("--recipe=planes --set=stack_depth=1", "smallGrid", 60_000, (2, 3, 4)),
    "resnet18": ("--recipe=resnet18", "smallGrid", 120_000, (2,)),
}


@click.option("--layouts", type=click.Path(exists=True, path_type=Path), required=True)
@benchmark
def main(bench, layouts):
    runs = []
    for name, (flags, maze, decisions, seeds) in ROWS.items():
        layout = maze if maze == "medium" else shlex.quote(str(layouts / f"{maze}.lay"))
        train = f"{flags} --layout={layout} --steps={decisions}"
        runs += [Run(name, "PacmanDQN.py", train, seed) for seed in seeds]
    print_table(
        ["Flags", "Maze", "Decisions", "Seeds", "Seconds", "% won"],
        *(
            [
                f"`{ROWS[name][0]}`",
                ROWS[name][1],
                f"{seeds[0]['decisions']:,}",
                each(seeds, "{seed}"),
                each(seeds, "{seconds:.0f}"),
                "; ".join(f"{100 * seed['wins'] / seed['games']:.1f}" for seed in seeds),
            ]
            for name, seeds in bench.make(runs).items()
        ),
    )


if __name__ == "__main__":
    main()
