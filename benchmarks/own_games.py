"""Pac-Man on several mazes, and the hard bird, with default settings.

python benchmarks/own_games.py --layouts FOLDER
"""

from runs import EFFORT, LAYOUTS, Run, benchmark, effort, headlines, layout, print_table

import FlappyBirdDQN
import PacmanDQN

SEEDS = 1, 2, 3
PACMAN = {  # maze, flags, seeds
    "medium": ("medium", "", [1]),
    "mediumClassic-long": ("mediumClassic", "--steps=10000000", [1]),
    "mediumClassic": ("mediumClassic", "--steps=1000000", SEEDS),
    "smallClassic": ("smallClassic", "--steps=1000000", SEEDS),
    "mediumGrid": ("mediumGrid", "--steps=200000", SEEDS),
    "large": ("large", "--steps=2000000", [1]),
    "medium-chase": ("medium", "--ghosts=chase --steps=2000000", [1]),
}
HARD = Run(
    "hard",
    "FlappyBirdDQN.py",
    "--difficulty=hard --minutes=5",
    seed=1,
    test="--games=100 --max-pipes=300",
    alone=True,
)


@LAYOUTS
@benchmark
def main(bench, layouts):
    runs = [
        Run(name, "PacmanDQN.py", f"{layout(layouts, maze)} {flags}", seed, "--games=1000")
        for name, (maze, flags, seeds) in PACMAN.items()
        for seed in seeds
    ]
    results, rows = bench.make([*runs, HARD]), []
    for name, seeds in results.items():
        program = (PacmanDQN if name in PACMAN else FlappyBirdDQN).program
        score = f"{headlines(program, seeds)} {program.headline(seeds[0])[0]}"
        rows.append([name, *effort(seeds), score, f"{max(s['memory'] for s in seeds):,.0f} MB"])
    print_table(["Run", *EFFORT, "Result", "Most memory"], *rows)


if __name__ == "__main__":
    main()
