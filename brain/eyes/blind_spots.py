"""A check on the eyes at work: when the screen changes, does the frame?"""

from collections import deque

import cv2
import numpy as np

from brain.eyes.casting import PLAINLY

REMEMBERED, ENOUGH = 400, 50  # changes of the screen


class BlindSpots:
    def __init__(self) -> None:
        self._missed: deque[bool] = deque(maxlen=REMEMBERED)
        self._frame = b""
        self._screen: np.ndarray | None = None  # kept only while the frame stands still

    def note(self, screen: np.ndarray, frame: np.ndarray) -> None:
        before, self._frame = self._frame, frame.tobytes()
        if before and self._frame != before:
            self._missed.append(False)
            self._screen = None
            return
        if self._screen is not None and cv2.absdiff(screen, self._screen).max() >= 8 * PLAINLY:
            self._missed.append(True)
        self._screen = screen.copy()

    @property
    def share(self) -> float:
        """Of the screen's recent changes, those that left the frame as it was."""
        return sum(self._missed) / max(len(self._missed), ENOUGH)
