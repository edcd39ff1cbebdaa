"""Mazes, and the `.lay` text that describes them."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from game.text_files import read_text

BUILT_IN = Path(__file__).with_name("mazes")
MAX_SIDE, MAX_GHOSTS = 128, 32
EMPTY, WALL, PELLET, CAPSULE = range(4)
CELLS = {"%": WALL, ".": PELLET, "O": CAPSULE}
KNOWN = frozenset("%.OPG1234 ")


@dataclass(frozen=True)
class Maze:
    """A checked maze. With no rows, it stands for a new random maze in every game."""

    name: str = field(compare=False)
    rows: tuple[str, ...] = ()

    def __str__(self) -> str:
        return self.name

    def cells(self) -> np.ndarray:
        """EMPTY, WALL, PELLET or CAPSULE, indexed [x, y]."""
        return np.array([[CELLS.get(c, EMPTY) for c in row] for row in self.rows], np.uint8).T

    def places(self, letters: str) -> list[tuple[int, int]]:
        return [
            (x, y) for y, row in enumerate(self.rows) for x, c in enumerate(row) if c in letters
        ]


def load(layout: str | os.PathLike[str]) -> Maze:
    """A built-in maze by name, `random`, or a file."""
    built_in = {path.stem: path for path in sorted(BUILT_IN.glob("*.lay"))}
    name = str(layout).lower()
    if name == "random":
        return Maze("random")
    path = built_in.get(name) or Path(layout).expanduser()
    try:
        text = read_text(path)
    except OSError as error:
        raise ValueError(
            f"Cannot read the layout {str(layout)!r}: {error.strerror}. "
            f"Give a .lay file, or one of {', '.join(built_in)}, random."
        ) from None
    return parse(text, path.stem)


def parse(text: str, name: str = "maze") -> Maze:
    """Read a maze as people type it, or raise a ValueError that says what is wrong and where."""
    lines = text.removeprefix("\ufeff").expandtabs().replace("\xa0", " ").splitlines()
    numbered = [(number, line.rstrip()) for number, line in enumerate(lines, 1) if line.strip()]
    while numbered and _is_title(numbered[0][1]):
        del numbered[0]
    if not numbered:
        raise ValueError(f"{name} holds no maze: draw one with % for walls, . pellets, P Pac-Man.")

    indent = min(len(line) - len(line.lstrip(" ")) for _, line in numbered)
    width = max(len(line) for _, line in numbered) - indent
    if max(width, len(numbered)) > MAX_SIDE:
        raise ValueError(
            f"{name} is too large: {width}x{len(numbered)}, and the limit is {MAX_SIDE}x{MAX_SIDE}."
        )

    def fault(place: tuple[int, int], problem: str) -> ValueError:
        line, column = numbered[place[1]][0], indent + place[0] + 1
        return ValueError(f"{name}, line {line}, column {column}: {problem}.")

    for y, (_, line) in enumerate(numbered):
        for x, letter in enumerate(line[indent:]):
            if letter.upper() not in KNOWN:
                raise fault((x, y), f"unknown character {letter!r}; use % . o P G or a space")
    # What lies beyond the end of a row is wall.
    rows = (re.sub("[1-4]", "G", line[indent:].upper()).ljust(width, "%") for _, line in numbered)
    maze = Maze(name, tuple(rows))

    pacmen, food, ghosts = maze.places("P"), maze.places(".O"), maze.places("G")
    if not pacmen:
        raise ValueError(f"{name} has no Pac-Man: mark his start with P.")
    if len(pacmen) > 1:
        raise fault(pacmen[1], "a second Pac-Man; there must be one P")
    if not food:
        raise ValueError(f"{name} has nothing to eat: add a pellet (.) or a capsule (o).")
    if len(ghosts) > MAX_GHOSTS:
        raise fault(ghosts[MAX_GHOSTS], f"too many ghosts; the limit is {MAX_GHOSTS}")
    _, regions = cv2.connectedComponents((maze.cells() != WALL).astype(np.uint8), connectivity=4)
    for place in food:
        if regions[place] != regions[pacmen[0]]:
            raise fault(place, "Pac-Man cannot reach this pellet")
    return maze


def _is_title(line: str) -> bool:
    """Words, or a rule under them. A row of the maze with a slip in it is neither."""
    letters = line.strip().upper()
    if set(letters) <= KNOWN:
        return letters.isalnum()  # such as "Pogo" or "2"
    is_walled = re.fullmatch(r"%.*%", letters)
    strange = sum(letter not in KNOWN for letter in letters)
    return not is_walled and strange > letters.count("%") + letters.count(".")
