"""All that surrounds a game loop: command line, limits, progress, evaluation, window, plots."""

import os

from runner.program import AnyGame, Program

__all__ = ["AnyGame", "Program"]

os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # SDL would swallow SIGTERM
