"""What the brain sees, as pictures for people. All are RGB and x first."""

from collections.abc import Sequence

import cv2
import numpy as np

from brain import Settings, frames

# One for each mix of up to four planes. The first two are a plain binary frame's.
INKS = """000000 ebebeb e6553c 46aaf0 50c864 f0c83c b478e6 f08cbe 5a6478 3cd2c8 f0963c a0dc50 8c5a3c
    3c5ad2 c83c8c 969696"""


def frame_picture(packed: np.ndarray, settings: Settings, x_first: bool) -> np.ndarray:
    """One packed frame."""
    frame = frames.unpack(packed[None, None], settings.model_copy(update={"stack_depth": 1}))[0]
    if settings.frame_type == "binary":
        inks = np.frombuffer(bytes.fromhex("".join(INKS.split())), np.uint8).reshape(-1, 3)
        mixes = frame[..., :16] @ 2 ** np.arange(min(frame.shape[-1], 16))
        frame = inks[np.where(mixes, (mixes - 1) % 15 + 1, 0)]
    elif frame.shape[-1] != 3:
        frame = frame[..., :1].repeat(3, axis=-1)
    return frame if x_first else frame.swapaxes(0, 1)


def outlined(picture: np.ndarray, seen_area: Sequence[float] | None) -> np.ndarray:
    """A game's picture with a line around the part that a frame shows, and the rest dimmed."""
    if seen_area is None:
        return picture
    left, top, width, height = map(round, seen_area)
    first, last = np.clip([(left, top), (left + width, top + height)], 0, picture.shape[:2])
    inside = np.s_[first[0] : last[0], first[1] : last[1]]
    marked = cv2.convertScaleAbs(picture, alpha=0.75)
    marked[inside] = picture[inside]
    corners = (first + 1)[::-1].tolist(), (last - 2)[::-1].tolist()  # OpenCV names y first here
    return cv2.rectangle(marked, *corners, (255, 255, 255), 2)
