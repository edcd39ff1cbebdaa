"""A run that a release saved opens, whole, in every later one."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ANY_GAME, PROGRAMS, ROOT, command, numbered_frame, play

from brain import BrainDQN
from brain.checkpoint.run_folder import RunFolder
from brain.logs.run_logs import read_metrics
from examples import catch


def unpack(name, folder="run"):
    shutil.unpack_archive(ROOT / "tests" / "data" / f"{name}.zip", folder)


@pytest.mark.parametrize(
    "name",
    [f"format-1-{game}" for game in ("flappy", "pacman", "catch")]
    + [f"format-{number}-{game}" for number in (2, 3) for game in ("pacman", "crates")],
)
def test_a_stored_run_plays_and_resumes(name, capsys, monkeypatch):
    game = name.rpartition("-")[2]
    program = (PROGRAMS | {"catch": catch.program, "crates": ANY_GAME})[game]
    flags = ["--game", f"{ROOT}/examples/games/crates.py:Crates"] if game == "crates" else []
    unpack(name)
    before = RunFolder("run").network(latest=True)
    logged = read_metrics(Path("run"))["step"].tolist()
    with monkeypatch.context() as patch:
        patch.setattr("brain.building.build_network", None)  # it needs no network.py
        assert command(program, "eval", "--dir=run", "--games=2", *flags) == 0
    assert command(program, "--dir=run", "--steps=240", "--headless", *flags) == 0
    said = capsys.readouterr().err
    assert "Resumed at decision 160" in said
    assert not any(fault in said for fault in ("damaged", "own network"))
    assert read_metrics(Path("run"))["step"].tolist() == [*logged, 200, 240]
    assert logged[-3:] == [80, 120, 160]
    assert RunFolder("run").metadata().settings == before.metadata.settings


def test_a_bare_run_of_format_1_keeps_its_folder_its_units_and_its_optimizer():
    """Its rewards were 100, and the release gave Q-values of 0.5493, 0.5260 and 0.4988."""
    unpack("format-1-bare", "saved_networks/brain")
    with BrainDQN(18) as brain:
        assert (brain.timeStep, brain.agent.updates) == (120, 20)
        assert brain.q_values()[:3] == pytest.approx([54.93, 52.60, 49.88], abs=0.01)
        assert [brain.model.weights[i].shape for i in brain.agent.optimizer.muon_weights] == [
            (260, 18)
        ]
        assert (brain.agent.replay.records["action"] == -1).sum() == 1  # its one fresh start
        brain.setPerception(numbered_frame(1), 5, 0, False)
        assert brain.getAction().argmax() == 0  # in a skipped frame
        assert BrainDQN(18, learn=False).metadata.reward_unit == 100
        play(brain, 41)
    later = BrainDQN(18)
    assert (later.timeStep, later.agent.optimizer.muon_weights) == (
        brain.timeStep,
        brain.agent.optimizer.muon_weights,
    )
    np.testing.assert_equal(later.q_values(), brain.q_values())


def test_the_closing_winner_of_a_format_1_run_moves_to_best():
    unpack("format-1-catch")
    winner = RunFolder("run").network()
    assert (winner.metadata.step, RunFolder("run/best").network().metadata.step) == (160, 120)
    BrainDQN(3, directory="run", games=4).close()
    np.testing.assert_equal(RunFolder("run/best").network().weights, winner.weights)
