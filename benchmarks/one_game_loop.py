"""The README's loop on Flappy Bird, with a bare brain, scored by its newest network.

python benchmarks/one_game_loop.py SEED [STEPS ...]
"""

import sys
import tempfile
import time

import FlappyBirdDQN
from brain import BrainDQN
from game import preprocess
from game.flappy_bird import GameState
from runner.config import RunConfig
from runner.evaluation import evaluate, headline
from runner.seeds import Use, seed_for


def main(seed, *marks):
    config = RunConfig.new(FlappyBirdDQN.program, {"frames_per_action": 1}).plain()
    with tempfile.TemporaryDirectory() as folder, BrainDQN(2, directory=folder, seed=seed) as brain:
        flappy, seconds = GameState(seed), 0
        screen, reward, terminal = flappy.frame_step([1, 0])
        brain.setInitState(preprocess(screen))
        for mark in marks or (30_000, 100_000, 150_000):
            started = time.perf_counter()
            while brain.timeStep < mark:
                action = brain.getAction()
                screen, reward, terminal = flappy.frame_step(action)
                brain.setPerception(preprocess(screen), action, reward, terminal)
            seconds += time.perf_counter() - started
            newest = brain.learner.average
            results = evaluate(config, newest, 40, seed_for(Use.REPORTING, 0), max_score=100)
            name, value = headline(results.as_json(mark))
            print(
                f"seed {seed}, {mark:,} steps, {seconds:.0f} s: "
                f"{value:,.0f} {name} ({results.losses} deaths)"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:] or [1]))
