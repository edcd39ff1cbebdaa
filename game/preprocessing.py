"""From a screen to the frame that the brain sees."""

import numpy as np

FRAME = 80


def preprocess(screen: np.ndarray, threshold: int = 1, invert: bool = False) -> np.ndarray:
    """Shrink a screen to 80x80, and light (255) each pixel whose grey is above `threshold`.

    For a game with a lit background, raise the threshold until it parts the background from
    the things that matter. If they are the darker ones, `invert` lights them instead.
    """
    import cv2  # a game's own process imports this package, and does without OpenCV

    screen = np.asarray(screen)
    channels = screen.shape[2:]
    if screen.dtype != np.uint8 or screen.ndim < 2 or channels not in ((), (1,), (3,), (4,)):
        raise ValueError(
            "A screen must be a uint8 picture, grey or with 3 or 4 channels, "
            f"but {screen.dtype} of shape {screen.shape} arrived."
        )
    small = cv2.resize(screen, (FRAME, FRAME), interpolation=cv2.INTER_LINEAR)
    grey = cv2.cvtColor(small, cv2.COLOR_RGB2GRAY) if small.ndim == 3 else small
    kind = cv2.THRESH_BINARY_INV if invert else cv2.THRESH_BINARY
    return cv2.threshold(grey, threshold, 255, kind)[1]
