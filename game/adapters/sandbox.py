"""A private world for one game: its own window, clock, events and global random numbers.

While a game's code runs, the functions in STAND_INS are replaced, for that thread only. So the
game never waits or prints, and never touches our window. This is no defence against bad code.
"""

import builtins
import contextlib
import io
import os
import random
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pygame

from game.adapters import screens
from game.errors import RAISED_BY_THE_GAME, GameError

FRAME_MS = 1000 / 30  # how long a step lasts in a game that does not say
MOST_POLLS = 100_000  # in one call of the game; more means that it waits for a person
_NUMPY: Any = np.random  # its type stubs lack set_bit_generator


class Sandbox:
    needs_video = False  # true once any game has set up pygame

    def __init__(self, seed: int) -> None:
        self.window: pygame.Surface | None = None
        self.ms = 0.0  # the game's time, which passes when the game waits
        self.polls = 0
        self.only_reads_pixels = False
        self.events: list[pygame.event.Event] = []
        self.timers: dict[int, list[float]] = {}  # an event's next time, period and times left
        self.seed = seed
        self._random, self._numpy = random.Random(seed).getstate(), np.random.MT19937(seed)

    def run(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        """Call some of the game's code."""
        if not _thread.has_stand_ins:
            with stand_ins():
                return self.run(function, *arguments, **keywords)
        random.setstate(self._random)
        _NUMPY.set_bit_generator(self._numpy)
        _thread.sandbox, self.polls = self, 0
        try:
            return function(*arguments, **keywords)
        except SystemExit as stop:
            if isinstance(stop.code, int) and stop.code > 128:  # a signal's, so not the game's
                raise
            raise GameError(
                f"The game called exit({stop.code or ''}). When it is over, it must report an "
                "ending and start again."
            ) from stop
        except OSError as error:
            error.add_note(RAISED_BY_THE_GAME)
            raise
        finally:
            _thread.sandbox, self._random = None, random.getstate()

    def step(self, function: Callable[[Any], Any], action: Any) -> Any:
        """Like `run`, and time passes even in a game that has no clock."""
        before = self.ms
        result = self.run(function, action)
        if self.ms - before < 1:
            self.ms += FRAME_MS
        return result

    def export_state(self) -> dict[str, Any]:
        numbers: Any = self._numpy.state["state"]
        return {
            "random": np.array(self._random[1], np.uint32),
            "numpy": numbers["key"],
            "rest": [self._random[2], numbers["pos"], self.seed, self.ms],
            "timers": list(self.timers.items()),
        }

    def restore_state(self, state: Mapping[str, Any]) -> None:
        gauss, position, self.seed, self.ms = state["rest"]
        self._random = (self._random[0], tuple(state["random"].tolist()), gauss)
        numbers: Any = {"key": state["numpy"], "pos": position}
        self._numpy.state = {"bit_generator": "MT19937", "state": numbers}
        self.timers = dict(state["timers"])

    # The rest are stand-ins.

    def init(self) -> tuple[int, int]:
        _start_video()
        pygame.font.init()
        self.init_mixer()
        return 5, 0

    def init_mixer(self, *_: Any, **__: Any) -> None:
        with _environment(SDL_AUDIODRIVER="dummy"):
            _real[pygame.mixer, "init"]()

    def set_mode(self, size: Any = (0, 0), *_: Any, **__: Any) -> pygame.Surface:
        _start_video()
        self.window = pygame.Surface(size if all(size) else (640, 480), depth=32)
        return self.window

    def array3d(self, surface: pygame.Surface) -> np.ndarray:
        """The same pixels as pygame's, which takes most of many a game's time to copy them."""
        return screens.as_array(surface).swapaxes(0, 1)

    def pixels3d(self, surface: pygame.Surface) -> np.ndarray:
        if self.only_reads_pixels:
            return self.array3d(surface)
        return _real[pygame.surfarray, "pixels3d"](surface)

    def wait(self, ms: float) -> int:
        self.ms += ms
        return round(ms)

    def read_clock(self) -> float:
        self.ms += 0.01  # so that a loop that waits for the clock ends
        return self.ms

    def set_timer(self, event: Any, millis: int, loops: int = 0) -> None:
        kind = getattr(event, "type", event)
        self.timers[kind] = [self.ms + millis, millis, loops or sys.maxsize]

    def get_events(self, eventtype: Any = None, *_: Any, **__: Any) -> list[pygame.event.Event]:
        self.poll()
        for kind, (due, period, left) in self.timers.items():
            if period and left and due <= self.ms:
                self.timers[kind] = [due + period, period, left - 1]
                self.events.append(pygame.event.Event(kind))
        taken = [e for e in self.events if eventtype is None or e.type in np.ravel(eventtype)]
        self.events = [event for event in self.events if event not in taken]
        return taken

    def next_event(self, *_: Any, **__: Any) -> pygame.event.Event:
        first, *self.events = self.get_events() or [pygame.event.Event(pygame.NOEVENT)]
        return first

    def poll(self, *_: Any, **__: Any) -> None:
        self.polls += 1
        if self.polls > MOST_POLLS:
            self.wait_for_person()

    def wait_for_person(self, *_: Any) -> None:
        raise GameError(
            "The game waits for a person, or runs a loop of its own. Put that under "
            '`if __name__ == "__main__":`, and let each step return.'
        )


class _Clock:
    """`tick` moves the game's time on, where pygame's would wait."""

    ms: float = FRAME_MS

    def __new__(cls) -> Any:
        return super().__new__(cls) if _thread.sandbox else _real[pygame.time, "Clock"]()

    def tick(self, framerate: float = 0) -> int:
        self.ms = 1000 / framerate if framerate else FRAME_MS
        return _thread.sandbox.wait(self.ms) if _thread.sandbox else self.get_time()

    def get_time(self) -> int:
        return round(self.ms)

    def get_fps(self) -> float:
        return 1000 / self.ms

    tick_busy_loop, get_rawtime = tick, get_time


def _nothing(*_: Any, **__: Any) -> None:
    pass


_NO_KEYS = pygame.key.ScancodeWrapper([False] * 512)
_WINDOW_CALLS = ("init", "quit", "set_caption", "set_icon", "toggle_fullscreen", "iconify")
_EVENT_CALLS = ("pump", "peek", "set_allowed", "set_blocked", "set_grab")

# Each takes the game's sandbox, and then the arguments of the function that it replaces.
STAND_INS: dict[Any, dict[str, Callable[..., Any]]] = {
    builtins: {"input": Sandbox.wait_for_person},
    time: {
        "sleep": lambda box, seconds: box.wait(1000 * seconds),
        "time": lambda box: box.seed + box.read_clock() / 1000,
    },
    pygame: {"init": Sandbox.init, "quit": _nothing},
    pygame.display: dict.fromkeys(_WINDOW_CALLS, _nothing)
    | dict.fromkeys(("flip", "update"), Sandbox.poll)
    | {"set_mode": Sandbox.set_mode, "get_surface": lambda box: box.window},
    pygame.event: dict.fromkeys(_EVENT_CALLS, _nothing)
    | dict.fromkeys(("get", "clear"), Sandbox.get_events)
    | dict.fromkeys(("poll", "wait"), Sandbox.next_event)
    | {"post": lambda box, event: box.events.append(event)},
    pygame.font: {"quit": _nothing},
    pygame.key: {"get_pressed": lambda box: _NO_KEYS, "set_repeat": _nothing},
    pygame.mixer: {"init": Sandbox.init_mixer, "quit": _nothing},
    pygame.mouse: {
        "get_pos": lambda box: (0, 0),
        "get_pressed": lambda *_, **__: (False, False, False),
        "set_visible": _nothing,
    },
    pygame.surfarray: {"array3d": Sandbox.array3d, "pixels3d": Sandbox.pixels3d},
    pygame.time: {
        "wait": Sandbox.wait,
        "delay": Sandbox.wait,
        "get_ticks": lambda box: int(box.read_clock()),
        "set_timer": Sandbox.set_timer,
    },
}


class _Thread(threading.local):
    has_stand_ins = False
    sandbox: Sandbox | None = None  # of the game whose code is running


class _Stdout:
    """Loses what a game prints, but not what other threads print at the same time."""

    def __init__(self, real: Any) -> None:
        self._real = real

    def __getattr__(self, name: str) -> Any:
        return getattr(io.StringIO() if _thread.sandbox and name == "write" else self._real, name)


def _for_games_only(place: tuple[Any, str], stand_in: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        if _thread.sandbox:
            return stand_in(_thread.sandbox, *arguments, **keywords)
        return _real[place](*arguments, **keywords)

    return call


_thread, _lock = _Thread(), threading.Lock()
_real: dict[tuple[Any, str], Any] = {}
_replacements: dict[tuple[Any, str], Any] = {
    (module, name): _for_games_only((module, name), stand_in)
    for module, functions in STAND_INS.items()
    for name, stand_in in functions.items()
} | {(pygame.time, "Clock"): _Clock}


@contextlib.contextmanager
def stand_ins() -> Iterator[None]:
    """`Sandbox.run` does this by itself, but doing it once for many games is faster."""
    with _lock, contextlib.redirect_stdout(_Stdout(sys.stdout)):
        our_random, our_numpy = random.getstate(), _NUMPY.get_bit_generator()
        _real.update({place: getattr(*place) for place in _replacements})
        try:
            _install(_replacements)
            _thread.has_stand_ins = True
            if Sandbox.needs_video:  # our window may have closed, and taken the video with it
                _start_video()
            yield
        finally:
            _thread.has_stand_ins = False
            _install(_real)
            random.setstate(our_random)
            _NUMPY.set_bit_generator(our_numpy)


def _install(functions: Mapping[tuple[Any, str], Any]) -> None:
    for (module, name), function in functions.items():
        setattr(module, name, function)


def _start_video() -> None:
    """`Surface.convert` needs a window. If ours is not open, SDL's dummy driver pretends."""
    Sandbox.needs_video = True
    if _real[pygame.display, "get_surface"]() is None:
        with _environment(SDL_VIDEODRIVER="dummy", SDL_NO_SIGNAL_HANDLERS="1"):
            _real[pygame.display, "init"]()
            _real[pygame.display, "set_mode"]((1, 1), pygame.HIDDEN)


@contextlib.contextmanager
def _environment(**values: str) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
