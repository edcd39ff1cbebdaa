"""What the windows and the recordings look like: the game on the left, a panel on the right."""

import functools
from collections.abc import Sequence

import cv2
import numpy as np
import pygame

from brain import Settings, frames
from runner.evaluation import figure
from runner.ui.viewer import NetworkViewer, Viewer

BACK, WHITE, GREY, GOLD, BLUE = "#171a26", "#f0f2f7", "#949bb0", "#ffc83c", "#5a9be6"
CHOSEN, OTHER = "#a87a10", "#2c4f7c"
# One for each mix of up to four planes. The first two are a plain binary frame's.
INKS = """000000 ebebeb e6553c 46aaf0 50c864 f0c83c b478e6 f08cbe 5a6478 3cd2c8 f0963c a0dc50 8c5a3c
    3c5ad2 c83c8c 969696"""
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
        draw_pixels(canvas, viewer.picture(), self.game, smooth=True)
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
            draw_pixels(canvas, pixels, tile.move(self.panel.topleft), smooth=False)

        q_values = np.array(viewer.actor.q_function.in_game_units(viewer.actor.q_values()[0]))
        top = self.panel.top + 2 * (TILE + 8) + LINE
        write(canvas, "Q-values: the reward that it expects", topleft=(self.panel.left, top))
        columns = 1 if len(q_values) <= 4 else 2 if len(q_values) <= 8 else 3
        rows = -(-len(q_values) // columns)
        width, height = PANEL // columns, min(26, (self.panel.bottom - top - LINE) // rows)
        low, high = (
            min(0, *q_values.tolist()),
            max(viewer.actor.q_function.reward_unit, *q_values.tolist()),
        )
        for action, (name, value) in enumerate(
            zip(viewer.games.action_names, q_values, strict=True)
        ):
            column, row = divmod(action, rows)
            box = pygame.Rect(column * width, LINE + row * height, width - 6, height - 2)
            box.move_ip(self.panel.left, top)
            start, end = sorted(box.width * (x - low) / (high - low) for x in (0, float(value)))
            bar = box.left + start, box.top, max(end - start, 1), box.height
            canvas.fill(CHOSEN if action == q_values.argmax() else OTHER, bar)
            size = min(20, height + 2)
            write(canvas, name[:12], size, WHITE, midleft=box.move(2, 0).midleft)
            write(canvas, figure(value), size, WHITE, midright=box.midright)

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


def draw_pixels(
    canvas: pygame.Surface, pixels: np.ndarray, place: pygame.Rect, smooth: bool
) -> None:
    """As large as fits in `place`."""
    place = pygame.Rect(0, 0, *pixels.shape[:2]).fit(place)
    if pixels.shape[:2] != place.size:
        how = cv2.INTER_LINEAR if smooth and 2 * len(pixels) > place.width else cv2.INTER_NEAREST
        if not smooth and len(pixels) > place.width:
            how = cv2.INTER_AREA
        pixels = cv2.resize(pixels, (place.height, place.width), interpolation=how)
    pygame.surfarray.blit_array(canvas.subsurface(place), pixels)


def frame_picture(packed: np.ndarray, settings: Settings, x_first: bool) -> np.ndarray:
    """One packed frame as RGB, x first."""
    frame = frames.unpack(packed[None, None], settings.model_copy(update={"stack_depth": 1}))[0]
    if settings.frame_type == "binary":
        inks = np.frombuffer(bytes.fromhex("".join(INKS.split())), np.uint8).reshape(-1, 3)
        mixes = frame[..., :16] @ 2 ** np.arange(min(frame.shape[-1], 16))
        frame = inks[np.where(mixes, (mixes - 1) % 15 + 1, 0)]
    elif frame.shape[-1] != 3:
        frame = frame[..., :1].repeat(3, axis=-1)
    return frame if x_first else frame.swapaxes(0, 1)


def _brain_pictures(viewer: NetworkViewer, saliency: bool) -> list[np.ndarray]:
    actor, x_first = viewer.actor, viewer.games.x_first
    stacks = actor.stacks()
    pictures = [frame_picture(frame, actor.settings, x_first) for frame in stacks[0]]
    if not saliency:
        return pictures
    heat = actor.q_function.saliency(stacks)[0]
    heat = (heat if x_first else heat.swapaxes(0, 1)) / (heat.max() or 1)
    shares = (glow.max(axis=-1, keepdims=True) for glow in np.split(heat, len(pictures), -1))
    return [
        (0.6 * picture * (1 - share) + share * (255, 40, 20)).astype(np.uint8)
        for picture, share in zip(pictures, shares, strict=True)
    ]
