"""The same boxes, dressed for people: a sky, hills, shading and a face."""

import functools
import math

import numpy as np
import pygame

from game.flappy_bird.drawing import PIPE_BOXES
from game.flappy_bird.rules import BIRD_X, GROUND, HEIGHT, PIPE_SPEED, WIDTH

INK = (48, 52, 70)


def picture(game: np.void, boxes: np.ndarray) -> np.ndarray:
    canvas, travelled = _sky().copy(), int(game["frame"]) * PIPE_SPEED
    for layer, slowness in ((_clouds(), 8), (_hills(), 3), (_ground(), 1)):
        for x in (0, WIDTH):
            canvas.blit(layer, (x - travelled // slowness % WIDTH, 0))

    rects = [pygame.Rect(x, y, right - x, bottom - y) for x, y, right, bottom in boxes.tolist()]
    for pipe in rects[: 4 * game["pipes"]]:
        canvas.fill((70, 170, 110), pipe.clip(canvas.get_rect()))
        pygame.draw.rect(canvas, (140, 220, 150), (pipe.x + 6, pipe.y, 8, pipe.height))
        pygame.draw.rect(canvas, (45, 130, 95), (pipe.right - 12, pipe.y, 10, pipe.height))
        pygame.draw.lines(canvas, INK, True, _corners(pipe), 2)
    _draw_bird(canvas, rects[PIPE_BOXES + 1 :], game)
    return pygame.surfarray.array3d(canvas)


def _corners(rect: pygame.Rect) -> list[tuple[int, int]]:
    inner = pygame.Rect(rect.x, rect.y - 1, rect.width - 2, rect.height)
    return [inner.topleft, inner.topright, inner.bottomright, inner.bottomleft]


def _draw_bird(canvas: pygame.Surface, parts: list[pygame.Rect], game: np.void) -> None:
    x, y = BIRD_X, int(game["y"])
    for part in parts:
        canvas.fill(INK, part)
    for part in parts:
        canvas.fill((255, 120, 95) if game["dead"] else (255, 200, 60), part.inflate(-2, -2))
    wing = y + (12 if game["speed"] < -2 else 6 if game["speed"] > 3 else 9)
    pygame.draw.ellipse(canvas, (235, 135, 50), (x + 4, wing, 14, 8))
    pygame.draw.circle(canvas, "white", (x + 23, y + 8), 4)
    pygame.draw.circle(canvas, INK, (x + 24, y + 8), 2)
    pygame.draw.polygon(
        canvas, (230, 75, 60), [(x + 25, y + 12), (x + 33, y + 14), (x + 25, y + 18)]
    )


def _layer() -> pygame.Surface:
    layer = pygame.Surface((WIDTH, HEIGHT))
    layer.set_colorkey("black", pygame.RLEACCEL)
    return layer


@functools.cache
def _sky() -> pygame.Surface:
    sky = pygame.Surface((WIDTH, HEIGHT))
    for y in range(0, GROUND, 16):
        sky.fill(pygame.Color(95, 170, 235).lerp((205, 235, 245), y / GROUND), (0, y, WIDTH, 16))
    return sky


@functools.cache
def _clouds() -> pygame.Surface:
    layer = _layer()
    for x, y in ((20, 70), (170, 150), (90, 240)):
        pygame.draw.rect(layer, (245, 250, 255), (x, y, 76, 18), border_radius=9)
        pygame.draw.circle(layer, (245, 250, 255), (x + 28, y + 1), 15)
        pygame.draw.circle(layer, (245, 250, 255), (x + 49, y + 3), 11)
    return layer


@functools.cache
def _hills() -> pygame.Surface:
    layer = _layer()
    for colour, top, waves in (((165, 205, 205), 335, 2), ((135, 195, 165), 372, 3)):
        ridge = [(x, top + 16 * math.sin(waves * math.tau * x / WIDTH)) for x in range(WIDTH + 1)]
        pygame.draw.polygon(layer, colour, [*ridge, (WIDTH, GROUND), (0, GROUND)])
    return layer


@functools.cache
def _ground() -> pygame.Surface:
    layer = _layer()
    layer.fill((215, 185, 130), (0, GROUND, WIDTH, HEIGHT))
    for x in range(0, WIDTH, 24):
        pygame.draw.circle(layer, (95, 175, 85), (x + 12, GROUND + 12), 12)
        pygame.draw.circle(layer, (195, 160, 110), (x + 12, GROUND + 40 + x * 7 % 55), 3)
    layer.fill((95, 175, 85), (0, GROUND, WIDTH, 12))
    layer.fill(INK, (0, GROUND, WIDTH, 2))
    return layer
