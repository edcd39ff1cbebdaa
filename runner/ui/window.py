"""The one place that opens a window and reads the keyboard."""

import contextlib
import os
import sys
from collections.abc import Iterator

import pygame

from brain import UserError
from runner.ui.canvas import Canvas

QUIT_KEYS = {"escape", "q"}
KEYS = {"F11": "full screen", "Esc": "quit"}
DESKTOP_SHARE = 0.9, 0.75  # of its width and its height, at most, for a new window
CLOSING_EVENTS = {pygame.QUIT, pygame.WINDOWCLOSE}
SPOILING_EVENTS = {pygame.WINDOWSIZECHANGED, pygame.WINDOWEXPOSED}

# Or Windows would stretch our pixels, and blur them, on a display that is set to 125% or more.
os.environ.setdefault("SDL_WINDOWS_DPI_AWARENESS", "permonitorv2")


def has_display() -> bool:
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return False  # SDL would try to take over the text console
    if pygame.display.get_init() and pygame.display.get_driver() == "dummy":
        pygame.display.quit()  # a game started it, and starts it again if need be
    with contextlib.suppress(pygame.error):
        pygame.display.init()
    return pygame.display.get_init() and pygame.display.get_driver() not in ("dummy", "offscreen")


def need_display(otherwise: str) -> None:
    if not has_display():
        raise UserError(f"This needs a display, and there is none. {otherwise}")


class Window:
    """Shows a layout of this `size`, however large the person makes it."""

    def __init__(self, title: str, size: tuple[int, int]) -> None:
        if pygame.display.get_driver() == "x11":  # other drivers may have no framebuffer without it
            # With acceleration, Mesa's LLVM clashes with TensorFlow's.
            os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
        room = zip(pygame.display.get_desktop_sizes()[0], DESKTOP_SHARE, size, strict=True)
        scale = min(desktop * share / side for desktop, share, side in room)
        self.native = pygame.Window(title, [round(side * scale) for side in size], resizable=True)
        self._size, self._full_screen = size, False
        self.needs_repaint = True
        self.closed = False
        self.held: set[str] = set()  # the names of the keys that are down

    @property
    def surface(self) -> pygame.Surface:
        return self.native.get_surface()

    def canvas(self) -> Canvas:
        """Good until the next `pressed`, when the size may change."""
        return Canvas(self.surface, self._size)

    def pressed(self) -> list[str]:
        """The names of the keys pressed since the last call. It also notices `closed`."""
        events = pygame.event.get()
        keys = [pygame.key.name(event.key) for event in events if event.type == pygame.KEYDOWN]
        released = {pygame.key.name(event.key) for event in events if event.type == pygame.KEYUP}
        self.held = (self.held | set(keys)) - released
        asked_to_close = any(event.type in CLOSING_EVENTS for event in events)
        self.closed = self.closed or asked_to_close or not QUIT_KEYS.isdisjoint(keys)
        self.needs_repaint |= any(event.type in SPOILING_EVENTS for event in events)
        if "f11" in keys:
            self._toggle_full_screen()
        return keys

    def _toggle_full_screen(self) -> None:
        self._full_screen = not self._full_screen
        if self._full_screen:
            self.native.set_fullscreen(desktop=True)
        else:
            self.native.set_windowed()

    def show(self) -> None:
        self.native.flip()
        self.needs_repaint = False


@contextlib.contextmanager
def opened(title: str, size: tuple[int, int]) -> Iterator[Window]:
    window = Window(title, size)
    try:
        yield window
    finally:
        window.native.destroy()
        pygame.display.quit()
