import contextlib
import csv
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import (
    PACMAN,
    ROOT,
    TINY,
    command,
    finish,
    newest_step,
    report,
    start,
    wait_for,
    whole_state,
)

from brain.checkpoint.run_folder import RunFolder
from runner.sweeps.jobs import Job, Order
from runner.sweeps.process import Outcome

SETTINGS = [each.replace("(", "[").replace(")", "]") for each in TINY[:-1]]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def table(folder):
    return list(csv.DictReader(Path(folder, "table.csv").read_text().splitlines()))


def runs_of(workers):
    time.sleep(0.1)  # listing the processes is slow, and the runs need the core
    living = [psutil.Process(worker.pid) for worker in workers if worker.poll() is None]
    return [child for worker in living for child in worker.children()]


def has_ended(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A real scheduler's address, and its two workers."""
    home, processes = tmp_path_factory.mktemp("cluster"), []

    variables = {"PYTHONPATH": str(ROOT), "TMPDIR": str(home), "MALLOC_TRIM_THRESHOLD_": "65536"}

    def dask(*words):
        words = *words, "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"
        with (home / "log").open("ab") as log:
            processes.append(
                subprocess.Popen(
                    [sys.executable, "-m", "dask", *words, "--scheduler-file=scheduler.json"],
                    cwd=home,
                    env=os.environ | variables,
                    stderr=log,
                )
            )

    try:
        dask("scheduler", "--port=0")
        for _ in range(2):
            dask("worker", "--nthreads=1", "--no-nanny")
        wait_for(lambda: (home / "log").read_text().count("Registered to") == 2)
        yield json.loads((home / "scheduler.json").read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


OWN_PACMAN = """
from dataclasses import replace
from pathlib import Path
import PacmanDQN
from parts.measure import headline

def loop(brain, session):
    import beside
    (brain.checkpointer.folder.path / "measure.json").write_text(Path("data/a.json").read_text())
    PacmanDQN.loop(brain, session)

replace(PacmanDQN.program, loop=loop, headline=headline).main()
"""
OWN_FILES = {
    "mine/own.py": OWN_PACMAN,
    "mine/beside.py": "",
    "mine/parts/measure.py": "def headline(report): return '=mean', report['mean']",
    "data/a.json": '{"name": "pellets", "column": "eval_score"}',
    "maze.lay": "%%%%%%%\n%P....%\n%.%.%.%\n%....G%\n%%%%%%%",
    "own.toml": "n_steps = 1",
}


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


@posix_only
@pytest.mark.slow
def test_a_stopped_sweep_goes_on_and_a_cluster_that_loses_a_worker_equals_it(cluster, capsys):
    write(OWN_FILES)
    flags = ["--recipe=basic", f"--layout={Path('maze.lay').resolve()}", "--config=own.toml"]
    words = ["compare", *flags, "--set=gamma=0.5,0.9", *SETTINGS, "--seeds=1", "--steps=400"]
    process = start("mine/own.py", *words, "--dir=c", "--jobs=1")
    wait_for(lambda: list(Path().glob("c/*/*/run.json")))
    process.send_signal(signal.SIGTERM)
    assert "goes on from here" in finish(process).stderr
    done = finish(start("mine/own.py", *words, "--dir=c"))
    assert [row["variant"] for row in table("c")] == ["basic gamma=0.5", "basic gamma=0.9"]
    assert table("c")[0]["measure"] == "'=mean"
    assert ("basic gamma=0.9" in done.stdout, Path("c/curves.png").exists()) == (True, True)
    here = sorted(Path().glob("c/*/seed-1"))
    runs = [RunFolder(folder).metadata() for folder in here]
    assert [(run.step, run.settings.gamma) for run in runs] == [(400, 0.5), (400, 0.9)]
    # On its one core, a run of `compare` is the very run that `train` makes on two.
    PACMAN.run("--dir=alone", *flags, "--set=gamma=0.9", *TINY, "--steps=400")
    np.testing.assert_equal(whole_state("alone"), whole_state(here[1]))
    for unequal in ("--steps=200", "--ghosts=chase"):
        assert command(PACMAN, *words, "--dir=c", unequal) == 2
        assert "would not be equal" in capsys.readouterr().err

    address, workers = cluster
    words += ["--dir=far", f"--scheduler={address}", "--send=data"]
    process = start("mine/own.py", *words)
    orphan = wait_for(lambda: runs_of(workers))[0]
    for name in OWN_FILES:  # the run that is made again has only what was sent
        Path(name).unlink()
    wait_for(lambda: Path(orphan.cmdline()[-1].removeprefix("--dir="), "run.json").exists())
    [victim] = [worker for worker in workers if worker.pid == orphan.ppid()]
    victim.kill()
    victim.wait()
    done = finish(process)
    assert (done.returncode, has_ended(orphan)) == (0, True), done.stderr
    assert table("far") == table("c")
    for ours, theirs in zip(here, sorted(Path().glob("far/*/seed-1")), strict=True):
        np.testing.assert_equal(*(RunFolder(run).network().weights for run in (ours, theirs)))
        for name in ("run.json", "episodes.csv", "measure.json"):
            assert (ours / name).read_text() == (theirs / name).read_text()
    assert report(capsys, PACMAN, "--dir", theirs, "--games=2")["games"] == 2
    assert command(PACMAN, "watch", "--dir", theirs, "--record=a.gif", "--seconds=0.2") == 0
    assert command(PACMAN, "plot", theirs) == 0

    write(OWN_FILES)
    assert finish(start("mine/own.py", *words)).stdout == done.stdout
    assert not list(Path().glob("far/*/*.earlier-*"))  # nothing was made again


GAME = """
import numpy as np
from rules import SHADE

class Blank:
    action_names = ("a", "b")

    def frame_step(self, action):
        return np.full((20, 20, 3), SHADE, np.uint8), 0.0, True
"""


def test_a_worker_gets_the_game_and_refuses_an_edited_brain(cluster):
    write({"games/blank.py": GAME, "games/rules.py": "SHADE = 9"})
    shutil.copytree(ROOT / "brain", "edited/brain")
    shutil.copytree(ROOT / "game", "edited/game")
    shutil.copytree(ROOT / "runner", "edited/runner")
    script = shutil.copy(ROOT / "AnyGameDQN.py", "edited")
    with Path("edited/brain/network.py").open("a") as file:
        file.write("WIDER = True\n")
    game = f"--game={Path('games/blank.py').resolve()}:Blank"
    done = finish(start(script, "compare", game, "--seeds=1", f"--scheduler={cluster[0]}"))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "differs from yours" in done.stderr  # which it says only once it has loaded the game


WAITING = """
import sys, time, os, pathlib, FlappyBirdDQN
while "--mailbox" in str(sys.argv):
    if pathlib.Path(os.environ["BRAIN_DQN_STOP_FILE"]).exists():
        sys.exit()
    time.sleep(0.05)
FlappyBirdDQN.program.main()
"""


@posix_only
def test_a_stop_reaches_the_workers(cluster):
    write({"waiting.py": WAITING})
    process = start("waiting.py", "compare", "--seeds=1", f"--scheduler={cluster[0]}")
    [run] = wait_for(lambda: runs_of(cluster[1]))
    process.send_signal(signal.SIGINT)
    assert finish(process).returncode == 130
    wait_for(lambda: has_ended(run), 20)


@pytest.mark.parametrize("said", ["No Dask scheduler", "brain-dqn[cluster]"])
def test_no_scheduler_or_no_dask_is_one_line(said, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["FlappyBirdDQN.py", "compare"])
    monkeypatch.setattr("runner.sweeps.cluster.CONNECT_SECONDS", 0.2)
    if "cluster" in said:
        monkeypatch.setitem(sys.modules, "distributed", None)
        monkeypatch.delitem(sys.modules, "runner.sweeps.cluster")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert command(PACMAN, "compare", f"--scheduler=127.0.0.1:{deaf.getsockname()[1]}") == 2
    err = capsys.readouterr().err
    assert (said in err, err.count("\n"), list(Path().iterdir())) == (True, 1, []), err


def test_a_worker_that_lacks_a_file_mentions_send_and_its_runs_get_no_malloc_setting(cluster):
    lacking = "import os, sys, FlappyBirdDQN\nassert 'MALLOC_TRIM_THRESHOLD_' not in os.environ\n"
    lacking += "open('le' + 'vel')\nFlappyBirdDQN.program.main()"
    write({"lacking.py": lacking, "level": ""})
    done = finish(start("lacking.py", "compare", "--seeds=1", f"--scheduler={cluster[0]}"))
    assert done.stderr.endswith("'level'. If that is a file of yours, add --send PATH.\n")


def test_a_returned_run_has_only_our_files_and_overwrites_no_run():
    from runner.sweeps.cluster import keep  # the local tests need no Dask

    job = Job(Path("c/seed-1"), Order({}, 1, 40, None, "cpu"), "code")
    write({"c/seed-1/run.json": "mine"})
    keep(job, Outcome({"mean": 1}), {"run.json": b"theirs", "../out": b"", "own.py": b""})
    names = sorted(path.as_posix() for path in Path().rglob("*") if path.is_file())
    assert names == ["c/seed-1.earlier-1/run.json", "c/seed-1/result.json", "c/seed-1/run.json"]
    job.begin(on_cluster=False)  # it has no checkpoint to go on from
    assert Path("c/seed-1.earlier-2/run.json").read_text() == "theirs"


CHATTY = """
import os, signal, sys, threading, time
from dataclasses import replace
from pathlib import Path
import FlappyBirdDQN, psutil
from runner.commands import one_run

def killed(*_):
    psutil.Process().kill()

if "--mailbox" in str(sys.argv):
    with open("starts", "a") as starts:
        starts.write("x")
    if len(Path("starts").read_text()) <= int(os.environ.get("KILLS", 0)):
        one_run._train_and_evaluate = killed  # before TensorFlow, which takes long to load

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
    return finish(start("chatty.py", "compare", "--dir=c", "--seeds=1", *SETTINGS, *words))


def test_compare_copes_with_a_kill_and_prints_and_takes_no_run_from_before_an_edit(monkeypatch):
    monkeypatch.setenv("KILLS", "1")
    done = compare_chatty("--steps=40", "--set=gamma=0.9")
    assert (done.returncode, Path("prefix").read_text()) == (0, sys.prefix), done.stderr
    assert "was killed, and is started again" in done.stderr
    assert table("c")[0]["variant"].endswith(" gamma=0.9")
    Path("chatty.py").write_text(CHATTY.replace("oops", "edited"))
    again = finish(start(*done.args[1:]))
    assert (again.returncode, "code was edited" in again.stderr) == (2, True)


def test_a_run_that_is_always_killed_is_given_up(monkeypatch):
    monkeypatch.setenv("KILLS", "9")
    assert "killed 3 times" in compare_chatty("--steps=40").stderr
    assert Path("starts").read_text() == "xxx"


def test_compare_names_a_failed_runs_error_and_does_not_try_again():
    done = compare_chatty("--steps=40", "--set=gamma=0.1")
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert done.stderr.endswith("failed: KeyError: 'oops'\n")
    assert Path("starts").read_text() == "x"


def test_ctrl_c_makes_compares_runs_save():
    assert compare_chatty("--minutes=2", "--jobs=1").returncode == 130
    [run] = Path().glob("c/*/seed-1")
    assert f"Saved at decision {newest_step(run):,}" in (run / "messages.txt").read_text()
    assert newest_step(run) > 0
