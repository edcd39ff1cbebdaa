"""Never lose a run: real processes and real files, for both games."""

import contextlib
import errno
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    BOTH_GAMES,
    FLAPPY,
    PACMAN,
    PROGRAMS,
    SCRIPTS,
    TINY,
    command,
    fingerprint,
    finish,
    newest_step,
    start,
    wait_for,
    whole_state,
)

from brain.checkpoint.metadata import FORMAT, Metadata
from brain.checkpoint.run_folder import RunFolder
from brain.checkpoint.saved_network import DamagedError, SavedNetwork
from brain.logs.run_logs import read_metrics
from runner.training.grades import Grade

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
ALWAYS_SAVING = "--set=save_seconds=0.0001"


@pytest.fixture(scope="module", params=BOTH_GAMES)
def game(request):
    return request.param


@pytest.fixture(scope="module")
def original(game, tmp_path_factory):
    folder = tmp_path_factory.mktemp(game) / "run"
    for steps in (160, 280):
        assert command(PROGRAMS[game], "--dir", folder, *TINY, "--steps", steps) == 0
    return folder


@pytest.fixture
def run(original):
    """A run of 280 decisions, with checkpoints at 0, 160 and 280."""
    return Path(shutil.copytree(original, "run"))


def train(game, *arguments):
    return command(PROGRAMS[game], "--dir", "run", *arguments)


def assert_same_run(ours, theirs):
    np.testing.assert_equal(whole_state(ours), whole_state(theirs))
    logs = [read_metrics(Path(folder)) | {"seconds": None} for folder in (ours, theirs)]
    np.testing.assert_equal(*logs)
    assert Path(ours, "episodes.csv").read_text() == Path(theirs, "episodes.csv").read_text()
    # Each stop gave one more network the chance to be the best.
    stopped, unbroken = (
        Grade.from_json(RunFolder(folder).network().metadata.notes["evaluation"]["record"])
        for folder in (ours, theirs)
    )
    assert stopped.beside(unbroken) >= 0


def assert_goes_on_exactly(game):
    steps = newest_step("run") + 120
    assert train(game, "--steps", steps) == 0
    assert command(PROGRAMS[game], "--dir", "straight", *TINY, "--steps", steps) == 0
    assert_same_run("run", "straight")


def trainer_inside_a_save(game):
    process = start(SCRIPTS[game], "--dir", "run", "--minutes", 3, ALWAYS_SAVING)
    wait_for(lambda: newest_step("run") > 320)
    wait_for(Path("run/checkpoints/partial").exists)
    return process


@pytest.mark.parametrize("game", ["flappy", "pacman"], indirect=True)
def test_stopped_and_resumed_in_new_processes_it_is_bit_for_bit_the_same(game):
    assert train(game, *TINY, "--steps", 18) == 0  # before the warm-up ends
    assert newest_step("run") == 20
    for steps in (204, 500):
        done = finish(start(SCRIPTS[game], "--dir", "run", "--steps", steps))
        assert (done.returncode, done.stdout) == (0, "")
        assert done.stderr.startswith("Resumed at decision"), "TensorFlow's noise came first"
        assert "add --fresh" in done.stderr
    assert_goes_on_exactly(game)


@posix
@pytest.mark.parametrize(
    ("game", "name"),
    [
        ("flappy", "SIGINT"),
        ("pacman", "SIGTERM"),
        pytest.param("flappy", "SIGHUP", marks=pytest.mark.slow),
    ],
    indirect=["game"],
)
def test_a_signal_during_a_save_saves_and_says_how_to_go_on(game, run, name):
    process = trainer_inside_a_save(game)
    process.send_signal(getattr(signal, name))
    done = finish(process, timeout=20)
    assert f"Saved at decision {newest_step(run):,}" in done.stderr
    assert "To go on" in done.stderr
    assert "Traceback" not in done.stderr
    assert_goes_on_exactly(game)


