import dataclasses
import json
import shutil
import subprocess
from pathlib import Path
from types import SimpleNamespace

import imageio_ffmpeg
import numpy as np
import pytest
from helpers import (
    FLAPPY,
    PACMAN,
    ROOT,
    command,
    newest_step,
)
from matplotlib.figure import Figure
from matplotlib.image import imread
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from brain import Settings, frames
from brain.eyes import Survey
from brain.logs.run_logs import read_metrics
from runner.config import RunConfig
from runner.ui import plotting, saliency
from runner.ui.pictures import outlined
from runner.ui.runs import grouped

PIPES = {"name": "pipes per death", "column": "eval_score", "random": 0.2, "log": False}


def write_run(folder, scores, seed=0, gamma=0.9, measure=PIPES, column="eval_score"):
    """A run that has logged these scores, ten decisions and one minute apart."""
    (folder := Path(folder)).mkdir(parents=True)
    rows = [f"{10 * n},{60 * n},{score}\n" for n, score in enumerate(scores)]
    (folder / "metrics.csv").write_text("".join([f"step,seconds,{column}\n", *rows]))
    (folder / "run.json").write_text(json.dumps({"seed": seed, "settings": {"gamma": gamma}}))
    if measure:
        (folder / "measure.json").write_text(json.dumps(measure))
    return folder


@pytest.fixture
def figures(monkeypatch):
    """The figures that would have been saved."""
    saved = []
    monkeypatch.setattr(Figure, "savefig", lambda figure, *_, **__: saved.append(figure))
    return saved


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].texts]


@pytest.mark.parametrize("name", ["a.gif", "-a b.mp4"])
def test_recording_needs_no_display(trained, name):
    trained[0].run("watch", "--dir", trained[1], f"--record={name}", "--seconds", 0.5)
    words = imageio_ffmpeg.get_ffmpeg_exe(), "-i", Path(name).resolve(), "-f", "framemd5", "-"
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
    digests = [line.split()[-1] for line in lines if not line.startswith("#")]
    assert len(digests) == pytest.approx(15, abs=1)
    assert digests[0] != digests[-1]


def test_a_resumed_run_is_one_curve_in_the_plot_and_in_tensorboard(trained):
    program, folder = trained
    metrics = read_metrics(folder)
    assert metrics["step"].tolist() == [0, 40, 60, *range(80, 281, 40)]
    assert (np.diff(metrics["seconds"]) > 0).all()
    events = EventAccumulator(str(folder / "tensorboard")).Reload().Scalars("epsilon")
    assert [event.step for event in events] == metrics["step"].tolist()
    program.run("plot", folder, shutil.copytree(folder, r"_$\oops$"), "--out", "a.png")
    for first_colours in ((31, 119, 180), (255, 127, 14)):
        assert (np.rint(255 * imread("a.png")[..., :3]) == first_colours).all(2).any()


@pytest.mark.parametrize("letters", [30, 200])
def test_long_names_stay_inside_the_plot(letters):
    plotting.plot({f"{n} {'x' * letters}": [Path()] for n in range(12)}, Path("a.png"))
    assert (imread("a.png")[:, [0, -1]] == 1).all()


def test_seeds_become_a_median_in_which_one_that_never_dies_stays_on_top(figures):
    for seed, scores in enumerate(([0, "inf"], [0, 2, 4, 6], [0, 1, 8, 9, 10])):
        write_run(f"sweep/basic/seed-{seed}", scores, seed)
    assert command(FLAPPY, "plot", "sweep") == 0
    (axes,) = figures[0].axes
    assert legend_of(figures[0]) == [
        "basic (3 seeds)",
        "median and range",
        "random play",
        "never dies",
    ]
    assert axes.get_ylabel() == "Pipes per death"
    random, star, median, *_, longest = axes.lines
    assert random.get_ydata()[0] == pytest.approx(0.2)
    assert (star.get_xdata()[0], star.get_ydata()[0] > 10) == (10, True)
    np.testing.assert_allclose(median.get_ydata(), [0, 2, 8, 9, np.nan])
    assert longest.get_xydata()[-1].tolist() == [40, 10]


def test_only_runs_that_differ_by_seed_alone_are_grouped():
    a, b = write_run("a", [1], seed=1), write_run("b", [1], seed=2)
    others = write_run("same-seed", [1], seed=1), write_run("c", [1], seed=3, gamma=0.5)
    assert list(grouped([a, b, *others])) == ["a, b", "same-seed", "c"]


