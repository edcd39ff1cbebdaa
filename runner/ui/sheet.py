"""The picture of `look`: some screens, and under each what the brain sees of it."""

import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pygame

from runner.ui import panels, window

SIDE, GAP, TITLE = 240, 16, 32


def draw(moments: Sequence[tuple[np.ndarray, np.ndarray]]) -> pygame.Surface:
    canvas = pygame.Surface((GAP + len(moments) * (SIDE + GAP), 2 * (TITLE + SIDE) + GAP))
    canvas.fill(panels.BACK)
    for row, title in enumerate(("What the game shows", "What the brain sees")):
        top = row * (TITLE + SIDE)
        panels.write(canvas, title, 24, panels.WHITE, midleft=(GAP, top + TITLE // 2 + 2))
        for column, pictures in enumerate(moments):
            cell = pygame.Rect(GAP + column * (SIDE + GAP), top + TITLE, SIDE, SIDE)
            panels.draw_pixels(canvas, pictures[row], cell, smooth=False)
    return canvas


def write(sheet: pygame.Surface, out: Path) -> None:
    png = io.BytesIO()
    pygame.image.save(sheet, png, "png")
    out.write_bytes(png.getvalue())


def show(sheet: pygame.Surface, title: str) -> None:
    with window.opened(title, sheet.get_size()) as view:
        while not view.closed:
            view.pressed()
            view.surface.blit(sheet, (0, 0))
            view.show()
            pygame.time.wait(50)
