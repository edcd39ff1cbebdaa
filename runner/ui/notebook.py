"""In a notebook the cell takes the window's place. IPython is there only in a notebook."""

import contextlib
import io
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from runner.ui import console

CURVE_SECONDS, DRAWING_SHARE = 2, 0.04


def is_running() -> bool:
    return console.console.is_jupyter


@contextlib.contextmanager
def live_curve(folder: Path) -> Iterator[Callable[[], bool]]:
    """As `live_window`, with a plot that cannot be closed."""
    from IPython.display import Image, display

    from runner.ui.plotting import plot

    def curve() -> Image:
        plot({folder.resolve().name: [folder]}, png := io.BytesIO(), dpi=100)
        return Image(png.getvalue())

    output, due = display(curve(), display_id=True), time.monotonic() + CURVE_SECONDS

    def refresh() -> bool:
        nonlocal due
        if (now := time.monotonic()) >= due:
            output.update(curve())
            due = now + max(CURVE_SECONDS, (time.monotonic() - now) / DRAWING_SHARE)
        return False

    yield refresh
    output.update(curve())


def show_video(mp4: Path) -> None:
    from IPython.display import Video, display

    attributes = 'controls autoplay loop muted style="max-width: 100%"'
    display(Video(mp4.read_bytes(), embed=True, mimetype="video/mp4", html_attributes=attributes))
