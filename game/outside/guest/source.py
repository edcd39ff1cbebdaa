"""What it takes to make a game in another process."""

import sys
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any


@dataclass
class Source:
    file: str = ""
    name: str = ""  # of the class in that file
    text: str = ""  # the game's code, to search for the keys that it mentions
    folder: str = field(default_factory=lambda: str(Path.cwd()))  # to work in
    path: list[str] = field(default_factory=lambda: [str(Path(p).resolve()) for p in sys.path])
    pickled: bytes | None = None  # a function from a seed to a game
    call: int | None = None  # without that: which of the file's calls of `games_of` gets it

    # The flags
    keys: tuple[str, ...] = ()
    score: str = ""
    over: str = ""
    action_names: tuple[str, ...] | None = None

    # What trying it out has shown
    shape: tuple[int, ...] | None = None
    can_render: bool = True
    has_frame_step: bool = False
    restarts_when_truncated: bool = False
    opening: tuple[str, ...] = ()  # the keys that get a script past its title screens

    @property
    def is_script(self) -> bool:
        return bool(self.file) and not (self.name or self.pickled) and self.call is None

    @cached_property
    def hears_only_presses(self) -> bool:
        """Such a script cannot tell that a key is held, so each decision presses it anew."""
        return self.is_script and not ("get_pressed" in self.text or "KEYUP" in self.text)

    def as_plain_data(self) -> dict[str, Any]:
        return asdict(self)
