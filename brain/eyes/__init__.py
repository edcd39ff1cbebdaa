"""From any screen to binary 80x80 frames. A `Survey` of random play sets up the `Eyes`."""

from brain.eyes.eyes import Eyes
from brain.eyes.screens import as_rgb
from brain.eyes.survey import Survey
from brain.settings import EyeSettings

__all__ = ["EyeSettings", "Eyes", "Survey", "as_rgb"]
