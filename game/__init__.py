"""The games: rules and drawing, with no display, clock or TensorFlow."""

import os
import warnings

from game.errors import GameError
from game.preprocessing import preprocess

__all__ = ["GameError", "preprocess"]

# Importing pygame would print a banner, and a warning about its own use of setuptools.
os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
warnings.filterwarnings("ignore", "pkg_resources is deprecated", module="pygame.pkgdata")