def test_beside_a_trainer_readers_work_and_a_second_trainer_waits_for_its_death(game, run, capsys):
    process = trainer_inside_a_save(game)
    try:
        assert train(game, "--steps", 10**6) == 2
        assert "Another trainer" in capsys.readouterr().err
        for words in (
            "eval --latest --games 1 --max-steps 5",
            "plot",
            "watch --record a.gif --seconds .1",
        ):
            assert command(PROGRAMS[game], *words.split(), "--dir", run) == 0
        steps = [newest_step(run) for _ in range(300)]
        assert steps == sorted(steps)
        wait_for(Path("run/checkpoints/partial").exists)
    finally:
        process.kill()  # inside a save
        finish(process)
    assert_goes_on_exactly(game)
    assert "damaged" not in capsys.readouterr().err


def test_rows_written_after_the_last_checkpoint_are_not_doubled(game, run):
    shutil.rmtree(RunFolder(run).checkpoints()[0])  # as if killed just before it was saved
    assert_goes_on_exactly(game)


@posix
@pytest.mark.parametrize(
    ("opening", "name"), [("with {} as brain:", "SIGTERM"), ("if brain := {}:", "SIGINT")]
)
def test_a_users_own_loop_saves_on_the_way_out(opening, name):
    code = f"""
import numpy as np
from brain import BrainDQN
{opening.format('BrainDQN(2, directory="run")')}
    brain.setInitState(np.eye(80))
    while True:
        brain.setPerception(np.eye(80)[::-1], brain.getAction(), 0, False)
        if brain.timeStep == 50:
            print(flush=True)
"""
    process = start("-c", code)
    process.stdout.readline()
    process.send_signal(getattr(signal, name))
    assert finish(process).returncode != 0
    assert newest_step("run") >= 50


@posix
def test_a_full_disk_is_a_clear_error_and_harms_no_checkpoint(game, run):
    import resource

    before = fingerprint(run / "checkpoints")
    limit = max(path.stat().st_size for path in before) // 2  # no file may grow beyond this
    code = (
        f"import resource, runpy; resource.setrlimit({resource.RLIMIT_FSIZE}, ({limit}, {limit})); "
    )
    code += f"runpy.run_path({str(SCRIPTS[game])!r}, run_name='__main__')"
    done = finish(start("-c", code, "--dir", run, "--steps", 320))
    assert (done.returncode, "Traceback" in done.stderr) == (2, False)
    assert "Could not save" in done.stderr
    assert fingerprint(run / "checkpoints") == before
    assert_goes_on_exactly(game)


def test_a_read_only_folder_is_found_before_training(game, run, capsys, monkeypatch):
    def refuse(*_):
        raise PermissionError(errno.EACCES, "Permission denied")

    before = fingerprint(run)
    run.chmod(0o555)
    if os.access(run, os.W_OK):  # root and Windows ignore the mode
        monkeypatch.setattr("brain.checkpoint.files.write_file", refuse)
    assert train(game, "--steps", 320) == 2
    assert "Cannot write to" in capsys.readouterr().err
    assert fingerprint(run) == before
    run.chmod(0o755)


