"""From any screen to binary 80x80 frames. A `Survey` of random play sets up the `Eyes`."""

from brain.eyes.eyes import Eyes
from brain.eyes.screens import as_rgb
from brain.eyes.settings import EyeSettings
from brain.eyes.survey import Survey

__all__ = ["EyeSettings", "Eyes", "Survey", "as_rgb"]
