"""Many screens in few bytes, with nothing lost: each is mostly a copy of the one before."""

import io
import math
from collections.abc import Iterable, Iterator
from compression import zstd
from typing import NamedTuple

import numpy as np

from brain.errors import UserError

LEVEL = 6


class Film(NamedTuple):
    data: np.ndarray  # of bytes
    shape: tuple[int, ...]  # of a screen, which is uint8
    length: int

    @classmethod
    def of(cls, screens: Iterable[np.ndarray]) -> Film:
        camera = Camera()
        for screen in screens:
            camera.add(screen)
        return camera.film()

    def screens(self) -> Iterator[np.ndarray]:
        """One at a time, so that no film can fill the memory."""
        try:
            with zstd.open(io.BytesIO(self.data)) as stream:
                for _ in range(self.length):
                    pixels = np.frombuffer(stream.read(math.prod(self.shape)), np.uint8)
                    yield pixels.reshape(self.shape)
        except zstd.ZstdError, EOFError, ValueError:
            raise UserError("The screens of that recording are damaged.") from None


class Camera:
    def __init__(self) -> None:
        self._data, self._length = bytearray(), 0

    def add(self, screen: np.ndarray) -> None:
        if not self._length:
            name, window = zstd.CompressionParameter, (2 * screen.size).bit_length()
            options: dict[int, int] = {
                name.compression_level: LEVEL,
                name.enable_long_distance_matching: 1,
            }
            options[name.window_log] = min(max(window, 20), 27)
            self._packer, self._shape = zstd.ZstdCompressor(options=options), screen.shape
        if screen.shape != self._shape:
            raise UserError("The screens of an episode differ in size. All must have the same.")
        self._data += self._packer.compress(np.ascontiguousarray(screen, np.uint8).data)
        self._length += 1

    def film(self) -> Film:
        self._data += self._packer.flush()
        return Film(np.frombuffer(self._data, np.uint8), self._shape, self._length)
