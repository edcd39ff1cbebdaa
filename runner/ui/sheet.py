"""The picture of `look`: some screens, and under each what the brain sees of it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pygame

from runner.ui import panels, window
from runner.ui.canvas import BACK, Canvas

SIDE, GAP, TITLE = 240, 16, 40


@dataclass(frozen=True)
class Sheet:
    moments: Sequence[tuple[np.ndarray, np.ndarray]]
    legend: panels.Legend

    @property
    def size(self) -> tuple[int, int]:
        width = GAP + len(self.moments) * (SIDE + GAP)
        return width, 2 * (TITLE + SIDE) + panels.legend_height(self.legend, width - 2 * GAP) + GAP

    def paint(self, surface: pygame.Surface) -> None:
        canvas = Canvas(surface, self.size)
        surface.fill(BACK)
        for row, title in enumerate(("What the game shows", "What the brain sees")):
            top = row * (TITLE + SIDE)
            canvas.write(title, 30, midleft=(GAP, top + TITLE // 2 + 2))
            for column, pictures in enumerate(self.moments):
                cell = pygame.Rect(GAP + column * (SIDE + GAP), top + TITLE, SIDE, SIDE)
                canvas.picture(pictures[row], cell, framed=True)
        under = pygame.Rect(GAP, 2 * (TITLE + SIDE), self.size[0] - 2 * GAP, 0)
        panels.draw_legend(canvas, self.legend, under)


def draw(
    moments: Sequence[tuple[np.ndarray, np.ndarray]], legend: panels.Legend | None = None
) -> Sheet:
    return Sheet(moments, legend or {})


def write(sheet: Sheet, out: Path) -> None:
    surface, png = pygame.Surface(sheet.size), io.BytesIO()
    sheet.paint(surface)
    pygame.image.save(surface, png, "png")
    out.write_bytes(png.getvalue())


def show(sheet: Sheet, title: str) -> None:
    with window.opened(title, sheet.size) as view:
        while not view.closed:
            view.pressed()
            if view.needs_repaint:
                sheet.paint(view.surface)
                view.show()
            pygame.time.wait(50)
