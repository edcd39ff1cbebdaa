"""The README's loop on Flappy Bird, with a bare brain, scored by the average of its weights.

python benchmarks/one_game_loop.py [SEED ...]

Each seed runs in a new process, with one core. Its start-up counts, and its tests do not.
"""

import multiprocessing
import os
import tempfile
import time
from dataclasses import replace

import click
import psutil
from runs import print_table

import FlappyBirdDQN
from game.flappy_bird import Games, GameState, drawing
from runner.config import RunConfig
from runner.evaluation import Player, evaluate
from runner.seeds import Use, seed_for
from runner.sweeps.process import ONE_CORE

MARKS = 35_000, 100_000, 200_000, 300_000
TEST = {"count": 40, "max_score": 100, "seed": seed_for(Use.REPORTING, 0)}


class Screens(Games):
    def frames(self):
        return [drawing.paint_screen(boxes) for boxes in self._boxes()]


def row(seed):
    from brain import BrainDQN

    test = RunConfig.new(FlappyBirdDQN.program, {"frames_per_action": 1}).plain()
    started, cells = psutil.Process().create_time(), []
    with tempfile.TemporaryDirectory() as folder, BrainDQN(2, directory=folder, seed=seed) as brain:
        flappy = GameState(seed)
        screen, reward, terminal = flappy.frame_step([1, 0])
        brain.setInitState(screen)
        test = replace(test, script=replace(test.script, games=Screens), settings=brain.settings)
        for mark in MARKS:
            while brain.timeStep < mark:
                action = brain.getAction()
                screen, reward, terminal = flappy.frame_step(action)
                brain.setPerception(screen, action, reward, terminal)
            seconds = time.time() - started
            results = evaluate(test, Player(brain.sight, brain.agent.average), **TEST)
            cells.append(f"{results.per_death:,.0f} ({results.losses}) at {seconds:.0f} s")
            click.echo(f"Seed {seed}, {mark:,} steps: {cells[-1]}", err=True)
            started = time.time() - seconds
    return seed, *cells


@click.command(help=__doc__)
@click.argument("seeds", type=int, nargs=-1)
@click.option("--workers", default=2, help="Runs at once, on a core each.")
def main(seeds, workers):
    os.environ.update(ONE_CORE)
    context, seeds = multiprocessing.get_context("spawn"), seeds or (1, 2, 3)
    rows = []
    for first in range(0, len(seeds), workers):  # a process that waits would count that time
        with context.Pool(workers) as pool:
            rows += pool.map(row, seeds[first : first + workers])
    print_table(["Seed", *(f"{mark:,} steps" for mark in MARKS)], *rows)


if __name__ == "__main__":
    main()
