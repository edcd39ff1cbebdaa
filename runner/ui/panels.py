"""What the windows and the recordings look like: the game on the left, a panel on the right."""

from collections.abc import Mapping, Sequence

import numpy as np
import pygame
from pygame import Rect

from runner.evaluation import figure
from runner.measure import ENDLESS, Measure
from runner.ui import saliency
from runner.ui.canvas import BACK, BLUE, GOLD, GREY, TEXT, Canvas, flow, text_width
from runner.ui.pictures import frame_picture, outlined
from runner.ui.viewer import NetworkViewer, Viewer

CHOSEN, OTHER = ("#94690a", "#4d3a10"), ("#2c4f7c", "#242a3d")  # a bar, and the track behind it
MARGIN, HEADER, LINE, BODY, PANEL, TILE, GAP = 16, 52, 28, 448, 348, 80, 6
WIDEST_GAME, WIDEST_ALONE, LEAST_WIDTH = 560, 880, 300
Legend = Mapping[str, np.ndarray]


class Screen:
    """`keys` says what each key does. With `legend`, the game's is drawn under it."""

    def __init__(
        self, viewer: Viewer, keys: Mapping[str, str], panel: bool = True, legend: bool = False
    ) -> None:
        self._viewer, self._keys = viewer, keys
        self._legend = viewer.games.legend() if legend else {}
        below = legend_height(self._legend, WIDEST_GAME)
        room = Rect(0, 0, WIDEST_GAME if panel else WIDEST_ALONE, BODY - below)
        self.game = Rect(0, 0, *viewer.picture().shape[:2]).fit(room)
        column = WIDEST_GAME if below else max(self.game.width, LEAST_WIDTH)
        self._column = Rect(MARGIN, HEADER, column, BODY)
        self.game.center = self._column.centerx, HEADER + room.centery
        self.panel = Rect(self._column.right + 24, HEADER, PANEL, BODY)

        across = (self.panel if panel else self._column).right + MARGIN
        widths = (text_width(key + meaning) + 8 for key, meaning in keys.items())
        self._key_places = flow(widths, across - 2 * MARGIN, LINE)
        down = self.panel.bottom + (self._key_places[-1][1] + 40 if keys else MARGIN)
        self.size = across + across % 2, down + down % 2  # video wants even sides

    def draw_background(self, canvas: Canvas, status: str = "") -> None:
        canvas.surface.fill(BACK)
        canvas.write(status, 26, room=PANEL, midleft=(self.panel.left, HEADER // 2))
        for (key, meaning), (x, y) in zip(self._keys.items(), self._key_places, strict=True):
            x, y = MARGIN + x, self.panel.bottom + 21 + y
            canvas.write(key, colour=GOLD, midleft=(x, y))
            canvas.write(meaning, midleft=(x + text_width(key) + 8, y))
        draw_legend(canvas, self._legend, Rect(MARGIN, self.game.bottom, WIDEST_GAME, 0))

    def draw_game(self, canvas: Canvas, hint: str = "", heat: np.ndarray | None = None) -> None:
        viewer, header = self._viewer, Rect(MARGIN, 0, self._column.width, HEADER)
        picture = viewer.picture()
        if isinstance(viewer, NetworkViewer):
            if heat is not None and not viewer.ending:
                on_game = saliency.heat_of_picture(heat, viewer.games, viewer.sight.eyes)
                picture = saliency.lit(picture, on_game)
            picture = outlined(picture, viewer.games.seen_area(0, viewer.shown_progress))
        canvas.picture(picture, self.game)
        canvas.fill(BACK, header)
        room = header.width // 5
        canvas.write(f"Score {viewer.score:,g}", 38, room=3 * room - 8, midleft=header.midleft)
        canvas.write(f"Best {viewer.best:,g}", 28, room=2 * room, midright=header.midright)
        if viewer.ending or hint:
            banner = Rect(self.game.left, 0, self.game.width, 80 if hint else 56)
            banner.centery = self.game.top + self.game.height // 4
            banner.clamp_ip(self.game)
            canvas.fill("#383838", banner, pygame.BLEND_MULT)
            x, y, room = *banner.midtop, banner.width - 8
            canvas.write(viewer.ending or "Ready?", 46, GOLD, room, center=(x, y + 29))
            canvas.write(hint, 26, room=room, center=(x, y + 61))

    def draw_brain(
        self, canvas: Canvas, viewer: NetworkViewer, heat: np.ndarray | None = None
    ) -> None:
        """The newest frame, beside up to three before it, and a bar for each action's Q-value."""
        actor, x_first = viewer.actor, viewer.games.x_first
        *older, newest = (frame_picture(f, actor.settings, x_first) for f in actor.stacks()[0, -4:])
        title = "What it sees: before, and now" if older else "What it sees"
        if heat is not None:
            title = "Pink: what sways its Q-values"
            newest = saliency.lit(newest, heat if x_first else heat.T)
        canvas.write(title, topleft=self.panel.topleft)
        left, top, side = self.panel.left, self.panel.top + LINE, 3 * TILE + 2 * GAP
        for row, pixels in enumerate(older):
            canvas.picture(pixels, Rect(left, top + row * (TILE + GAP), TILE, TILE), framed=True)
        width = side if older else PANEL
        canvas.picture(newest, Rect(self.panel.right - width, top, width, side), framed=True)
        top += side + 14
        _draw_q_values(canvas, viewer, Rect(left, top, PANEL, self.panel.bottom - top))

    def draw_curves(
        self, canvas: Canvas, metrics: Mapping[str, np.ndarray], measure: Measure
    ) -> None:
        upper = Rect(self.panel.topleft, (PANEL, BODY * 4 // 7))
        lower = Rect(upper.bottomleft, (PANEL, BODY - upper.height))
        _draw_chart(canvas, Rect(upper.topleft, (PANEL, upper.height - 14)), metrics, measure, GOLD)
        exploring = Measure(name="score in training, with random moves", column="train_score")
        _draw_chart(canvas, lower, metrics, exploring, BLUE)


def _legend_places(legend: Legend, room: int) -> list[tuple[int, int]]:
    return flow((LINE + 4 + text_width(name) for name in legend), room, LINE + 4)


def legend_height(legend: Legend, room: int) -> int:
    return _legend_places(legend, room)[-1][1] + LINE + 12 if legend else 0


def draw_legend(canvas: Canvas, legend: Legend, box: Rect) -> None:
    for (name, shape), (x, y) in zip(legend.items(), _legend_places(legend, box.w), strict=True):
        icon = Rect(box.left + x, box.top + y + 14, 24, 24)
        canvas.picture(np.dstack([np.pad(shape, 1)] * 3), icon)
        canvas.write(name, midleft=(icon.right + 6, icon.centery))


def _draw_q_values(canvas: Canvas, viewer: NetworkViewer, box: Rect) -> None:
    canvas.write("Q-values: the reward that it expects", topleft=box.topleft)
    q_function = viewer.actor.q_function
    values: Sequence[float] = np.array(
        q_function.in_game_units(viewer.actor.q_values()[0])
    ).tolist()
    columns = 1 if len(values) <= 4 else 2 if len(values) <= 10 else 3
    rows = -(-len(values) // columns)
    width, height = (box.width + 4) // columns, min(48, (box.height - LINE + 4) // rows)
    low, high = min(0, *values), max(q_function.reward_unit, *values)
    size = min(30 if columns == 1 else 22, height - 2)
    for action, (name, value) in enumerate(zip(viewer.games.action_names, values, strict=True)):
        column, row = divmod(action, rows)
        cell = Rect(box.left + column * width, box.top + LINE + row * height, width - 4, height - 3)
        start, end = sorted(cell.width * (x - low) / (high - low) for x in (0, value))
        colour, track = CHOSEN if action == viewer.actor.best_actions()[0] else OTHER
        canvas.fill(track, cell)
        bar = Rect(cell.left + start, cell.top, max(end - start, 2), cell.height)
        canvas.fill(colour, bar)
        inner, number = cell.inflate(-10, 0), figure(value)
        canvas.write(name, size, room=inner.w - text_width(number, size) - 4, midleft=inner.midleft)
        canvas.write(number, size, midright=inner.midright)


def _draw_chart(
    canvas: Canvas, box: Rect, metrics: Mapping[str, np.ndarray], measure: Measure, colour: str
) -> None:
    canvas.write(measure.title, TEXT, colour, box.width, topleft=box.topleft)
    box = Rect(box.left + 52, box.top + 36, box.width - 58, box.height - 64)
    canvas.line(GREY, [box.topleft, box.bottomleft, box.bottomright])
    known = ~np.isnan(metrics[measure.column])
    if not known.any():
        canvas.write("None yet", colour=GREY, center=box.center)
        return
    steps, scores = metrics["step"][known], metrics[measure.column][known]
    shown = np.append(scores[np.isfinite(scores)], [0, 1, measure.random or 0])
    low, high, last = shown.min(), shown.max(), max(metrics["step"].max(), 1)

    def height_of(values: np.ndarray | float) -> np.ndarray:
        scale = np.arcsinh if measure.log else np.asarray  # like a logarithm, but it has a zero
        share = (scale(np.clip(values, low, high)) - scale(low)) / (scale(high) - scale(low))
        return box.bottom - box.height * share

    if measure.random is not None:
        y = float(height_of(measure.random))
        for x in range(box.left, box.right - 6, 12):
            canvas.line(GREY, [(x, y), (x + 6, y)])
        canvas.write("random play", 22, GREY, bottomright=(box.right, y - 3))
    points = np.column_stack([box.left + box.width * steps / last, height_of(scores)])
    canvas.line(colour, [points[0], *points], 3)
    canvas.dot(colour, points[-1], 5)
    if np.isinf(scores[-1]) or measure.cut_off(metrics)[known][-1]:
        canvas.write(
            ENDLESS if np.isinf(scores[-1]) else "cut off",
            colour=colour,
            topright=(box.right - 12, box.top + 10),
        )
    for value, y in ((high, box.top), (low, box.bottom)):
        label = f"{value:.0%}" if measure.is_share else f"{value:,.0f}"
        canvas.write(label, room=46, midright=(box.left - 6, y))
    canvas.write(f"{last:,.0f} decisions", topright=(box.right, box.bottom + 8))
