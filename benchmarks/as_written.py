"""Plain scripts, and a game with illegal moves, each with no setting, beside random play."""

import shlex

from runs import EFFORT, ROOT, Run, benchmark, each, effort, print_table

import AnyGameDQN
from runner.config import RunConfig
from runner.evaluation import evaluate, figure, random_player

APPLE_DECISIONS = 2300  # in which 100 apples reach the paddle's height, if all are caught
GAMES = {  # in examples/: the flags, the budget, the seeds, the episodes of the test and their cap
    "scripts/apples.py": ("keys=left,right score=score", 50_000, 3, 20, APPLE_DECISIONS),
    "scripts/lander.py": ("keys=left,right score=landings over=drowned", 100_000, 1, 20, 10_000),
    "scripts/gems.py": ("keys=up,down score=player.score over=game_over", 100_000, 1, 20, 10_000),
    "scripts/frogs/main.py": ("keys=up,down score=road.crossings", 100_000, 1, 20, 10_000),
    "games/reversi.py:Reversi": ("", 200_000, 3, 400, 10_000),
}


@benchmark
def main(bench):
    runs, chance = [], {}
    for game, (flags, steps, seeds, episodes, cap) in GAMES.items():
        name, path = game.split("/")[1].partition(".")[0], str(ROOT / "examples" / game)
        script = shlex.join(["AnyGameDQN.py", f"--game={path}", *(f"--{f}" for f in flags.split())])
        test = f"--games={episodes} --max-steps={cap}"
        runs += [Run(name, script, f"--steps={steps}", 1 + seed, test) for seed in range(seeds)]
        chance[name] = path, dict(flag.split("=") for flag in flags.split()), episodes, cap
    rows = [("Game", *EFFORT, "Score", "Random play")]
    for name, results in bench.make(runs).items():
        path, flags, episodes, cap = chance[name]
        config = RunConfig.new(AnyGameDQN.program_for(path, **flags), {})
        random = evaluate(config, random_player(config), episodes, 0, cap).episodes["score"].mean()
        rows.append((name, *effort(results), each(results, "{mean:.2f}"), figure(random)))
    print_table(*rows)


if __name__ == "__main__":
    main()
