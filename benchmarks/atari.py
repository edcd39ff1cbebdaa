"""Atari games, with no setting but the game's name, and 30 evaluation games for each run.

python benchmarks/atari.py

The settings were tuned on the first five games, with seeds 1 and 5. It takes over an hour.
"""

from runs import EFFORT, Run, benchmark, each, effort, print_table

# Training scores at 1, 2 and 10 million decisions, from baselines/atari/data in google/dopamine.
DOPAMINE = {
    "Pong": "-13.9; -0.8; 18.1",
    "MsPacman": "1,506; 1,961; 2,664",
    "Breakout": "19; 38; 104",
    "Boxing": "16; 47; 88",
    "Freeway": "2.4; 6.0; 13.3",
    "SpaceInvaders": "415",
    "Seaquest": "348",
    "Asterix": "1,134",
}
# From google-deepmind/dqn_zoo.
HUMAN = {"Pong": 14.6, "MsPacman": "6,952", "Breakout": 30.5, "Boxing": 12.1, "Freeway": 29.6}


def run(name, decisions, seed, flags="", alone=False):
    script = f"AnyGameDQN.py --game=ALE/{name.split('-')[0]}-v5"
    return Run(name, script, f"--steps={decisions} {flags}", seed, "--games=30", alone)


RUNS = [
    *(run("Pong", 1_000_000, seed) for seed in (2, 3, 4)),
    *(run("MsPacman", 800_000, seed) for seed in (2, 3, 4)),
    *(run(game, 800_000, 2) for game in ("Breakout", "Boxing", "Freeway")),
    run("Pong-not-sticky", 290_000, 2, "--set=sticky=0", alone=True),
    *(run(game, 250_000, 1) for game in ("SpaceInvaders", "Seaquest", "Asterix")),
]


@benchmark
def main(bench):
    results = bench.make(RUNS)
    print_table(
        ["Game", *EFFORT, "Our score", "Dopamine's DQN", "Human"],
        *(
            [
                name,
                *effort(seeds),
                each(seeds, "{mean:,.1f}"),
                DOPAMINE.get(name, ""),
                HUMAN.get(name, ""),
            ]
            for name, seeds in results.items()
        ),
    )
    every = [result for seeds in results.values() for result in seeds]
    memory, disk = (max(result[name] for result in every) for name in ("memory", "disk"))
    print(f"\nA run took at most {memory:,.0f} MB of memory, and {disk:,.0f} MB on disk.")


if __name__ == "__main__":
    main()
