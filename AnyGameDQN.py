"""Anybody's game, learned from its screen. Name it with --game; `--help` lists the commands."""

from game.outside import load_games
from runner import AnyGame, Program, recipes

SETTINGS = {  # for every game; the `settings` command explains each
    "games": 16,
    "batch_size": 64,
    "update_every": 16,
    "gamma": 0.99,
    "double": True,
    "n_steps": 4,
    "epsilon_end": 0.01,
    "budget": 100_000,
    "log_every": 2000,
    "eval_every": 25_000,
    "eval_games": 20,  # with fewer, a lucky early network passes for the best
}
ATARI = {  # for every Atari game
    "games": 32,
    "batch_size": 128,
    "update_every": 32,
    "gamma": 0.98,
    "n_steps": 7,
    "rewards_ahead": 3,
    "double": False,
    "learning_rate": 2e-3,
    "decay_updates": 4000,
    "average_rate": 0.005,
    "longest_hold": 64,
    "survey": 6400,  # many games open with a tune, during which nothing moves
    "epsilon_decisions": 20_000,
    "replay_size": 200_000,
    "save_seconds": 90,  # a save takes a second or two
    "keep_checkpoints": 2,
    "budget": 1_500_000,
    "log_every": 20_000,
    "eval_every": 400_000,
    "eval_games": 12,
    "eval_steps": 27_000,  # the games' own limit
}

TUNING = 1  # see `Script.tuning`
# The papers clip Atari's rewards.
PAPERS = {name: values | {"reward_power": 0} for name, values in recipes.RECIPES.items() if values}


def program_for(game: str, **flags: str) -> Program:
    games = load_games(game, **flags)
    if games.kind == "atari":
        return Program(games.title, games, settings=SETTINGS | ATARI, recipes=PAPERS, tuning=TUNING)
    return Program(games.title, games, settings=SETTINGS, tuning=TUNING)


program = AnyGame(program_for)

if __name__ == "__main__":
    program.main()
