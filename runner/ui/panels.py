"""What the windows and the recordings look like: the game on the left, a panel on the right."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np
import pygame

from brain import frames
from runner.evaluation import figure
from runner.ui.viewer import NetworkViewer, Viewer

BACK, WHITE, GREY, GOLD, BLUE = "#171a26", "#f0f2f7", "#949bb0", "#ffc83c", "#5a9be6"
MARGIN, HEADER, LINE, PANEL, TILE = 16, 44, 20, 328, 160
LARGEST_GAME, LEAST_HEIGHT = (720, 512), 456


@functools.cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    return pygame.font.Font(None, size)


def write(
    canvas: pygame.Surface, text: str, size: int = 20, colour: str = GREY, **place: Sequence[float]
) -> None:
    image = _font(size).render(text, True, colour)
    canvas.blit(image, image.get_rect(**place))


class Screen:
    def __init__(self, viewer: Viewer, footer: Sequence[str] = (), panel: bool = True) -> None:
        self._viewer, self._footer = viewer, footer
        shape = np.array(viewer.picture().shape[:2])
        width, height = (shape * min(LARGEST_GAME / shape)).astype(int).tolist()
        tall = max(height, LEAST_HEIGHT if panel else 0)
        self.game = pygame.Rect(MARGIN, HEADER + (tall - height) // 2, width, height)
        self.panel = pygame.Rect(self.game.right + MARGIN, HEADER, PANEL, tall)
        across = (self.panel.right if panel else self.game.right) + MARGIN
        down = self.panel.bottom + MARGIN + LINE * len(footer)
        self.size = across + across % 2, down + down % 2  # video wants even sides

    def draw_background(self, canvas: pygame.Surface, status: str = "") -> None:
        canvas.fill(BACK)
        write(canvas, status, midleft=(self.panel.left, HEADER // 2))
        for number, line in enumerate(self._footer):
            write(canvas, line, topleft=(MARGIN, self.panel.bottom + 12 + LINE * number))

    def draw_game(self, canvas: pygame.Surface, hint: str = "") -> pygame.Rect:
        """Returns the part of the canvas that it drew on."""
        viewer, header = self._viewer, pygame.Rect(MARGIN, 0, self.game.width, HEADER)
        _draw_pixels(canvas, viewer.picture(), self.game, smooth=True)
        canvas.fill(BACK, header)
        write(canvas, f"Score {viewer.score:,g}", 32, WHITE, midleft=header.midleft)
        write(canvas, f"Best {viewer.best:,g}", 24, midright=header.midright)
        if viewer.ending or hint:
            banner = pygame.Rect(
                self.game.left, self.game.top + self.game.height // 6, header.width, 72
            )
            canvas.fill((70, 70, 70), banner, pygame.BLEND_MULT)
            title_y = banner.top + (26 if hint else 36)
            write(canvas, viewer.ending or "Ready?", 40, GOLD, center=(banner.centerx, title_y))
            write(canvas, hint, 22, WHITE, center=(banner.centerx, banner.top + 54))
        return header.union(self.game)

    def draw_brain(
        self, canvas: pygame.Surface, viewer: NetworkViewer, saliency: bool = False
    ) -> None:
        """The last four frames, and a bar for each action's Q-value."""
        title = "Red: what sways this decision" if saliency else "What the brain sees, oldest first"
        write(canvas, title, topleft=self.panel.topleft)
        for number, pixels in enumerate(_brain_pictures(viewer, saliency)[-4:]):
            row, column = divmod(number, 2)
            tile = pygame.Rect(0, 0, TILE, TILE).move(column * (TILE + 8), LINE + row * (TILE + 8))
            place = pygame.Rect(0, 0, *pixels.shape[:2]).fit(tile.move(self.panel.topleft))
            _draw_pixels(canvas, pixels, place, smooth=False)

        q_values = np.array(viewer.actor.q_function.in_game_units(viewer.actor.q_values()[0]))
        top = self.panel.top + 2 * (TILE + 8) + LINE
        write(canvas, "Q-values: the reward that it expects", topleft=(self.panel.left, top))
        height = min(26, (self.panel.bottom - top - LINE) // len(q_values))
        low, high = (
            min(0, *q_values.tolist()),
            max(viewer.actor.q_function.reward_unit, *q_values.tolist()),
        )
        for action, (name, value) in enumerate(
            zip(viewer.games.action_names, q_values, strict=True)
        ):
            row_box = pygame.Rect(self.panel.left, top + LINE + action * height, PANEL, height - 4)
            start, end = sorted(60 + 210 * (x - low) / (high - low) for x in (0, float(value)))
            bar = row_box.left + start, row_box.top, max(end - start, 1), row_box.height
            canvas.fill(GOLD if action == q_values.argmax() else BLUE, bar)
            write(canvas, name, 20, WHITE, midleft=row_box.midleft)
            write(canvas, figure(value), 20, WHITE, midright=row_box.midright)

    def draw_curves(self, canvas: pygame.Surface, metrics: dict[str, np.ndarray]) -> None:
        half = self.panel.height // 2
        charts = (
            ("eval_score", "Score in evaluation, with no exploration", GOLD),
            ("train_score", "Score in training, with random moves", BLUE),
        )
        for number, (column, title, colour) in enumerate(charts):
            box = pygame.Rect(self.panel.left, self.panel.top + number * half, PANEL, half)
            write(canvas, title, 20, colour, topleft=box.topleft)
            box = pygame.Rect(box.left + 40, box.top + 28, PANEL - 44, half - 60)
            pygame.draw.lines(canvas, GREY, False, [box.topleft, box.bottomleft, box.bottomright])
            known = np.isfinite(metrics[column])
            if not known.any():
                continue
            steps, scores = metrics["step"][known], metrics[column][known]
            low, high, last = min(0, scores.min()), max(1, scores.max()), metrics["step"].max()
            xs = box.left + box.width * steps / last
            points = np.column_stack([xs, box.bottom - box.height * (scores - low) / (high - low)])
            pygame.draw.lines(canvas, colour, False, [points[0].tolist(), *points.tolist()], 2)
            pygame.draw.circle(canvas, colour, points[-1].tolist(), 4)
            write(canvas, f"{high:,.0f}", midright=(box.left - 6, box.top))
            write(canvas, f"{low:,.0f}", midright=(box.left - 6, box.bottom))
            write(canvas, f"{last:,.0f} decisions", topright=(box.right, box.bottom + 5))


def _draw_pixels(
    canvas: pygame.Surface, pixels: np.ndarray, place: pygame.Rect, smooth: bool
) -> None:
    if pixels.shape[:2] != place.size:
        how = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        pixels = cv2.resize(pixels, (place.height, place.width), interpolation=how)
    pygame.surfarray.blit_array(canvas.subsurface(place), pixels)


def _brain_pictures(viewer: NetworkViewer, saliency: bool) -> list[np.ndarray]:
    actor, depth = viewer.actor, viewer.actor.settings.stack_depth
    state = frames.unpack(actor.stacks(), actor.settings)[0]
    heat = actor.q_function.saliency(actor.stacks())[0] if saliency else np.zeros(state.shape)
    heat = heat / (heat.max() or 1)
    pictures = []
    for frame, glow in zip(np.split(state, depth, -1), np.split(heat, depth, -1), strict=True):
        if actor.settings.frame_type == "binary":  # several planes become shades of grey
            shades = np.linspace(235, 70, frame.shape[-1])[::-1]
            frame = (frame * shades).max(axis=-1, keepdims=True)
        share = glow.max(axis=-1, keepdims=True)
        picture = (frame * (1 - share) * (0.6 if saliency else 1) + share * (255, 40, 20)).astype(
            np.uint8
        )
        pictures.append(picture if viewer.games.x_first else picture.swapaxes(0, 1))
    return pictures
