"""The three things that are ours in a game's process: its time, its input and its seed.

All else is the real pygame, on SDL's dummy drivers. This is no defence against bad code.
"""

import builtins
import datetime
import random
import re
import sys
import threading
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pygame

from game.errors import GameError
from game.outside.guest.keyboard import Keyboard

FRAME_MS = 1000 / 30  # how long a frame lasts in a game that does not say
EPOCH = 1.7e9  # seconds; with the seed added, the date on which a game begins
# What the dummy window and speaker say as they open, which is no input of ours.
DEVICE_EVENT = re.compile("Window|AudioDevice|Video|Active|TextEditing|JoyDevice")
_NUMPY: Any = np.random  # its type stubs lack some functions


class World:
    def __init__(self) -> None:
        self.on_frame: Callable[[Any], None] = lambda surface: None  # at each flip
        self.on_idle: Callable[[bool], None] = lambda waits: None  # when it finds no event
        self.keyboard = Keyboard()
        self.window: Any = None
        self.begin(0)

    def begin(self, seed: int) -> None:
        self.seed, self.ms = seed, 0.0
        self._has_opened = True
        self.frames = 0  # that a class has shown since its last step
        self._timers: dict[int, list[float]] = {}  # an event's next time, period and times left
        self._timed_events: dict[int, pygame.Event] = {}
        self._entropy = random.Random(seed + 1)  # for the generators that the game does not seed
        self.keyboard.clear()

    def seed_generators(self) -> None:
        random.seed(self.seed)
        _NUMPY.set_bit_generator(np.random.MT19937(self.seed))

    def wait(self, ms: float) -> int:
        """The game's time jumps ahead, where pygame would wait."""
        self.ms += ms
        return round(ms)

    def _seconds(self) -> float:
        self.ms += 0.01  # so that a loop that waits for the clock ends
        return self.ms / 1000

    def _set_timer(self, event: Any, millis: int, loops: int = 0) -> None:
        event = pygame.Event(event) if isinstance(event, int) else event
        self._timers[event.type] = [self.ms + millis, millis, loops or sys.maxsize]
        self._timed_events[event.type] = event

    def _post_timed_events(self) -> None:
        for kind, (due, period, left) in self._timers.items():
            if period > 0 and due <= self.ms + 1e-6:
                count = min((self.ms + 1e-6 - due) // period + 1, left)
                self._timers[kind] = [due + count * period, period, left - count]
                for _ in range(min(int(count), 1000)):  # SDL's queue is not endless
                    pygame.event.post(self._timed_events.get(kind) or pygame.Event(kind))

    def install(self) -> None:
        """Once, and for good."""
        self._install_time()
        self._install_events()
        self._install_frames()
        self.keyboard.install()
        seed = random.Random.seed

        def seed_or_entropy(generator: Any, a: Any = None, version: int = 2) -> None:
            seed(generator, self._entropy.getrandbits(64) if a is None else a, version)

        random.Random.seed = seed_or_entropy  # type: ignore[assignment]
        random.seed = vars(random)["_inst"].seed
        _NUMPY.bit_generator.randbits = lambda bits: self._entropy.getrandbits(bits)

    def install_asyncio(self) -> None:
        """Only for the scripts that use it, since it is slow to import."""
        import asyncio

        async def sleep(delay: float, result: Any = None) -> Any:
            self.wait(1000 * delay)
            return await asyncio.tasks.sleep(0, result)

        vars(asyncio).update(sleep=sleep)

    def _install_time(self) -> None:
        world, sleep = self, time.sleep

        class Clock:
            ms = FRAME_MS

            def tick(self, framerate: float = 0) -> int:
                self.ms = 1000 / framerate if framerate else FRAME_MS
                return world.wait(self.ms)

            def get_time(self) -> int:
                return round(self.ms)

            def get_fps(self) -> float:
                return 1000 / self.ms

            tick_busy_loop, get_rawtime = tick, get_time

        class DateTime(datetime.datetime):
            @classmethod
            def now(cls, tz: Any = None) -> Any:
                return cls.fromtimestamp(time.time(), tz)

        def sleep_in_game_time(seconds: float) -> None:
            is_the_game = threading.current_thread() is threading.main_thread()
            self.wait(1000 * seconds) if is_the_game else sleep(seconds)

        clocks = dict.fromkeys(("monotonic", "perf_counter", "process_time"), self._seconds)
        clocks["time"] = lambda: EPOCH + self.seed + self._seconds()
        for name, clock in clocks.items():
            vars(time).update({name: clock, f"{name}_ns": partial(_in_nanoseconds, clock)})
        vars(time).update(sleep=sleep_in_game_time)
        vars(datetime).update(datetime=DateTime)
        vars(pygame).update(Clock=Clock)
        vars(pygame.time).update(Clock=Clock, wait=self.wait, delay=self.wait)
        vars(pygame.time).update(get_ticks=lambda: int(1000 * self._seconds() + 1e-6))
        vars(pygame.time).update(set_timer=self._set_timer)

    def _install_events(self) -> None:
        take = pygame.event.get

        def with_timers(real: Callable[..., Any]) -> Callable[..., Any]:
            def look(*arguments: Any, **keywords: Any) -> Any:
                if self._has_opened:
                    self._has_opened = False
                    for event in take():
                        if not DEVICE_EVENT.match(pygame.event.event_name(event.type)):
                            pygame.event.post(event)
                self._post_timed_events()
                if not (found := real(*arguments, **keywords)):
                    self.on_idle(False)
                return found

            return look

        def wait(timeout: int = 0) -> pygame.Event:
            until = self.ms + (timeout or np.inf)
            while not (event := pygame.event.poll()) and self.ms < until:
                self.on_idle(True)
            return event

        def ask_a_person(*_: Any) -> None:
            raise GameError("The game waits for a person to type an answer, with input().")

        for name in ("get", "poll", "peek", "pump", "clear"):
            setattr(pygame.event, name, with_timers(getattr(pygame.event, name)))
        vars(pygame.event).update(wait=wait)
        vars(builtins).update(input=ask_a_person)

    def _install_frames(self) -> None:
        world, set_mode = self, pygame.display.set_mode

        class Window(pygame.Window):
            def flip(self) -> None:
                world.window = self  # its surface would be freed with it
                world.on_frame(self.get_surface())

            def destroy(self) -> None:
                pass

        def flip(*_: Any, **__: Any) -> None:
            self.on_frame(pygame.display.get_surface())

        def open_window(size: Any = (0, 0), flags: int = 0, *_: Any, **__: Any) -> pygame.Surface:
            if flags & pygame.OPENGL:
                raise GameError("The game draws with OpenGL, whose pictures we cannot see.")
            self._has_opened = True
            return set_mode(size)  # with no monitor to fill, or to keep in step with

        vars(pygame).update(Window=Window)
        vars(pygame.display).update(flip=flip, update=flip, set_mode=open_window)

    def export_state(self) -> dict[str, Any]:
        _, words, gauss = random.getstate()
        numbers = _NUMPY.get_bit_generator().state["state"]
        return {
            "random": np.array(words, np.uint32),
            "numpy": numbers["key"],
            "rest": [gauss, numbers["pos"], self.seed, self.ms],
            "timers": list(self._timers.items()),
        }

    def restore_state(self, state: Mapping[str, Any]) -> None:
        gauss, position, self.seed, self.ms = state["rest"]
        random.setstate((random.Random.VERSION, tuple(state["random"].tolist()), gauss))
        numbers = {"key": state["numpy"], "pos": position}
        _NUMPY.get_bit_generator().state = {"bit_generator": "MT19937", "state": numbers}
        self._timers = dict(state["timers"])


def _in_nanoseconds(clock: Callable[[], float]) -> int:
    return int(clock() * 1e9)


world = World()
