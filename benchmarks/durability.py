"""Kills at random moments, and how a run's cost grows with its length and its replay.

python benchmarks/durability.py kills [COUNT]
python benchmarks/durability.py flat
python benchmarks/durability.py scale
"""

import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

import FlappyBirdDQN
import PacmanDQN
from brain.checkpoint.run_folder import RunFolder
from runner.config import RunConfig
from runner.training.envs import TrainingEnvs


def kills(count="100"):
    """Half of the kills for each game. It saves so often that many land inside a save."""
    rng = random.Random(0)
    small = ["replay_size=5000", "games=16", "warmup=100", "eval_every=4000", "eval_games=4"]
    for script in (FlappyBirdDQN, PacmanDQN):
        with tempfile.TemporaryDirectory() as scratch:
            run, straight = RunFolder(Path(scratch, "run")), RunFolder(Path(scratch, "straight"))
            train = [sys.executable, script.__file__, "--headless", "--seed=1"]
            train += [f"--set={each}" for each in small]
            step = lost = inside = 0
            for _ in range(int(count) // 2):
                words = [*train, f"--dir={run.path}", "--set=save_seconds=0.1", "--minutes=9"]
                with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as process:
                    said = process.stderr.readline()
                    time.sleep(rng.uniform(0, 1.5))
                    process.kill()
                lost += bool(step) and f"Resumed at decision {step:,}," not in said
                inside += (run.path / "checkpoints" / "partial").exists()
                step = run.metadata().step if run.holds_run() else 0
            for folder in (run, straight):
                words = [*train, f"--dir={folder.path}", f"--steps={step + 100}"]
                subprocess.run(words, check=True, capture_output=True)
            weights = (folder.network(latest=True).weights for folder in (run, straight))
            same = all(map(np.array_equal, *weights, strict=True))
            print(
                f"{script.program.name}: {int(count) // 2} kills, {inside} inside a save, {lost} "
                f"lost; at {step:,} decisions the same weights as a run never killed: {same}"
            )


def _brain_and_loop(config, folder):
    from brain import BrainDQN

    envs, actions = TrainingEnvs(config, 0), len(config.script.games.action_names)
    settings = dict(config.settings) | {"save_seconds": 1e9}
    brain = BrainDQN(
        actions, directory=folder, config=settings, games=config.training.games, seed=0
    )
    brain.setInitState(envs.games.frames())

    def seconds_for(decisions):
        started, goal = time.perf_counter(), brain.timeStep + decisions
        while brain.timeStep < goal:
            action = brain.getAction()
            outcome, _ = envs.step(action.argmax(1))
            brain.setPerception(envs.games.frames(), action, *outcome[:3])
        return time.perf_counter() - started

    return brain, seconds_for


def _megabytes():
    return psutil.Process().memory_info().rss / 1e6


def _disk(folder):
    return sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e6


def flat(size=20_000):
    with tempfile.TemporaryDirectory() as folder:
        config = RunConfig.new(FlappyBirdDQN.program, {"replay_size": size})
        brain, seconds_for = _brain_and_loop(config, folder)
        for fill in range(1, 11):
            rate = size / seconds_for(size)
            brain.save()
            print(f"fill {fill:2}: {rate:6,.0f} decisions/s, {_megabytes():.0f} MB")
        brain.close()


def scale():
    """Pac-Man's frames compress the worst. The replay is filled before learning begins."""
    from brain import BrainDQN

    for times in (1, 10):
        size = times * RunConfig.new(PacmanDQN.program, {}).settings.replay_size
        config = RunConfig.new(PacmanDQN.program, {"replay_size": size, "warmup": size})
        with tempfile.TemporaryDirectory() as folder:
            brain, seconds_for = _brain_and_loop(config, folder)
            seconds_for(size + 5000)
            rate, started = 100_000 / seconds_for(100_000), time.perf_counter()
            brain.close()
            saved, memory = time.perf_counter(), _megabytes()
            BrainDQN(brain.actions, directory=folder, games=brain.games).close()
            resumed = time.perf_counter()
            disk = _disk(folder)
            print(
                f"replay {size:,}: {rate:,.0f} decisions/s, {memory:.0f} MB, save "
                f"{saved - started:.2f} s, resume {resumed - saved:.2f} s, checkpoint {disk:.0f} MB"
            )
            del brain, seconds_for


if __name__ == "__main__":
    {each.__name__: each for each in (kills, flat, scale)}[sys.argv[1]](*sys.argv[2:])
