import hashlib
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import AnyGameDQN
import FlappyBirdDQN
import PacmanDQN
from brain.checkpoint.run_folder import RunFolder, read_checkpoint

ROOT = Path(__file__).parents[1]
FLAPPY, PACMAN = FlappyBirdDQN.program, PacmanDQN.program
ANY_GAME = AnyGameDQN.program
PROGRAMS = {"flappy": FLAPPY, "pacman": PACMAN}
BOTH_GAMES = ["flappy", pytest.param("pacman", marks=pytest.mark.slow)]  # for what they share
SCRIPTS = {"flappy": ROOT / "FlappyBirdDQN.py", "pacman": ROOT / "PacmanDQN.py"}

KEPT = ("online", "target", "average", "optimizer", "step")
TINY_BRAIN = {"widths": (4, 4, 4, 16), "batch_size": 8, "warmup": 40, "replay_size": 300}
TINY_RUN = {"games": 4, "update_every": 8, "log_every": 40, "eval_every": 120, "eval_games": 3}
TINY = [f"--set={name}={value}" for name, value in (TINY_BRAIN | TINY_RUN).items()]
TINY += ["--set=eval_steps=20", "--seed=1"]


def command(program, *arguments):
    """The command line in this process; returns its exit status."""
    return program.status_of([str(argument) for argument in arguments])


def start(script, *arguments, **options):
    words = [sys.executable, *map(str, (script, *arguments))]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(words, env=environment, **pipes, **options)


def finish(process, timeout=180):
    try:
        out, err = process.communicate(timeout=timeout)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def wait_for(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.002)
    return found


def fingerprint(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def newest_step(folder):
    return RunFolder(folder).network(latest=True).metadata.step


def whole_state(folder):
    """Everything in the newest checkpoint, but for what the clock decides."""
    from brain.backend.tensorflow import tf
    from brain.checkpoint.snapshots import state_from_files

    newest = RunFolder(folder).checkpoints()[0]
    state = state_from_files(read_checkpoint(newest))
    state["attached"].pop("logger", None)  # a stop brings an evaluation
    logs = state["brain"]["logs"]
    logs["seconds"], logs["metrics"], logs["last"][1:2] = None, None, []
    reader = tf.train.load_checkpoint(str(newest))
    names = [name for name in reader.get_variable_to_shape_map() if name.startswith(KEPT)]
    assert {name.split("/")[0] for name in names} == set(KEPT)
    return state | {name: reader.get_tensor(name) for name in names}


def report(capsys, program, *flags):
    capsys.readouterr()
    assert command(program, "eval", "--json", *flags) == 0
    return json.loads(capsys.readouterr().out)


def numbered_frame(number):
    """A frame that carries its number."""
    frame = np.zeros(6400, np.uint8)
    frame[:16] = np.unpackbits(np.array([number], ">u2").view(np.uint8))
    return frame.reshape(80, 80)


def numbers_in(packed):
    return (256 * packed[..., 0].astype(int) + packed[..., 1]).tolist()


def play(brain, steps, reward=0.5):
    """A game with no rules, whose every seventh frame ends it."""
    for _ in range(steps):
        action, step = brain.getAction(), brain.timeStep + 1
        brain.setPerception(numbered_frame(step), action, reward, step % 7 == 0)
