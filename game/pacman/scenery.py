"""The whole maze, in colour, for people."""

import functools
import math

import numpy as np
import pygame

from game.pacman.maze import CAPSULE, PELLET, WALL
from game.pacman.rules import DX, DY, ENDING_STEPS, NO_HEADING

CELL = 24
NIGHT, FOOD = (12, 12, 30), (255, 225, 190)
GHOST_COLOURS = [(250, 85, 85), (90, 225, 170), (245, 140, 235), (255, 165, 70)]
Vector = pygame.Vector2


def picture(
    cells: np.ndarray, actors: np.ndarray, progress: float, room: tuple[int, int]
) -> np.ndarray:
    """The maze, in the middle of a picture that has `room` cells."""
    canvas = _walls((cells == WALL).tobytes(), cells.shape).copy()
    for kind, radius in ((PELLET, 3), (CAPSULE, 7)):
        for x, y in np.argwhere(cells == kind).tolist():
            pygame.draw.circle(canvas, FOOD, _centre(x, y), radius)
    for number, actor in enumerate(actors):
        place = _centre(actor["last_x"], actor["last_y"])
        place = place.lerp(_centre(actor["x"], actor["y"]), progress)
        heading = 1 if actor["heading"] == NO_HEADING else actor["heading"]
        ahead = Vector(int(DX[heading]), int(DY[heading]))
        if number:
            _draw_ghost(canvas, place, ahead, _ghost_colour(number - 1, actor["scared"]))
        else:
            _draw_pacman(canvas, place, ahead, 8 + 37 * abs(math.cos(math.pi * progress)))
    whole = pygame.Surface(Vector(room) * CELL)
    whole.fill(NIGHT)
    whole.blit(canvas, canvas.get_rect(center=whole.get_rect().center))
    return pygame.surfarray.array3d(whole)


def _centre(x: int, y: int) -> Vector:
    return Vector(int(x) + 0.5, int(y) + 0.5) * CELL


def _ghost_colour(number: int, scared: int) -> tuple[int, int, int]:
    if not scared:
        return GHOST_COLOURS[number % len(GHOST_COLOURS)]
    return (215, 220, 240) if scared <= ENDING_STEPS else (85, 110, 255)


def _draw_pacman(canvas: pygame.Surface, place: Vector, ahead: Vector, mouth: float) -> None:
    rim = [place + 10.5 * ahead.rotate(angle) for angle in np.linspace(mouth, 360 - mouth, 24)]
    pygame.draw.polygon(canvas, (255, 220, 50), [place - 2 * ahead, *rim])


def _draw_ghost(
    canvas: pygame.Surface, place: Vector, ahead: Vector, colour: tuple[int, int, int]
) -> None:
    pygame.draw.circle(canvas, colour, place - (0, 1), 10)
    hem = [place + (x, 10 - 4 * (i % 2)) for i, x in enumerate((-10, -6, -3, 0, 3, 6, 9))]  # noqa: RUF005
    pygame.draw.polygon(canvas, colour, [place - (10, 0), *hem, place - (-9, 0)])
    for side in (-4, 4):
        eye = place - (side, 3) + ahead
        pygame.draw.circle(canvas, "white", eye, 3)
        pygame.draw.circle(canvas, NIGHT, eye + 1.5 * ahead, 2)


@functools.lru_cache(8)
def _walls(bits: bytes, shape: tuple[int, int]) -> pygame.Surface:
    """Each wall cell is a rounded block that reaches to its neighbours, drawn light, then dark."""
    walls = np.frombuffer(bits, bool).reshape(shape)
    canvas = pygame.Surface(Vector(shape) * CELL)
    canvas.fill(NIGHT)
    for colour, inset in (((70, 150, 235), 4), ((26, 42, 92), 6)):
        for x, y in np.argwhere(walls).tolist():
            for across, down in ((1, 1), (2, 1), (1, 2), (2, 2)):
                if walls[x : x + across, y : y + down].sum() == across * down:
                    block = pygame.Rect(x * CELL, y * CELL, across * CELL, down * CELL)
                    block.inflate_ip(-2 * inset, -2 * inset)
                    pygame.draw.rect(canvas, colour, block, border_radius=11 - inset)
    return canvas
