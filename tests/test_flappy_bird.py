import shutil
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, finish, start
from hypothesis import given, settings
from hypothesis import strategies as st

from game.flappy_bird import Games, GameState, drawing


def bird(games):
    return games.state["game"][0]


def hover(games):
    """Step with the bird put in the middle of the gap, so that it lives."""
    bird(games)["y"], bird(games)["speed"] = bird(games)["gap_top"][0] + 38, -1
    return games.step([0])


def test_gliding_from_the_start_dies_on_frame_19():
    state = GameState()
    steps = [state.frame_step([1, 0]) for _ in range(19)]
    assert steps[0][0].shape == (288, 512, 3)
    assert [step[1:] for step in steps] == [(0.1, False)] * 18 + [(-1, True)]


@pytest.mark.parametrize(("difficulty", "heights"), [("normal", [237, 231]), ("hard", [235, 227])])
def test_a_flap(difficulty, heights):
    games, seen = Games(1, difficulty=difficulty), []
    for action in (1, 0):
        games.step([action])
        seen.append(bird(games)["y"])
    assert seen == heights


def test_the_bird_stops_at_the_top_of_the_screen():
    games = Games(1)
    for _ in range(40):
        assert not games.step([1]).terminal
    assert bird(games)["y"] == 0


def test_points_and_new_pipes_come_on_the_right_frames():
    games, points, pipes = Games(1, 0), [], {}
    for frame in range(1, 140):
        if hover(games).reward == 1:
            points.append(frame)
        pipes[frame] = bird(games)["pipe_x"][: bird(games)["pipes"]].tolist()
    assert points == [61, 97, 135]  # the pipe's centre is at 74 when x = 48
    assert (pipes[70], pipes[71], pipes[86]) == ([8, 152], [4, 148, 298], [88, 238])


@pytest.mark.parametrize(
    ("difficulty", "tops"), [("normal", range(100, 171, 10)), ("hard", range(80, 222))]
)
def test_gaps_are_at_every_allowed_height_and_no_other(difficulty, tops):
    found = Games(2000, 0, difficulty=difficulty).state["game"]["gap_top"][:, :2]
    assert set(found.ravel()) == set(tops)


def test_given_gaps_come_first():
    games = Games(1, gaps="170,100,130")
    for _ in range(71):
        hover(games)
    assert bird(games)["gap_top"].tolist() == [170, 100, 130]
    with pytest.raises(ValueError, match="not 105"):
        Games(1, gaps="105")


@settings(max_examples=200)
@given(x=st.integers(8, 96), y=st.integers(90, 240), top=st.sampled_from([100, 130, 170]))
def test_the_bird_dies_exactly_when_its_pixels_touch_a_pipes(x, y, top):
    games = Games(1, gaps=[top])
    bird(games)["pipe_x"][0], bird(games)["y"], bird(games)["speed"] = x, y, -1
    died = games.step([0]).terminal[0]
    boxes = drawing.boxes(games.state["game"], games.state["rng"], 0)[0]
    is_pipe = (np.arange(len(boxes)) < drawing.PIPE_BOXES)[:, None]
    pipes, rest = (drawing.paint_screen(boxes * part).any(2) for part in (is_pipe, ~is_pipe))
    assert died == (pipes & rest).any()


def test_heights_and_gaps_that_need_different_actions_look_different():
    games = Games(16)
    games.state["game"]["pipe_x"][:, 0] = 120
    games.state["game"]["gap_top"][:, 0] = np.repeat(range(100, 171, 10), 2)
    games.state["game"]["y"] = [150, 157] * 8
    assert len(np.unique(games.frames(), axis=0)) == 16


def test_wobble_changes_the_picture_but_not_the_game():
    wobbly, plain = Games(20, 0, wobble=2, gaps=[100]), Games(20, 0, gaps=[100])
    for _ in range(5):
        np.testing.assert_equal(wobbly.step([0] * 20), plain.step([0] * 20))
    assert len(np.unique(wobbly.frames(), axis=0)) > 5
    assert len(np.unique(plain.frames(), axis=0)) == 1


def test_an_edit_to_the_rules_reaches_the_drawing_despite_numbas_cache():
    shutil.copytree(ROOT / "game", "game", ignore=shutil.ignore_patterns("__pycache__"))
    measure = """
import numpy as np
from game.flappy_bird import drawing, rules
games = np.zeros(1, rules.GAME)
games["pipes"] = 1
boxes = drawing.boxes(games, np.zeros((1, 1), np.uint64), 0)[0]
print(boxes[2, 1] - boxes[1, 3])
"""
    assert finish(start("-c", measure)).stdout == "100\n"
    assert list(Path("game").rglob("drawing.*.nbc"))
    rules = Path("game/flappy_bird/rules.py")
    rules.write_text(rules.read_text().replace("GAP = 100", "GAP = 160"))
    assert finish(start("-B", "-c", measure)).stdout == "160\n"
