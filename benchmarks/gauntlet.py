"""Many kinds of game, each with no setting. A gain on one game has often cost another.

Each score is shown as a share of the way from random play to a reference. The short form has
one seed, and takes about half an hour on two cores. It needs two more packages:

pip install --no-deps minigrid flappy-bird-gymnasium
"""

import shlex
import statistics
from typing import NamedTuple

import click
from runs import ROOT, Run, benchmark, each, print_table

SHORT, LONG = 1, 4  # times the decisions below
# They change nothing that is learned, and it is the newest network that is tested.
NO_EVALUATIONS = "--set=eval_games=1 --set=eval_steps=1"
OURS, EXAMPLES = ROOT / "benchmarks" / "games", ROOT / "examples" / "games"
APPLES = f"{ROOT}/examples/scripts/apples.py"


class Game(NamedTuple):
    name: str  # as --game takes it
    random: float  # the mean score of random play
    reference: float
    of_what: str
    decisions: int = 40_000
    cap: int = 2000  # decisions in an episode of the test
    flags: str = ""
    episodes: int = 20


GAMES = {
    "Snake": Game(f"{OURS}/snake.py:Snake", 0.11, 17, "a script"),
    "Dungeon": Game(f"{OURS}/dungeon.py:Dungeon", -0.88, 20.9, "its bot"),
    "Racer": Game(f"{OURS}/racer.py:Racer", -0.5, 45.8, "its bot"),
    "Bricks": Game(f"{OURS}/bricks.py:Bricks", 5.7, 500, "its bot", cap=10_000),
    "KeyDoor": Game(f"{OURS}/keydoor.py:KeyDoor", -0.23, 1, "its bot"),
    "Game2048": Game(f"{OURS}/tiles.py:Game2048", 1123, 3200, "its bot"),
    "Dusk": Game(f"{OURS}/dusk.py:Dusk", 0.25, 30, "the most"),
    "Title": Game(f"{OURS}/title.py:Title", 0.27, 1, "the most", 20_000),
    "Wall": Game(f"{OURS}/wall.py:Wall", 0.06, 36, "the most"),
    "Apples": Game(
        APPLES, 6.65, 100, "the most", cap=2300, flags="--keys=left,right --score=score"
    ),
    "Skier": Game(f"{EXAMPLES}/skier.py:Skier", 0.29, 175, "every flag"),
    "Meteors": Game(f"{EXAMPLES}/meteors.py:Meteors", 13.5, 1110, "every meteor"),
    "Crates": Game(f"{EXAMPLES}/crates.py:Crates", 0.08, 1, "the most"),
    "CartPole": Game("CartPole-v1", 25.6, 500, "the most"),
    "MiniGrid": Game("MiniGrid-DoorKey-5x5-v0", 0.05, 1, "the most"),
    "FlappyBird": Game("FlappyBird-v0", 0, 100, "a goal of ours", 30_000, 6000, episodes=5),
    # Random and human scores from google-deepmind/dqn_zoo.
    "Breakout": Game("ALE/Breakout-v5", 1.7, 30.5, "a human", 100_000, 4000),
    "SpaceInvaders": Game("ALE/SpaceInvaders-v5", 148, 1668.7, "a human", 100_000, 4000),
    "Asteroids": Game("ALE/Asteroids-v5", 719.1, 47_388.7, "a human", 100_000, 4000),
}
CONTROLS = {  # the same games, with nothing that is hard to see
    name: GAMES[hard]._replace(name=GAMES[hard].name.replace(f":{hard}", f":{name}"))
    for name, hard in [
        ("Day", "Dusk"),
        ("NoTitle", "Title"),
        ("DungeonPlain", "Dungeon"),
        ("RacerPlain", "Racer"),
    ]
}
SLOW = {"FlappyBird"}  # the short form leaves these out


def interquartile_mean(values):
    quarter = len(values) // 4
    return statistics.fmean(sorted(values)[quarter : len(values) - quarter])


@click.option("--short", is_flag=True, help="A quarter of the decisions, and one seed.")
@click.option("--seeds", type=int, help="How many; 3 unless it is --short.")
@click.option("--controls", is_flag=True, help="Add the plain twins of four games.")
@benchmark
def main(bench, short, seeds, controls):
    games = GAMES | (CONTROLS if controls else {})
    runs = [
        Run(
            name,
            f"AnyGameDQN.py --game={shlex.quote(game.name)} {game.flags}".strip(),
            f"--steps={game.decisions * (SHORT if short else LONG)} {NO_EVALUATIONS}",
            1 + seed,
            f"--latest --games={game.episodes} --max-steps={game.cap}",
        )
        for seed in range(seeds or (1 if short else 3))
        for name, game in games.items()
        if not (short and name in SLOW)
    ]
    rows, shares = [("Game", "Random play", "Reference", "Scores", "Share of the median")], {}
    for name, results in bench.make(runs).items():
        game, score = games[name], statistics.median(result["mean"] for result in results)
        shares[name] = (score - game.random) / (game.reference - game.random)
        against = f"{game.random:,g}", f"{game.reference:,g}, {game.of_what}"
        rows.append((name, *against, each(results, "{mean:,.4g}"), f"{shares[name]:.2f}"))
    print_table(*rows)
    if counted := [share for name, share in shares.items() if name in GAMES]:
        print(f"\nThe interquartile mean of the shares is {interquartile_mean(counted):.2f}.")


if __name__ == "__main__":
    main()
