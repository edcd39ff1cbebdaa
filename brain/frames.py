"""Frames and states. A frame is kept as packed bytes, and a state is a stack of the last few."""

import math

import numpy as np

from brain.backend.compiling import machine_code
from brain.settings import Settings


class FrameRing:
    """The last `rows` frames of each game, from which any recent state can be stacked.

    A new game's first frame is repeated, so that no state mixes two games.

    time    0     1     2     3     4     5             6
    frame   a     b     c     d     e     X (new game)  Y
    age     0     1     2     3     3     0             1
    state   aaaa  aaab  aabc  abcd  bcde  XXXX          XXXY
    """

    def __init__(self, rows: int, games: int, settings: Settings) -> None:
        self.rows, self._depth = rows, settings.stack_depth
        self.frames = np.zeros((rows, games, settings.frame_bytes), np.uint8)
        self.ages = np.zeros((rows, games), np.uint8)  # earlier frames that its state can use
        self.now = -1  # the time of the newest frame

    def append(self, frames: np.ndarray, new_game: np.ndarray | bool) -> None:
        older = np.minimum(self.ages[self.now % self.rows] + 1, self._depth - 1)
        self.now += 1
        self.frames[self.now % self.rows] = frames
        self.ages[self.now % self.rows] = np.where(new_game, 0, older)

    def stacks(self, times: np.ndarray, games: np.ndarray) -> np.ndarray:
        """The states at those times in those games: (n, depth, frame_bytes), oldest first."""
        ages = self.ages[times % self.rows, games]
        back = np.minimum(np.arange(self._depth)[::-1], ages[:, None])
        return self.frames[(times[:, None] - back) % self.rows, games[:, None]]

    def export_state(self) -> dict:
        filled = self.now + 1
        return {"now": self.now, "frames": self.frames[:filled], "ages": self.ages[:filled]}

    def restore_state(self, state: dict) -> None:
        self.now = state["now"]
        self.ages[: self.now + 1] = state["ages"]
        # Frames that were read from a file are taken over: a copy would double a resume's memory.
        frames = np.require(state["frames"], np.uint8, ["C", "OWNDATA"])
        if frames.shape != self.frames[: self.now + 1].shape:
            raise ValueError("Those frames are of another replay.")
        frames.resize(self.frames.shape, refcheck=False)
        self.frames = frames


def pack(frames: np.ndarray, settings: Settings) -> np.ndarray:
    """Turn n frames into rows of bytes: (n, frame_bytes)."""
    rows = frames.reshape(len(frames), -1)
    if settings.frame_type == "uint8":
        return rows
    return np.packbits(rows if rows.dtype == np.uint8 else rows != 0, axis=1)


def unpack(stacks: np.ndarray, settings: Settings) -> np.ndarray:
    """Turn (n, depth, frame_bytes) into uint8 (n, width, height, channels), a lit bit being 1."""
    if settings.frame_type == "binary":
        stacks = np.unpackbits(stacks, axis=2, count=math.prod(settings.seen_shape))
    width, height, channels = settings.state_shape
    if settings.stack_depth == channels == 4:  # the usual state, several times faster
        return _interleaved(np.ascontiguousarray(stacks)).reshape(-1, width, height, 4)
    frames = stacks.reshape(len(stacks), settings.stack_depth, width, height, -1)
    return np.concatenate(list(frames.swapaxes(0, 1)), axis=-1)


@machine_code
def _interleaved(stacks: np.ndarray) -> np.ndarray:
    pixels = np.empty((len(stacks), stacks.shape[2]), np.uint32)
    for n in range(len(stacks)):
        a, b, c, d = stacks[n, 0], stacks[n, 1], stacks[n, 2], stacks[n, 3]
        for i in range(len(a)):
            pixels[n, i] = a[i] | b[i] << 8 | c[i] << 16 | d[i] << 24
    return pixels.view(np.uint8)
