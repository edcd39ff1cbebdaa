"""The one place that opens a window and reads the keyboard."""

import contextlib
import os
import sys
from collections.abc import Iterator

import pygame

from brain import UserError

QUIT_KEYS = {"escape", "q"}


def has_display() -> bool:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return False  # SDL would try to take over the text console
    if pygame.display.get_init() and pygame.display.get_driver() == "dummy":
        pygame.display.quit()  # a game's sandbox started it, and starts it again if need be
    with contextlib.suppress(pygame.error):
        pygame.display.init()
    return pygame.display.get_init() and pygame.display.get_driver() not in ("dummy", "offscreen")


def need_display(otherwise: str) -> None:
    if not has_display():
        raise UserError(f"This needs a display, and there is none. {otherwise}")


class Window:
    def __init__(self, title: str, size: tuple[int, int]) -> None:
        if pygame.display.get_driver() == "x11":  # other drivers may have no framebuffer without it
            # With acceleration, Mesa's LLVM clashes with TensorFlow's.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        pygame.display.set_caption(title)
        self.surface = pygame.display.set_mode(size)
        self.closed = False
        self.held: set[str] = set()  # the names of the keys that are down

    def pressed(self) -> list[str]:
        """The names of the keys pressed since the last call. It also notices `closed`."""
        events = pygame.event.get()
        keys = [pygame.key.name(event.key) for event in events if event.type == pygame.KEYDOWN]
        released = {pygame.key.name(event.key) for event in events if event.type == pygame.KEYUP}
        self.held = (self.held | set(keys)) - released
        asked_to_close = any(event.type == pygame.QUIT for event in events)
        self.closed = self.closed or asked_to_close or not QUIT_KEYS.isdisjoint(keys)
        return keys

    def show(self, part: pygame.Rect | None = None) -> None:
        pygame.display.update(part or self.surface.get_rect())


@contextlib.contextmanager
def opened(title: str, size: tuple[int, int]) -> Iterator[Window]:
    try:
        yield Window(title, size)
    finally:
        pygame.display.quit()
