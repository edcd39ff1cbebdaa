"""What each idea is worth, in short runs of both games: the recipes, and the default less one.

python benchmarks/ingredients.py --layouts FOLDER --out docs/family.png
"""

import click
from runs import LAYOUTS, Run, benchmark, headlines, layout, print_table

import FlappyBirdDQN
import PacmanDQN
from runner.ui.plotting import plot

RECIPES = "basic", "double", "dueling", "prioritized", "default"
CHANGES = (
    "optimizer=adam learning_rate=0.002",
    "average_rate=1",
    "rewind_share=0",
    "prioritized=false",
    "normalize=false",
)
# Flags by the row's name, and the decisions of the bird and of Pac-Man.
TABLES = [
    ({f"family-{name}": f"--recipe={name}" for name in RECIPES}, (75_000, 600_000)),
    (
        {"default": "--recipe=default"}
        | {text.split()[0]: " ".join(f"--set={each}" for each in text.split()) for text in CHANGES},
        (25_000, 250_000),
    ),
]
PROGRAMS = {"FlappyBirdDQN.py": FlappyBirdDQN.program, "PacmanDQN.py": PacmanDQN.program}


@click.option("--out", default="family.png")
@LAYOUTS
@benchmark
def main(bench, layouts, out):
    results = {}
    for rows, (bird, pacman) in TABLES:
        budgets = f"--steps={bird}", f"--steps={pacman} {layout(layouts, 'smallClassic')}"
        results |= bench.make(
            Run(f"{name}/{program.name}", script, f"{flags} {budget}", seed)
            for name, flags in rows.items()
            for (script, program), budget in zip(PROGRAMS.items(), budgets, strict=True)
            for seed in (1, 2, 3)
        )
        print_table(
            ["Flags", f"Pipes per death at {bird:,}", f"% won at {pacman:,}"],
            *(
                [f"`{flags}`"]
                + [headlines(p, results.get(f"{name}/{p.name}", [])) for p in PROGRAMS.values()]
                for name, flags in rows.items()
            ),
        )
        print()
    curves = {name: results.get(f"family-{name}/pacman") for name in RECIPES}
    plot({name: [seed["folder"] for seed in seeds] for name, seeds in curves.items() if seeds}, out)


if __name__ == "__main__":
    main()
