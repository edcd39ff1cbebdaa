"""The recipes in which Pac-Man has no camera, with 400 evaluation games for each run.

python benchmarks/whole_maze.py --layouts FOLDER
"""

from runs import EFFORT, LAYOUTS, Run, benchmark, effort, headlines, layout, print_table

from PacmanDQN import program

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


@LAYOUTS
@benchmark
def main(bench, layouts):
    runs = [
        Run(name, "PacmanDQN.py", f"{flags} {layout(layouts, maze)} --steps={decisions}", seed)
        for name, (flags, maze, decisions, seeds) in ROWS.items()
        for seed in seeds
    ]
    print_table(
        ["Flags", "Maze", *EFFORT, "% won"],
        *(
            [f"`{ROWS[name][0]}`", ROWS[name][1], *effort(seeds), headlines(program, seeds)]
            for name, seeds in bench.make(runs).items()
        ),
    )


if __name__ == "__main__":
    main()
