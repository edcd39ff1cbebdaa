"""The window that shows the network playing while it trains."""

import contextlib
import time
from collections.abc import Callable, Iterator

from brain import BrainDQN
from brain.checkpoint import logs
from runner.config import RunConfig
from runner.evaluation import Player
from runner.ui import window
from runner.ui.panels import Screen
from runner.ui.viewer import NetworkViewer

PICTURE_SECONDS, CURVE_SECONDS = 1 / 30, 1.0


@contextlib.contextmanager
def live_window(config: RunConfig, brain: BrainDQN, headless: bool) -> Iterator[Callable[[], bool]]:
    """Yields a function to call often, which redraws when due and says if the window was closed.

    The game on show is one of its own, and the network is only read, so no result changes.
    """
    if headless or not window.has_display():
        yield lambda: False
        return
    viewer = NetworkViewer(config.plain(), None, Player(brain.sight, brain.learner.average))
    screen = Screen(
        viewer, ["Training runs far faster than this. Esc, or closing, saves and stops."]
    )
    drawn_at, next_curve = time.monotonic(), 0.0

    def refresh() -> bool:
        nonlocal drawn_at, next_curve
        now = time.monotonic()
        if now - drawn_at >= PICTURE_SECONDS:
            view.pressed()
            viewer.advance(min(now - drawn_at, 0.1))
            drawn_at, whole = now, now >= next_curve
            if whole:
                screen.draw_background(view.surface, f"Training: decision {brain.timeStep:,}")
                screen.draw_curves(view.surface, logs.read_metrics(brain.checkpointer.folder.path))
                next_curve = now + CURVE_SECONDS + min(20 * (time.monotonic() - now), 4)
            game = screen.draw_game(view.surface)
            view.show(None if whole else game)
        return view.closed

    with window.opened(f"{config.script.name}: training", screen.size) as view:
        yield refresh
