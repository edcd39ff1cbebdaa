"""The picture, described once as boxes, and painted at full size or straight at 80x80."""

import numpy as np

from game.compiling import compiled
from game.flappy_bird.rules import BIRD, BIRD_X, GROUND, HEIGHT, WIDTH, pipe_boxes
from game.preprocessing import FRAME

# All so bright that `preprocess` lights a pixel even where a shape has only a hundredth of it.
PIPE_COLOUR, GROUND_COLOUR, BIRD_COLOUR = (150, 235, 150), (235, 215, 160), (255, 225, 110)
PIPE_BOXES = 3 * 4
COLOURS = [PIPE_COLOUR] * PIPE_BOXES + [GROUND_COLOUR] + [BIRD_COLOUR] * len(BIRD)
BOXES = len(COLOURS)


@compiled()
def boxes(games: np.ndarray, rngs: np.ndarray, wobble: int) -> np.ndarray:
    """(games, BOXES, 4), in the order of COLOURS. `wobble` shifts the edges of the bird's."""
    found = np.zeros((len(games), BOXES, 4), np.int64)
    for i, game in enumerate(games):
        for pipe in range(min(game["pipes"], 3)):
            for part, box in enumerate(pipe_boxes(game["pipe_x"][pipe], game["gap_top"][pipe])):
                for edge in range(4):
                    found[i, 4 * pipe + part, edge] = box[edge]
        for edge, place in enumerate((0, GROUND, WIDTH, HEIGHT)):
            found[i, PIPE_BOXES, edge] = place
        noise = np.int64(rngs[i, 0]) + game["frame"]  # drawing must not use up the game's luck
        for part in range(len(BIRD)):
            for edge in range(4):
                noise = (noise ^ noise >> 29) * 0x2545F4914F6CDD1D + 1  # scrambles the bits
                shift = (noise >> 40) % (2 * wobble + 1) - wobble
                origin = game["y"] if edge % 2 else BIRD_X
                found[i, PIPE_BOXES + 1 + part, edge] = origin + BIRD[part, edge] + shift
    return found


def paint_screen(boxes: np.ndarray) -> np.ndarray:
    screen = np.zeros((WIDTH, HEIGHT * 3), np.uint8)
    for (left, top, right, bottom), strip in zip(boxes.clip(0).tolist(), _STRIPS, strict=True):
        screen[left:right, 3 * top : 3 * bottom] = strip[3 * top : 3 * bottom]
    return screen.reshape(WIDTH, HEIGHT, 3)


def paint_frames(boxes: np.ndarray) -> np.ndarray:
    return _paint_frames(boxes, _ACROSS, _DOWN)


def _lit_by_edges(size: int) -> np.ndarray:
    """For a box's near and far edge at each place, the same edge among the 80 small pixels.

    A small pixel samples two neighbours each way, and is lit if either is inside the box.
    """
    sampled = np.floor((np.arange(FRAME) + 0.5) * size / FRAME - 0.5)
    return np.array([np.searchsorted(sampled + one, np.arange(size + 1)) for one in (1, 0)])


_ACROSS, _DOWN = _lit_by_edges(WIDTH), _lit_by_edges(HEIGHT)
_STRIPS = [np.tile(np.array(colour, np.uint8), HEIGHT) for colour in COLOURS]


@compiled(nogil=True)
def _paint_frames(boxes: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    frames = np.zeros((len(boxes), FRAME, FRAME), np.uint8)
    for i in range(len(boxes)):
        for box in boxes[i]:
            left, right = max(box[0], 0), min(box[2], WIDTH)
            top, bottom = max(box[1], 0), min(box[3], HEIGHT)
            if left < right and top < bottom:
                for x in range(across[0, left], across[1, right]):
                    frames[i, x, down[0, top] : down[1, bottom]] = 255
    return frames