def damage(path, how):
    data = bytearray(path.read_bytes())
    place = len(data) // 2
    if path.suffix == ".npz":
        # A zip's headers repeat some facts, and nothing reads the copies. Alter a weight.
        place = data.index(SavedNetwork.read(path).weights[0].tobytes())
    data[place] ^= 1
    path.unlink()
    if how != "missing":
        path.write_bytes(data[: len(data) // 2] if how == "cut" else data)


def test_no_altered_byte_gives_another_network():
    whole = SavedNetwork(Metadata(actions=2), [np.arange(n, dtype="f") for n in (1100, 3)])
    data = whole.to_bytes()
    Path("network.npz").write_bytes(data)
    np.testing.assert_equal(SavedNetwork.read(Path()), whole)
    for place in range(len(data)):
        Path("network.npz").write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
        with contextlib.suppress(DamagedError):
            np.testing.assert_equal(SavedNetwork.read(Path()), whole, f"byte {place}")


@pytest.mark.parametrize(
    ("game", "how"),
    [
        ("flappy", "cut"),
        ("pacman", "altered"),
        pytest.param("flappy", "missing", marks=pytest.mark.slow),
    ],
    indirect=["game"],
)
def test_any_one_damaged_file_is_reported_and_the_newest_whole_checkpoint_used(
    game, original, how, capsys
):
    newest = RunFolder(original).checkpoints()[0]
    others = ["run.json", "metrics.csv", "episodes.csv", "best/network.npz", "early/0/network.npz"]
    for name in [*(path.relative_to(original) for path in newest.iterdir()), *map(Path, others)]:
        run = Path(shutil.copytree(original, "run"))
        damage(run / name, how)
        remains = (run / name).read_bytes() if how != "missing" else None
        assert train(game, "--steps", 284) == 0
        said, essential = (
            capsys.readouterr().err,
            name.parts[0] == "checkpoints" and name.name != "checkpoint",
        )
        assert "damaged or missing" in said, name
        assert f"Resumed at decision {160 if essential else 280}" in said, name
        assert remains is None or remains in map(Path.read_bytes, fingerprint(run)), name
        shutil.rmtree(run)


def test_with_no_whole_checkpoint_it_refuses_and_touches_nothing(game, run, capsys):
    for folder in RunFolder(run).checkpoints():
        damage(folder / "state.h5", "cut")
    for _ in range(2):
        before = fingerprint(run)
        assert train(game) == 2
        assert "none of its checkpoints is whole" in capsys.readouterr().err
        assert fingerprint(run) == before
        shutil.rmtree(run / "checkpoints", ignore_errors=True)


def test_a_moved_and_oddly_named_folder_resumes_and_stores_no_path(game, run, original):
    moved = run.rename("my run [1] 小鸟")
    neighbour = Path(shutil.copytree(moved, "my run 1 小鸟"))  # what the name matches as a glob
    before = fingerprint(neighbour)
    assert command(PROGRAMS[game], "--dir", moved.resolve(), "--steps", 320) == 0
    assert (newest_step(moved), fingerprint(neighbour)) == (320, before)
    for path in fingerprint(moved):
        assert str(original.parent.parent).encode() not in path.read_bytes(), path


def test_a_pacman_run_carries_its_maze(capsys):
    Path("tiny.lay").write_text("%P..%")
    assert command(PACMAN, *TINY, "--layout", "tiny.lay", "--steps", 40) == 0
    Path("tiny.lay").write_text("%P...%")
    assert command(PACMAN, "--layout", "tiny.lay") == 2
    assert "layout tiny has been edited" in capsys.readouterr().err
    Path("tiny.lay").unlink()
    assert command(PACMAN, "--dir", "saved_networks/pacman-tiny", "--steps", 80) == 0


def test_other_settings_take_effect_or_are_refused_by_name(game, run, capsys):
    before = fingerprint(run)
    own = {"flappy": "difficulty=hard", "pacman": "layout=small"}[game]
    for setting in ("widths=8,8,8,8", "games=2", "frames_per_action=2", own):
        assert train(game, "--set", setting) == 2
        assert setting.partition("=")[0] in capsys.readouterr().err
    assert fingerprint(run) == before

    assert train(game, "--steps", 320, "--set=epsilon_start=0.5", "--set=epsilon_end=0.5") == 0
    assert "epsilon_end changes from" in (run / "train.log").read_text()
    assert train(game, "--steps", 360, "--set=budget=360") == 0
    assert read_metrics(run)["epsilon"][-1] == 0.5
    capsys.readouterr()
    assert train(game) == 0
    assert "finished. To train it further" in capsys.readouterr().err
    assert newest_step(run) == 360


def test_a_folder_that_holds_something_else(game, run, capsys):
    def refused(program, folder, cause):
        before = fingerprint(folder)
        for verb in ("train", "eval"):
            assert command(program, verb, "--dir", folder) == 2
            assert cause in capsys.readouterr().err
        assert fingerprint(folder) == before

    refused(PACMAN if game == "flappy" else FLAPPY, run, f"the game '{game}'")
    (run / "run.json").write_text(json.dumps({"format": FORMAT + 1}))
    refused(PROGRAMS[game], run, "newer format")
    Path("old").mkdir()
    for name in ("checkpoint", "network-dqn-10000", "network-dqn-10000.meta"):
        Path("old", name).write_text("x")
    refused(PROGRAMS[game], "old", "TensorFlow 1")


def test_a_diverging_run_stops_with_the_cause(game, run, capsys):
    before = fingerprint(run / "checkpoints")
    assert train(game, "--steps", 2000, "--set=learning_rate=1e38") == 2
    assert "The loss became" in capsys.readouterr().err
    assert fingerprint(run / "checkpoints") == before


def test_a_shared_network_that_lies_is_refused_in_one_line(capsys):
    network = RunFolder(FLAPPY.pretrained_folder).network()
    about, steps = network.metadata, network.metadata.structure
    wide = about.settings.model_copy(update={"widths": (16, 32, 32, 10**6)})

    def with_step(**changed):
        return {"structure": [steps[0] | changed, *steps[1:]]}

    for lie, cause in (
        ({"settings": wide}, "too large"),
        ({"notes": {"game": "flappy"}}, "lacks the notes"),
        (with_step(config=steps[0]["config"] | {"filters": 10**8}), "too large"),
        (with_step(config=steps[0]["config"] | {"activation": {"code": "os"}}), "not a stock"),
        (with_step(layer="Lambda"), "not a stock layer"),
        (with_step(arguments=[{"step": 99}]), "damaged"),
    ):
        Path("friend.npz").write_bytes(network.saying(**lie).to_bytes())
        assert command(FLAPPY, "eval", "--dir=friend.npz") == 2
        said = capsys.readouterr().err
        assert (cause in said, said.count("\n")) == (True, 1), said


@contextlib.contextmanager
def held_open(*paths):
    """As a spreadsheet, a player or an antivirus holds files. Only Windows minds that."""
    paths = [path.resolve() for path in paths]
    with contextlib.ExitStack() as stack:
        if sys.platform == "win32":
            import _winapi

            for path in paths:  # others may read, but neither write nor delete
                opened = _winapi.CreateFile(str(path), _winapi.GENERIC_READ, 1, 0, 3, 0, 0)
                stack.callback(_winapi.CloseHandle, opened)
        else:
            patch = stack.enter_context(pytest.MonkeyPatch.context())
            for name in ("open", "replace", "rename"):
                patch.setattr(Path, name, refusing(getattr(Path, name), paths))
        yield


def refusing(method, held):
    def call(path, *arguments, **keywords):
        if method.__name__ == "open":
            touched = [] if (*arguments, keywords.get("mode", "r"))[0] in ("r", "rb") else [path]
        else:
            touched = [path, Path(arguments[0])]
        if any(file.is_relative_to(each.resolve()) for each in touched for file in held):
            raise PermissionError(errno.EACCES, "Permission denied")
        return method(path, *arguments, **keywords)

    return call


def test_files_that_other_programs_hold_open_stop_nothing_and_lose_nothing(game, run, monkeypatch):
    names = "metrics.csv", "episodes.csv", "best/network.npz", "checkpoints/000001/network.npz"
    with held_open(*(run / name for name in names)), monkeypatch.context() as patch:
        patch.setattr("runner.training.best.BestNetwork._play", lambda *_: Grade((1, 999, 999)))
        assert train(game, "--steps", 300) == 0
        assert (newest_step(run), RunFolder(run).network().metadata.step) == (300, 300)
    with held_open(run / "metrics.csv", run / "episodes.csv"):
        assert train(game, "--steps", 400) == 0
    assert_goes_on_exactly(game)
    assert [path.name for path in (run / "best").iterdir()] == ["network.npz"]
    assert len(RunFolder(run).checkpoints()) == 3


def test_letters_beyond_ascii_in_the_temporary_folder_and_the_runs(monkeypatch):
    Path("Zoë").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(Path("Zoë").resolve()))
    for words in ([*TINY, "--steps=40"], ["--steps=80"], ["export", "--out=鳥.keras"]):
        assert command(FLAPPY, *words, "--dir=鳥") == 0
    assert all(
        path.stat().st_size for path in [Path("鳥.keras"), *Path("鳥/tensorboard").iterdir()]
    )
