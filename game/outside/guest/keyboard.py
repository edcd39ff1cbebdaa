"""The keys that a script finds pressed."""

import re
from collections.abc import Collection, Iterator

import pygame

from game.errors import GameError

# In place of a key's name: clicks down the middle of the window, where a menu has its buttons.
CLICKS = {f"click {twentieths}": twentieths / 20 for twentieths in range(2, 19)}
CODES = {name[2:].lower(): code for name, code in vars(pygame).items() if name.startswith("K_")}
CODES |= {"enter": pygame.K_RETURN, "esc": pygame.K_ESCAPE}
CODES |= {
    f"{side} {key}": CODES[side[0] + key]
    for side in ("left", "right")
    for key in ("shift", "ctrl", "alt")
}


def keys_in(chord: str) -> frozenset[str]:
    """ "Left+Space" is two keys."""
    names = frozenset(name.strip().lower().removeprefix("k_") for name in chord.split("+"))
    for name in names - CODES.keys():
        raise GameError(
            f"pygame has no key {name!r}. Its names are like left, space, a and return."
        )
    return names


def mentioned_in(text: str) -> list[str]:
    names = [name.lower() for name in re.findall(r"\bK_(\w+)", text)]
    clicks = list(CLICKS) if re.search(r"MOUSEBUTTON|mouse\.get_pressed", text) else []
    return [name for name in dict.fromkeys(names) if name in CODES] + clicks


class Pressed:
    def __init__(self, names: Collection[str]) -> None:
        self._codes = {CODES.get(name) for name in names}

    def __getitem__(self, code: int) -> bool:
        return code in self._codes

    def __iter__(self) -> Iterator[bool]:
        return (code in self._codes for code in CODES.values())


class Keyboard:
    def clear(self) -> None:
        self._mouse = 0, 0
        self._held = self._before = frozenset[str]()

    def hold(self, names: frozenset[str], anew: bool = False) -> None:
        """Those keys are down in the next frame. With `anew`, any that were are pressed again."""
        self._before, self._held = frozenset() if anew else self._held, names
        if pygame.display.get_init():
            for down, changed in ((False, self._before - names), (True, names - self._before)):
                for name in sorted(changed):
                    pygame.event.post(
                        self._click(name, down) if name in CLICKS else _event(name, down)
                    )

    def _click(self, name: str, down: bool) -> pygame.Event:
        width, height = (pygame.display.get_surface() or pygame.Surface((0, 0))).get_size()
        self._mouse = width // 2, int(height * CLICKS[name])
        kind = pygame.MOUSEBUTTONDOWN if down else pygame.MOUSEBUTTONUP
        return pygame.Event(kind, button=pygame.BUTTON_LEFT, pos=self._mouse)

    def install(self) -> None:
        vars(pygame.key).update(
            get_pressed=lambda: Pressed(self._held),
            get_just_pressed=lambda: Pressed(self._held - self._before),
            get_just_released=lambda: Pressed(self._before - self._held),
        )
        vars(pygame.joystick).update(get_count=lambda: 0)  # whatever is plugged in
        vars(pygame.mouse).update(
            get_pos=lambda *_, **__: self._mouse,
            get_pressed=lambda num_buttons=3, **_: (
                not self._held.isdisjoint(CLICKS),
                *[False] * (num_buttons - 1),
            ),
        )


def _event(name: str, down: bool) -> pygame.Event:
    code, scancode = CODES[name], getattr(pygame, f"KSCAN_{name.upper()}", 0)
    kind, letter = pygame.KEYDOWN if down else pygame.KEYUP, chr(code) if code < 128 else ""
    return pygame.Event(kind, key=code, scancode=scancode, unicode=letter, mod=0)
