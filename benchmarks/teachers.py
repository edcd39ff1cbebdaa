"""What a few recorded episodes are worth: each game with its scripted teacher, and without."""

import shlex
import tempfile
from pathlib import Path

from gauntlet import EXAMPLES, NO_EVALUATIONS, OURS
from runs import Run, benchmark, each, print_table, seconds_of

GAMES = {  # the class, its teacher, the episodes that he plays, and the decisions of training
    "Maze": (f"{EXAMPLES}/maze.py:Maze", "sloppy", 3, 30_000),
    "Dungeon": (f"{OURS}/dungeon.py:Dungeon", "bot", 5, 50_000),
    "Snake": (f"{OURS}/snake.py:Snake", "careless", 5, 100_000),
}


@benchmark
def main(bench):
    with tempfile.TemporaryDirectory() as scratch:
        runs = []
        for name, (game, teacher, episodes, decisions) in GAMES.items():
            file = Path(scratch, f"{name}.h5")
            how = f"--by={teacher}", f"--games={episodes}", "--seed=1", f"--save={file}"
            seconds_of("AnyGameDQN.py", "play", f"--game={game}", *how, folder=scratch)
            script, train = f"AnyGameDQN.py --game={shlex.quote(game)}", f"--steps={decisions}"
            for label, flag in (
                (name, ""),
                (f"{name}-taught", shlex.quote(f"--learn-from={file}")),
            ):
                flags = f"{train} {NO_EVALUATIONS} {flag}"
                runs += [Run(label, script, flags, seed, "--latest") for seed in (1, 2, 3)]
        rows = [(name, each(its, "{mean:.3g}")) for name, its in bench.make(runs).items()]
    print_table(("Game", "Scores"), *rows)


if __name__ == "__main__":
    main()