def test_a_run_without_a_measure_shows_what_it_has_and_all_shows_more(figures):
    own_loop = write_run("own", [1, 2, 3], measure=None, column="train_score")
    plotting.plot({"own": [own_loop]}, Path("a.png"), log_minutes=True)
    (axes,) = figures[0].axes
    assert (axes.get_ylabel(), legend_of(figures[0])) == ("Score in training", ["own"])
    assert (axes.get_xscale(), axes.lines[0].get_xdata().tolist()) == ("log", [1, 2])
    assert command(FLAPPY, "plot", own_loop, write_run("bird", [1, 2]), "--all") == 0
    assert len(figures[1].axes) == 4


@pytest.mark.parametrize(("name", "start"), [("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_a_plot_can_be_a_drawing(name, start):
    run = write_run("run", [0, 30, "inf"], measure=PIPES | {"name": r"$\oops$", "log": True})
    assert command(FLAPPY, "plot", run, "--out", name) == 0
    assert Path(name).read_bytes().startswith(start)


def test_a_damaged_measure_is_named(capsys):
    assert command(FLAPPY, "plot", write_run("run", [1], measure=PIPES | {"column": "x"})) == 2
    assert "measure.json is damaged (column" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("shape", "kind"), [((80, 80), "binary"), ((20, 11, 6), "binary"), ((60, 33, 3), "uint8")]
)
def test_saliency_finds_the_one_of_two_things_that_the_network_reads(shape, kind):
    settings = Settings().model_copy(update={"frame_shape": shape, "frame_type": kind})
    pixels = np.zeros((settings.stack_depth, *shape), np.uint8)
    pixels[:, 15, 3] = pixels[:, 2, 9] = 255

    def q_function(stacks):
        return frames.unpack(stacks, settings)[:, 15, 3, -2:].astype(float)

    heat = saliency.heat_of_frame(q_function, frames.pack(pixels, settings), settings)
    assert (heat[15, 3], heat[2, 9]) == pytest.approx((1, 0), abs=0.1)


def test_heat_and_outline_lie_where_the_camera_is():
    games = RunConfig.new(PACMAN, {}).make_games(1, 0)
    picture, heat = games.picture(), np.zeros((80, 80), np.float32)
    heat[32:40, 32:40] = 1  # his own cell
    pacman = np.argwhere((picture == (255, 220, 50)).all(axis=2))
    glow = np.argwhere(saliency.heat_of_picture(heat, games, None) > 0.5)
    np.testing.assert_allclose(glow.mean(axis=0), pacman.mean(axis=0), atol=3)
    left, top, width, _ = map(round, games.seen_area())
    marked = outlined(picture, games.seen_area())
    assert (marked[left : left + width, top + 1] == 255).all()
    assert marked[:left].sum() < picture[:left].sum()


def test_heat_goes_back_through_the_eyes_to_the_screen():
    screen = np.zeros((60, 200, 3), np.uint8)
    screen[10:16, 150:160] = 255
    games = SimpleNamespace(
        frames=lambda: [screen],
        picture=lambda: screen.swapaxes(0, 1),
        seen_area=lambda: None,
        x_first=False,
    )
    uneven = [80 * np.linspace(0, 1, length + 1) ** 2 for length in screen.shape[:2]]
    eyes = dataclasses.replace(Survey(Settings(), 1, screen[None]).eyes(), rulers=uneven)
    heat = np.zeros((80, 80), np.float32)
    heat[2:6, 45:51] = 1  # where those rulers put the white box
    glow = np.argwhere(saliency.heat_of_picture(heat, games, eyes) > 0.5)
    np.testing.assert_allclose(glow.mean(axis=0), (154.5, 12.5), atol=1.5)


@pytest.mark.slow
def test_the_notebook_runs_and_its_training_cell_can_run_again(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", 4)
    (training,) = [cell for cell in notebook.cells if "200_000" in cell.source]
    training.source = training.source.replace("200_000", "12_000")
    notebook.cells.append(nbformat.v4.new_code_cell(training.source.replace("12_000", "13_000")))
    for cell in notebook.cells:
        cell.source = cell.source.replace('"--seconds", 5', '"--seconds", 0.2')
    nbclient.execute(notebook, cwd=".")
    shown = {
        kind
        for cell in notebook.cells
        for out in cell.get("outputs", ())
        for kind in out.get("data", ())
    }
    assert "image/png" in shown
    (watching,) = [cell for cell in notebook.cells if '"watch"' in cell.source]
    assert "data:video/mp4;base64," in str(watching.outputs)
    assert newest_step("saved_networks/flappy") >= 13_000
