import shutil
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from helpers import (
    ROOT,
    newest_step,
)
from matplotlib.image import imread
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from brain.checkpoint.logs import read_metrics
from runner.ui import plotting


@pytest.mark.parametrize("name", ["a.gif", "-a b.mp4"])
def test_recording_needs_no_display(trained, name):
    trained[0].run("watch", "--dir", trained[1], f"--record={name}", "--seconds", 0.5)
    pictures = list(imageio_ffmpeg.read_frames(Path(name).resolve()))[1:]
    assert len(pictures) == pytest.approx(15, abs=1)
    assert pictures[0] != pictures[-1]


def test_a_resumed_run_is_one_curve_in_the_plot_and_in_tensorboard(trained):
    program, folder = trained
    metrics = read_metrics(folder)
    assert metrics["step"].tolist() == list(range(40, 281, 40))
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


def test_the_notebook_runs_and_its_training_cell_can_run_again(monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "examples" / "tour.ipynb", 4)
    (training,) = [cell for cell in notebook.cells if "200_000" in cell.source]
    training.source = training.source.replace("200_000", "12_000")
    notebook.cells.append(nbformat.v4.new_code_cell(training.source.replace("12_000", "13_000")))
    nbclient.execute(notebook, cwd=".")
    shown = {
        kind
        for cell in notebook.cells
        for out in cell.get("outputs", ())
        for kind in out.get("data", ())
    }
    assert {"image/png", "image/gif"} <= shown
    assert newest_step("saved_networks/flappy") >= 13_000
