"""Drawing in a layout's own units, at whatever size the window has, so that text stays sharp."""

import functools
from collections.abc import Iterable, Sequence

import cv2
import numpy as np
import pygame

BACK, WHITE, GREY, GOLD, BLUE = "#171a26", "#ffffff", "#aab2c8", "#ffc83c", "#7cbcff"
TEXT = 24  # a layout is about 540 units high, so this is 48 on a projector
PIXEL_ART = 256  # a picture with no longer side than this is enlarged in blocks

Point = Sequence[float]


@functools.lru_cache(32)
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, max(size, 4))


@functools.lru_cache(128)
def _lettering(text: str, size: int, colour: str) -> pygame.Surface:
    return _font(size).render(text, True, colour)


def text_width(text: str, size: int = TEXT) -> int:
    return _font(size).size(text)[0]


def flow(widths: Iterable[int], room: int, line_height: int) -> list[tuple[int, int]]:
    """Where each thing starts, if they are set like words in a paragraph."""
    places, x, y = [], 0, 0
    for width in widths:
        if x and x + width > room:
            x, y = 0, y + line_height
        places.append((x, y))
        x += width + 20
    return places


class Canvas:
    """A layout of this `size`, as large as fits in the middle of `surface`."""

    def __init__(self, surface: pygame.Surface, size: tuple[int, int]) -> None:
        self.surface = surface
        self._scale = min(surface.get_width() / size[0], surface.get_height() / size[1])
        self._origin = (surface.get_size() - self._scale * np.array(size)) / 2

    def _pixels(self, points: Point | Sequence[Point] | np.ndarray) -> list:
        return np.rint(self._origin + self._scale * np.array(points)).astype(int).tolist()

    def area(self, box: pygame.Rect) -> pygame.Rect:
        """The pixels that a box covers."""
        (left, top), (right, bottom) = self._pixels([box.topleft, box.bottomright])
        return pygame.Rect(left, top, right - left, bottom - top)

    def fill(self, colour: str, box: pygame.Rect, blend: int = 0) -> None:
        self.surface.fill(colour, self.area(box), blend)

    def line(self, colour: str, points: Sequence[Point] | np.ndarray, width: int = 2) -> None:
        thickness = max(1, round(width * self._scale))
        pygame.draw.lines(self.surface, colour, False, self._pixels(points), thickness)

    def dot(self, colour: str, centre: Point, radius: int) -> None:
        pygame.draw.circle(self.surface, colour, self._pixels(centre), radius * self._scale)

    def write(
        self, text: str, size: int = TEXT, colour: str = WHITE, room: int = 0, **place: Point
    ) -> None:
        """`place` is as for a Rect, such as `midleft=(x, y)`. Text wider than `room` shrinks."""
        shrink = room / max(text_width(text, size), room) if room else 1
        image = _lettering(text, int(size * shrink * self._scale), colour)
        anchors = {name: self._pixels(point) for name, point in place.items()}
        self.surface.blit(image, image.get_rect(**anchors))

    def picture(self, pixels: np.ndarray, box: pygame.Rect, framed: bool = False) -> None:
        """RGB and x first, as large as fits in `box`."""
        width, height = pixels.shape[:2]
        place = pygame.Rect(0, 0, width, height).fit(self.area(box))
        if not (place.width and place.height):  # a window can be dragged down to nothing
            return
        enlarging = cv2.INTER_LINEAR if max(width, height) > PIXEL_ART else cv2.INTER_NEAREST_EXACT
        how = cv2.INTER_AREA if width > place.width else enlarging
        rows = cv2.resize(cv2.transpose(pixels), place.size, interpolation=how)
        self.surface.blit(pygame.image.frombuffer(rows.data, place.size, "RGB"), place)
        if framed:
            pygame.draw.rect(self.surface, GREY, place.inflate(2, 2), 1)
