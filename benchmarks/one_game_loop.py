"""The README's loop on Flappy Bird, with a bare brain, scored by its newest network.

python benchmarks/one_game_loop.py screen|picture|preprocess SEED [STEPS ...]

The brain gets the game's screen, the colour picture that people see, or `preprocess(screen)`.
"""

import dataclasses
import sys
import tempfile
import time

import numpy as np

import FlappyBirdDQN
from brain import BrainDQN
from game import preprocess
from game.flappy_bird import Games, GameState
from runner.config import RunConfig
from runner.evaluation import Player, evaluate
from runner.seeds import Use, seed_for

VIEWS = {
    "screen": Games.screen,
    "picture": Games.picture,
    "preprocess": lambda games, index: preprocess(games.screen(index)),
}


def main(name, seed, *marks):
    view = VIEWS[name]

    class Seen(Games):
        def frames(self):
            return np.stack([view(self, index) for index in range(self.n)])

    test = RunConfig.new(FlappyBirdDQN.program, {"frames_per_action": 1}).plain()
    script = dataclasses.replace(test.script, games=Seen)
    with tempfile.TemporaryDirectory() as folder, BrainDQN(2, directory=folder, seed=seed) as brain:
        flappy, seconds = GameState(seed), 0
        brain.setInitState(view(flappy.games, 0))
        test = dataclasses.replace(test, script=script, settings=brain.settings)
        for mark in marks or (30_000, 100_000):
            started = time.perf_counter()
            while brain.timeStep < mark:
                action = brain.getAction()
                _, reward, terminal = flappy.frame_step(action)
                brain.setPerception(view(flappy.games, 0), action, reward, terminal)
            seconds += time.perf_counter() - started
            newest = Player(brain.sight, brain.learner.average)
            results = evaluate(test, newest, 10, seed_for(Use.REPORTING, 0), max_score=100)
            measure, value = script.headline(results.as_json(mark))
            print(
                f"{name}, seed {seed}, {mark:,} steps, {seconds:.0f} s: "
                f"{value:,.0f} {measure} ({results.losses} deaths)",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:] or [1]))
