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
    rows = []
    for name, best in bench.make([*runs, HARD]).items():
        program = (PacmanDQN if name in PACMAN else FlappyBirdDQN).program
        made = [result["run"] for result in best]
        newest = [bench.evaluate(run._replace(test=f"{run.test} --latest")) for run in made]
        scores = (headlines(program, results) for results in (best, newest))
        memory = f"{max(result['memory'] for result in best):,.0f} MB"
        rows.append([name, *effort(best), program.headline(best[0])[0], *scores, memory])
    print_table(["Run", *EFFORT, "Measure", "Best network", "Newest", "Most memory"], *rows)


if __name__ == "__main__":
    main()
