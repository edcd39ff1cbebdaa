"""The games: rules and drawing, with no display, clock or TensorFlow."""

import os

from game.errors import GameError
from game.preprocessing import preprocess

__all__ = ["GameError", "preprocess"]

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")  # or importing pygame prints a banner
