"""The window that shows the network playing while it trains."""

import contextlib
import time
from collections.abc import Callable, Iterator

from brain import BrainDQN
from brain.logs.run_logs import read_metrics
from runner.config import RunConfig
from runner.evaluation import Player
from runner.measure import Measure
from runner.ui import window
from runner.ui.panels import Screen
from runner.ui.viewer import NetworkViewer

PICTURE_SECONDS, LONGEST_PICTURE_SECONDS, CURVE_SECONDS = 1 / 30, 0.125, 1.0
DRAWING_SHARE = 0.07  # of the time: a larger window gets fewer pictures, not more of training's
KEYS = window.KEYS | {"Esc": "save and stop"}


@contextlib.contextmanager
def live_window(config: RunConfig, brain: BrainDQN) -> Iterator[Callable[[], bool]]:
    """Gives a function to call often, which redraws when due and says if the window was closed.

    The game on show is one of its own, and the network is only read, so no result changes.
    """
    viewer = NetworkViewer(config.plain(), None, Player(brain.sight, brain.agent.average))
    screen = Screen(viewer, KEYS | {"": "Training runs far faster."})
    folder = brain.checkpointer.folder.path
    drawn_at, pause, next_curve = time.monotonic(), PICTURE_SECONDS, 0.0

    def refresh() -> bool:
        nonlocal drawn_at, pause, next_curve
        now = time.monotonic()
        if now - drawn_at < pause:
            return view.closed
        view.pressed()
        viewer.advance(min(now - drawn_at, 2 * pause))
        drawn_at, canvas = now, view.canvas()
        if view.needs_repaint or now >= next_curve:
            screen.draw_background(canvas, f"Training: decision {brain.timeStep:,}")
            measure = Measure.of_run(folder) or Measure.plain("eval_score")
            screen.draw_curves(canvas, read_metrics(folder), measure)
            screen.draw_game(canvas)
            view.show()
            next_curve = now + CURVE_SECONDS + min(40 * (time.monotonic() - now), 4)
        else:
            screen.draw_game(canvas)
            view.show()
            affordable = (time.monotonic() - now) / DRAWING_SHARE
            pause = min(max(affordable, PICTURE_SECONDS), LONGEST_PICTURE_SECONDS)
        return view.closed

    with window.opened(f"{config.script.name}: training", screen.size) as view:
        yield refresh
