"""Whatever a person can see change on the screen changes the frame, at any time in any game."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brain.eyes import EyeSettings, Survey
from brain.eyes.blind_spots import BlindSpots

SHAPE, SIZE = (120, 160), 8
MOVES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])
PLAIN_COLOURS = np.array(list(itertools.product((16, 128, 240), repeat=3)))
GROUND, WALL, HERO, FOE, PRIZE, NEWCOMER = range(6)


def palette(rng):
    """Any two of its colours plainly differ."""
    return (rng.permutation(PLAIN_COLOURS)[:7] + rng.integers(-12, 13, (7, 3))).astype(np.uint8)


def draw(colours, things):
    kinds = np.full(SHAPE, GROUND)
    kinds[:16] = kinds[56:72, 40:96] = WALL
    for kind, (y, x) in things.items():
        kinds[y : y + SIZE, x : x + SIZE] = kind
    return colours[kinds][None]


def eyes_for(colours, rng, **settings):
    things = {PRIZE: (104, 8), FOE: np.array((32, 32)), HERO: np.array((88, 80))}
    survey = Survey(EyeSettings(survey=200, **settings), 4, draw(colours, things))
    while not survey.done:
        action = rng.integers(4, size=1)
        for kind, move in ((HERO, MOVES[action[0]]), (FOE, rng.choice(MOVES))):
            things[kind] = np.clip(things[kind] + 4 * move, 16, (112, 152))
        survey.add(draw(colours, things), action, np.zeros(1, bool))
    return survey.eyes()


def changes(colours, rng):
    """Pairs of screens. The things lie apart, on the ground or on a wall."""
    spots = rng.permutation(list(itertools.product(range(0, 120, 16), range(0, 152, 24))))
    things = dict(zip((HERO, FOE, PRIZE, NEWCOMER), spots, strict=False))
    before = draw(colours, things)
    for kind, spot in things.items():
        others = {other: place for other, place in things.items() if other != kind}
        yield f"{kind} comes or goes", before, draw(colours, others)
        yield f"{kind} moves", before, draw(colours, others | {kind: np.add(spot, (0, SIZE))})
        yield f"{kind} changes colour", before, draw(colours, others | {6: spot})


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from(["auto", "none"]))
def test_every_change_shows_in_any_palette(seed, is_new_level, follow):
    rng = np.random.default_rng(seed)
    eyes = eyes_for(first := palette(rng), rng, follow=follow)
    for _ in range(4):
        for change, before, after in changes(palette(rng) if is_new_level else first, rng):
            assert (eyes(before) != eyes(after)).any(), change


@pytest.mark.parametrize("planes", [1, 2, 3])
def test_few_planes_still_show_what_comes_goes_and_moves(planes):
    rng = np.random.default_rng(planes)
    eyes = eyes_for(first := palette(rng), rng, planes=planes)
    for colours in (first, palette(rng), palette(rng)):
        for change, before, after in changes(colours, rng):
            assert "colour" in change or (eyes(before) != eyes(after)).any(), change


def test_a_level_in_new_colours_looks_like_the_first():
    rng = np.random.default_rng(0)
    eyes = eyes_for(day := palette(rng), rng)
    things, night = {PRIZE: (104, 8), FOE: (32, 120), HERO: (88, 80)}, day.copy()
    night[[GROUND, WALL, FOE]] = (60, 0, 70), (190, 60, 190), (70, 190, 60)
    first, second = (eyes(draw(colours, things)).reshape(80, -1) for colours in (day, night))
    np.testing.assert_array_equal(first[:-1], second[:-1])
    assert (first[-1] != second[-1]).any()  # the key tells that it is night


def test_the_survey_waits_for_a_title_screen_to_pass():
    rng = np.random.default_rng(0)
    colours, title = palette(rng), np.zeros((2, *SHAPE, 3), np.uint8)
    survey, no = Survey(EyeSettings(survey=20), 4, title), np.zeros(2, bool)
    for _ in range(50):
        survey.add(title, np.zeros(2, int), no)
    for x in range(0, 80, 8):
        assert not survey.done
        screens = [draw(colours, {FOE: (y, x)})[0] for y in (24, 96)]
        survey.add(screens, np.zeros(2, int), no)
    assert survey.done
    assert "#000000" not in survey.eyes().choices()[0]


@pytest.mark.parametrize(
    ("frames", "step", "missed"), [([0, 1] * 100, 99, 0), ([0] * 200, 99, 1), ([0] * 200, 0, 0)]
)
def test_changes_that_the_frame_misses_are_counted(frames, step, missed):
    spots = BlindSpots()
    for time, frame in enumerate(frames):
        spots.note(np.full((4, 4, 3), time % 2 * step, np.uint8), np.array([frame]))
    assert spots.share == pytest.approx(missed, abs=0.01)


def test_rows_of_bricks_are_one_wall_in_which_each_brick_shows():
    colours, rows = palette(np.random.default_rng(0)), np.zeros(SHAPE, int)
    rows[16:48] = np.arange(1, 5).repeat(8)[:, None]
    eyes = Survey(EyeSettings(), 2, colours[rows][None]).eyes()
    frames = [eyes(colours[rows][None])]
    assert not np.unpackbits(frames[0]).reshape(-1, 4)[:, :3].any()  # the things' planes are free
    for row, x in itertools.product(range(4), range(0, 160, 16)):
        for kind in (0, 1 + (row + 1) % 4):  # it goes, or takes another row's colour
            changed = rows.copy()
            changed[16 + 8 * row : 24 + 8 * row, x : x + 16] = kind
            assert (eyes(colours[changed][None]) != frames[0]).any()
