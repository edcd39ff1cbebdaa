"""A plain script, played by keys. It runs until it shows a frame, and waits there for the next."""

import collections
import contextlib
import itertools
import random
import sys
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import pygame
from greenlet import getcurrent, greenlet

from game.env import Env, Status
from game.errors import GameError
from game.outside.guest import keyboard, loading, pixels
from game.outside.guest.names import is_number, look_up
from game.outside.guest.source import Source
from game.outside.guest.world import FRAME_MS, world

MOST_IDLE_LOOKS = 10  # at its events, after which a script that shows no frame must be waiting
TAP_FRAMES = 5  # for each key of an opening
STILL_DECISIONS = 30  # with two screens at most, since "press a key" may blink
BARREN_DECISIONS = 300  # with no points, after which even a screen that moves may be "game over"
QUIT_KEYS = {"escape", "q", "p", "n"}  # they quit, pause or say no
STEERING_KEYS = {"left", "right", "up", "down", "w", "a", "s", "d"}


class Variable:
    """One of the script's names. A function's local can still be read just after it returns."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._home: Any = None

    def values(self, scopes: list[Any]) -> list[Any]:
        """Its last value in a function that has returned, if any, and then its present one."""
        if not self._name:
            return []
        found = (scope for scope in scopes if self._value_in(scope) is not None)
        before, self._home = self._home, next(found, None)
        homes = [self._home] if before is self._home else [before, self._home]
        return [value for home in homes if (value := self._value_in(home)) is not None]

    def _value_in(self, scope: Any) -> Any:
        return look_up(getattr(scope, "f_locals", scope), self._name)


class ScriptEnv(Env):
    _script: Any = None
    _surface: Any = None

    def __init__(self, source: Source, seed: int) -> None:
        self.source, self._seeds, self._home = source, random.Random(seed), Path(source.file).parent
        self._chords = [frozenset[str](), *map(keyboard.keys_in, source.keys)]
        playing = set().union(*self._chords)
        others = [*source.opening, "return", *keyboard.mentioned_in(source.text)]
        if source.over:  # then only a title or a new level can make it wait
            others = [key for key in others if key in (*source.opening, "return", "space")]
        unsafe = playing | ((QUIT_KEYS | STEERING_KEYS) - set(source.opening))
        self._nudges = itertools.cycle([key for key in dict.fromkeys(others) if key not in unsafe])
        self.restart()

    def restart(self) -> None:
        self.stop()
        loading.clear(self.source, self._seeds.getrandbits(31))
        world.on_frame, world.on_idle = self._on_frame, self._on_idle
        pygame.quit = pygame.display.quit = self._close
        self._script = greenlet(self._run)
        self._score = Variable(self.source.score)
        self._over = Variable(self.source.over.removeprefix("not ").strip())
        self._recent: collections.deque[int] = collections.deque(maxlen=STILL_DECISIONS)
        self.first_score: float | None = None
        self.score, self._was_over, self._nudge = 0.0, True, frozenset[str]()
        self.frames = self._unclocked_frames = self._since_score = 0
        self._since_nudge = TAP_FRAMES
        self._play_frame(frozenset())
        if not self.frames:
            raise GameError(f"{Path(self.source.file).name} ends before it has shown a picture.")
        for key, frame in itertools.product(self.source.opening, range(TAP_FRAMES)):
            self._play_frame(frozenset([key] if frame < 2 else []))

    def stop(self) -> None:
        for _ in range(10):  # a bare `except:` may swallow this
            if self._script:
                with contextlib.suppress(Exception):
                    self._script.throw()
        self._script = self._surface = self.screen = None
        self._score = self._over = Variable("")

    def _run(self) -> None:
        with contextlib.suppress(SystemExit):
            try:
                loading.run_file(self.source, "__main__")
            except pygame.error:  # many a script goes on for a moment after pygame.quit()
                if pygame.display.get_init() or not self.frames:
                    raise

    def _on_frame(self, surface: pygame.Surface | None) -> None:
        self._surface, self._idle_looks = surface or self._surface, 0
        if self._surface and getcurrent() is self._script:
            self.frames += 1
            getcurrent().parent.switch()

    def _close(self) -> None:
        """Only the window: to stop and start all of SDL for each episode is slow, and can crash."""
        self._surface = self._surface and self._surface.copy()  # the window's own will be gone
        loading.close_window()

    def _on_idle(self, waits: bool) -> None:
        self._idle_looks += 1
        if waits or self._idle_looks > MOST_IDLE_LOOKS:
            self._on_frame(pygame.display.get_surface())

    def step(self, action: int, frames: int = 1, repeat: bool = True) -> Status:
        self._since_nudge += 1
        if self._seems_to_wait() and self._since_nudge > 2:  # the last key has been let go
            self._nudge, self._since_nudge = frozenset(itertools.islice(self._nudges, 1)), 0
        status = self.press(action, frames, repeat)
        self._recent.append(self.screen_digest())
        self._since_score = 0 if status[0] else self._since_score + 1
        return status

    def press(self, action: int, frames: int = 1, repeat: bool = True) -> Status:
        """A step in which no key is pressed but the action's."""
        self._presses_anew = self.source.hears_only_presses
        return super().step(action, frames, repeat)

    def _seems_to_wait(self) -> bool:
        stands_still = len(self._recent) == STILL_DECISIONS and len(set(self._recent)) <= 2
        is_barren = self._since_score > BARREN_DECISIONS and not self.source.over
        return stands_still or (is_barren and self._since_score % STILL_DECISIONS == 0)

    def screen_digest(self) -> int:
        return zlib.crc32(pixels.as_array(self.render())[::3, ::3].tobytes())

    def play(self, action: int) -> float:
        before, had_score = self.score, self.first_score is not None
        keys, anew = self._chords[action] | self._nudge, self._presses_anew
        self._nudge, self._presses_anew = frozenset(), False
        self.terminal = self._play_frame(keys, anew)
        if self._since_nudge < TAP_FRAMES and self.score < before:  # our key began a new game
            self.score, self.terminal = before, True
        return self.score - (before if had_score else self.first_score or 0)

    def _play_frame(self, keys: frozenset[str], anew: bool = False) -> bool:
        """Returns whether the episode has ended."""
        world.keyboard.hold(keys, anew)
        before, self._idle_looks, self.screen = world.ms, 0, None
        if not self._script.dead:
            self._script.switch()
        self._unclocked_frames = self._unclocked_frames + 1 if world.ms - before < 1 else -10
        if self._unclocked_frames > 0:  # time passes even in a script that has no clock
            world.wait(FRAME_MS)

        scopes = list(self.scopes())
        is_negated = self.source.over.startswith("not ")
        is_over = [bool(value) != is_negated for value in self._over.values(scopes)]
        ended = self._script.dead or (any(is_over) and not self._was_over)
        self._was_over = is_over[-1] if is_over else False
        if scores := [float(value) for value in self._score.values(scopes) if is_number(value)]:
            first = self.first_score = scores[-1] if self.first_score is None else self.first_score
            final = max(scores, key=lambda score: abs(score - first))  # an ending may have wiped it
            self.score = scores[-1] if not ended else final if final != first else self.score
        return ended

    def scopes(self) -> Iterator[Any]:
        """Where its names are: the running functions, the innermost first, and then its modules."""
        frame, modules = self._script.gr_frame, [vars(sys.modules["__main__"])]
        while frame:
            if loading.is_the_users(frame.f_globals.get("__file__"), self._home):
                modules.append(frame.f_globals)
                if frame.f_code.co_name != "<module>":
                    yield frame
            frame = frame.f_back
        yield from modules

    def is_its_own(self, value: Any) -> bool:
        """Whether it is one of the script's modules, or an object of one of its classes."""
        module = value if isinstance(value, ModuleType) else sys.modules.get(type(value).__module__)
        return loading.is_the_users(getattr(module, "__file__", None), self._home)

    def draw(self) -> pygame.Surface:
        surface, size = self._surface, self._surface.get_size()
        shape = self.source.shape or size[::-1]  # a menu may have a window of another size
        return surface if size == shape[::-1] else pygame.transform.scale(surface, shape[::-1])

    def export_state(self) -> None:
        return None

    def restore_state(self, state: Mapping[str, Any]) -> Status:
        raise GameError("A script's episodes cannot be restored.")
