import csv
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    PACMAN,
    SCRIPTS,
    TINY,
    command,
    finish,
    newest_step,
    start,
    wait_for,
    whole_state,
)

from brain.checkpoint.run_folder import RunFolder


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_compare_resumes_and_gives_a_table_and_a_plot(capsys):
    settings = [each.replace("(", "[").replace(")", "]") for each in TINY[:-1]]
    words = [
        "compare",
        "--dir=c",
        "--recipe=basic",
        "--set=gamma=0.5,0.9",
        *settings,
        "--seeds=1",
        "--steps=400",
    ]
    process = start(SCRIPTS["pacman"], *words)
    wait_for(lambda: list(Path().glob("c/*/*/run.json")))
    process.send_signal(signal.SIGTERM)
    assert "goes on from here" in finish(process).stderr
    done = finish(start(SCRIPTS["pacman"], *words))
    rows = list(csv.DictReader(Path("c/table.csv").read_text().splitlines()))
    assert [row["variant"] for row in rows] == ["basic gamma=0.5", "basic gamma=0.9"]
    assert ("basic gamma=0.9" in done.stdout, Path("c/curves.png").exists()) == (True, True)
    runs = [RunFolder(folder).metadata() for folder in sorted(Path().glob("c/*/seed-1"))]
    assert [(run.step, run.settings.gamma) for run in runs] == [(400, 0.5), (400, 0.9)]
    # On its one core, a run of `compare` is the very run that `train` makes on two.
    PACMAN.run("--dir=alone", "--recipe=basic", "--set=gamma=0.9", *TINY, "--steps=400")
    [same] = Path().glob("c/*gamma=0.9/seed-1")
    np.testing.assert_equal(whole_state("alone"), whole_state(same))
    for unequal in ("--steps=200", "--ghosts=chase"):
        assert command(PACMAN, *words, unequal) == 2
        assert "would not be equal" in capsys.readouterr().err


CHATTY = """
import os, signal, sys, threading, time
from dataclasses import replace
from pathlib import Path
import FlappyBirdDQN

def loop(brain, session):
    print("x" * 200_000)  # more than a pipe holds
    Path("prefix").write_text(sys.prefix)
    if brain.settings.gamma == 0.1:
        raise KeyError("oops")
    FlappyBirdDQN.loop(brain, session)

def ctrl_c_once_a_run_has_begun():
    while not list(Path().glob("*/*/*/early")):
        time.sleep(0.05)
    signal.raise_signal(signal.SIGINT)

if "--jobs=1" in sys.argv:
    threading.Thread(target=ctrl_c_once_a_run_has_begun, daemon=True).start()
replace(FlappyBirdDQN.program, loop=loop).main()
"""


def compare_chatty(*words):
    Path("chatty.py").write_text(CHATTY)
    settings = [each.replace("(", "[").replace(")", "]") for each in TINY[:-1]]
    return finish(start("chatty.py", "compare", "--dir=c", "--seeds=1", *settings, *words))


def test_compare_copes_with_prints_and_takes_no_run_from_before_an_edit():
    done = compare_chatty("--steps=40")
    assert (done.returncode, Path("prefix").read_text()) == (0, sys.prefix), done.stderr
    Path("chatty.py").write_text(CHATTY.replace("oops", "edited"))
    again = finish(start(*done.args[1:]))
    assert (again.returncode, "code was edited" in again.stderr) == (2, True)


def test_compare_names_a_failed_runs_error():
    done = compare_chatty("--steps=40", "--set=gamma=0.1")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert done.stderr.endswith("failed: KeyError: 'oops'\n")


def test_ctrl_c_makes_compares_runs_save():
    assert compare_chatty("--minutes=2", "--jobs=1").returncode == 130
    [run] = Path().glob("c/*/seed-1")
    assert f"Saved at decision {newest_step(run):,}" in (run / "messages.txt").read_text()
    assert newest_step(run) > 0
