"""The rules, on mazes small enough to work out by hand."""

from collections import Counter

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from game.pacman import Games, camera
from game.pacman.maze import PELLET, WALL, parse

LEFT, RIGHT, UP, DOWN = range(4)


def on(text, n=1, **options):
    return Games(n, 0, layout=parse(text.replace("/", "\n")), **options)


def actor(games, number):
    return games.state["actors"][0, number]


def steps(games, *actions):
    return [games.step([action]) for action in actions][-1]


def test_walls_and_the_edge_stop_him():
    games = on("P %/%. ")
    assert steps(games, LEFT, UP, DOWN).reward == games.options.wall_reward
    assert steps(games, RIGHT, RIGHT).score == 0
    outcome = steps(games, DOWN)
    assert (outcome.won, outcome.terminal, outcome.score) == (True, True, 2)


@pytest.mark.parametrize("maze", ["%.PG%", "%.P G%"])
def test_nobody_passes_through_anybody(maze):
    outcome = steps(on(maze), RIGHT)
    assert (outcome.terminal, outcome.won) == (True, False)


def test_a_ghost_on_the_last_pellet_kills():
    outcome = steps(on("%P .G%"), RIGHT, RIGHT)
    assert (outcome.terminal, outcome.won, outcome.score) == (True, False, 2)


def test_a_cleared_maze_wins_before_the_ghosts_move():
    assert steps(on("%P.G%"), RIGHT).won


def test_a_capsule_lasts_40_steps_in_which_ghosts_move_20_times():
    games = on("%.Po%G" + " " * 30 + "%")
    steps(games, RIGHT, *[UP] * 38)
    assert actor(games, 1)["scared"] == 1
    steps(games, UP)
    assert (actor(games, 1)["scared"], actor(games, 1)["x"]) == (0, 5 + 20)
    steps(games, UP, UP)
    assert actor(games, 1)["x"] == 5 + 22


@pytest.mark.parametrize(("left", "dies"), [(1, False), (0, True)])
def test_a_capsule_that_runs_out(left, dies):
    games = on("%.PG  %")
    actor(games, 1)["scared"] = left
    assert steps(games, RIGHT).terminal == dies


def test_an_eaten_ghost_goes_home_and_is_not_scared():
    games = on("%.Po  G%")
    assert steps(games, RIGHT, RIGHT, UP, UP).score == 3 + 6
    assert actor(games, 1)[["x", "scared"]].item() == (6, 0)


@pytest.mark.parametrize(("scared", "score", "dies"), [((9, 9), 12, False), ((9, 0), 6, True)])
def test_two_ghosts_on_one_cell(scared, score, dies):
    games = on("%.P    GG%")
    games.state["actors"]["x"][0, 1:], games.state["actors"]["scared"][0, 1:] = 3, scared
    outcome = steps(games, RIGHT)
    assert (outcome.score, outcome.terminal) == (score, dies)


def test_a_ghost_turns_back_only_in_a_dead_end_and_a_boxed_one_stays():
    games, seen = on("%P.%G  %G%"), []
    for _ in range(5):
        steps(games, UP)
        seen.append((actor(games, 1)["x"], actor(games, 2)["x"]))
    assert seen == [(5, 8), (6, 8), (5, 8), (4, 8), (5, 8)]


@pytest.mark.parametrize(
    ("ghosts", "scared", "left", "up"),
    [("random", 0, 0.25, 0.25), ("chase", 0, 0.85, 0.05), ("chase", 9, 0.05, 0.05 + 0.8 / 3)],
)
def test_how_ghosts_choose(ghosts, scared, left, up):
    games = on("%%%%% %%/%P.  G %/%%%%% %%", 4000, ghosts=ghosts)
    games.state["actors"]["scared"][:, 1] = scared
    games.step([UP] * 4000)
    counts = Counter(games.state["actors"]["heading"][:, 1].tolist())
    assert (counts[LEFT] / 4000, counts[UP] / 4000) == pytest.approx((left, up), abs=0.025)


def test_time_runs_out_after_500_steps_and_10_a_cell():
    games = on("%P .%")
    assert not steps(games, *[UP] * 529).truncated
    outcome = steps(games, UP)
    assert (outcome.truncated, outcome.terminal, outcome.won) == (True, False, False)


@pytest.mark.parametrize("written", ["default", "classic"])
@pytest.mark.parametrize("named", ["default", "classic"])
@pytest.mark.parametrize("edit", [{}, {"win_reward": 7}, {"ghost_reward": 6, "wall_reward": -1}])
def test_edits_to_a_file_that_lists_every_reward_take_effect(written, named, edit):
    listed = dict(Games.Options(rewards=written))
    really_edited = {name: value for name, value in edit.items() if value != listed[name]}
    found = Games.Options.as_edited(listed | {"rewards": named} | edit)
    assert Games.Options(**found) == Games.Options(rewards=named, **really_edited)


def test_a_reward_that_a_file_gives_alone_always_counts():
    values = {"rewards": "classic", "win_reward": 1}
    assert Games.Options(**Games.Options.as_edited(values)).win_reward == 1


def test_classic_rewards_and_a_score_that_ignores_them():
    classic, default = on("%P o.%", rewards="classic"), on("%P o.%")
    assert [steps(classic, RIGHT).reward[0] for _ in range(3)] == [-2, 3, 2 + 10]
    assert steps(on("%.PG%", rewards="classic"), RIGHT).reward == -15
    assert steps(classic, UP).score == steps(default, RIGHT, RIGHT, RIGHT).score == 5


@given(seed=st.integers(0, 2**32), ghosts=st.sampled_from(["random", "chase"]))
def test_nobody_is_ever_in_a_wall_and_food_only_goes_down(seed, ghosts):
    games = Games(4, seed, layout="random", ghosts=ghosts, varied_starts=0.5)
    rng, cells = np.random.default_rng(seed), games.state["cells"]
    for _ in range(60):
        food = cells > WALL
        games.step(rng.integers(4, size=4))
        assert not ((cells > WALL) & ~food).any()
        assert games.state["game"]["food"].tolist() == (cells > WALL).sum((1, 2)).tolist()
        for game, maze, actors in zip(
            games.state["game"], cells, games.state["actors"], strict=True
        ):
            present = actors[: 1 + game["ghosts"]]
            assert (maze[present["x"], present["y"]] != WALL).all()


def test_random_mazes_are_in_one_piece_and_vary():
    state = Games(3000, 0, layout="random").state
    for cells in state["cells"]:
        assert cv2.connectedComponents((cells != WALL).view(np.uint8), connectivity=4)[0] == 2
    assert state["game"]["food"].min() > 0
    assert set(state["game"]["ghosts"]) == {1, 2, 3, 4}
    assert len(set(state["game"][["width", "height"]].tolist())) > 50


def cell_seen(games, x, y):
    return games.frames()[0, 8 * x : 8 * x + 8, 8 * y : 8 * y + 8].tobytes()


def test_everything_has_a_shape_of_its_own():
    seen = [cell_seen(on(f"%P{thing}%/%. %"), 5, 4) for thing in " %.o"]
    games = on("%.PG%")
    seen.append(cell_seen(games, 4, 4))
    for heading, scared in [(0, 0), (1, 0), (2, 0), (3, 0), (4, 0), (0, 7), (0, 6)]:
        actor(games, 1)["heading"], actor(games, 1)["scared"] = heading, scared
        seen.append(cell_seen(games, 5, 4))
    assert len(set(seen)) == 12


@pytest.mark.parametrize(
    ("action", "dx", "dy"), [(LEFT, -1, 0), (RIGHT, 1, 0), (UP, 0, -1), (DOWN, 0, 1)]
)
def test_his_mouth_can_face_the_way_he_went(action, dx, dy):
    plain, facing = (on(".../.P./...", facing=choice) for choice in (False, True))
    for games in (plain, facing):
        games.step([action])
    he = np.s_[0, 34:38, 34:38]
    assert (plain.frames()[he] == camera.LEGEND["Pac-Man"]).all()
    mouth = np.argwhere(facing.frames()[he] == 0).mean(axis=0) - 1.5
    assert np.sign(mouth).tolist() == [dx, dy]


def test_food_out_of_view_is_marked_on_the_rim():
    games = on("%P" + " " * 20 + ".%")
    assert np.argwhere(games.frames()[0, camera.FRAME - 1]).ravel().tolist() == [34, 35, 36, 37]


def test_the_other_views():
    planes = on("%Po.G%", view="planes")
    assert planes.frames()[0, :, 0].argmax(1).tolist() == [0, 3, 2, 1, 4, 0]
    steps(planes, RIGHT)
    assert planes.frames()[0, :, 0].argmax(1).tolist() == [0, 0, 3, 1, 5, 0]
    colour = Games(1, view="colour")
    assert colour.frames().shape[1:] == (*np.array(colour.picture().shape[:2]) // 4, 3)


def test_a_person_keeps_going_until_the_turn_is_possible():
    games, wish, path = on("%P  .%/%%%.%%"), RIGHT, []
    for later_wish in (DOWN, DOWN, DOWN):
        action, _ = games.steer(wish)
        steps(games, action)
        path.append(action)
        wish = later_wish
    assert path == [RIGHT, RIGHT, DOWN]
    assert (games.state["cells"] == PELLET).sum() == 1


@pytest.mark.parametrize(("view", "side"), [("screen", 4), ("colour", 6)])
@pytest.mark.parametrize("layout", ["small", "random"])
def test_the_small_picture_is_the_large_one_shrunk(view, side, layout):
    games, rng = Games(6, 0, view=view, layout=layout), np.random.default_rng(0)
    for step in range(24):
        games.step(rng.integers(4, size=6))
        games.state["actors"]["scared"][:3, 1:] = step  # every look that a ghost has
        if step % 4 == 0:
            for index, frame in enumerate(games.frames()):
                large = games.picture(index)
                size = [length * side // 24 for length in large.shape[1::-1]]
                np.testing.assert_array_equal(
                    frame, cv2.resize(large, size, interpolation=cv2.INTER_AREA)
                )


def test_training_can_mix_in_chasers_ghostless_mazes_and_sparse_food():
    games = Games(200, 0, ghostless_share=0.3, sparse_share=0.5).state["game"]
    assert (games["ghosts"] == 0).mean() == pytest.approx(0.3, abs=0.1)
    assert ((games["food"] <= 12).mean(), games["food"].min()) == (pytest.approx(0.5, abs=0.1), 1)
    kinds = [Games(4, 0, **options) for options in ({"chase_share": 0.5}, {"ghosts": "chase"}, {})]
    for games in kinds * 12:
        games.step([2] * 4)
    mixed, chasing, wandering = (games.state["actors"].tolist() for games in kinds)
    assert mixed == chasing[:2] + wandering[2:] != chasing


def test_a_labyrinth_is_in_one_piece_and_has_no_loop():
    games = Games(50, 0, layout="random", winding_share=1)
    for game, cells in zip(games.state["game"], games.state["cells"], strict=True):
        free = cells != WALL
        joints = (free[1:] & free[:-1]).sum() + (free[:, 1:] & free[:, :-1]).sum()
        pieces = cv2.connectedComponents(free.view(np.uint8), connectivity=4)[0] - 1
        assert (pieces, joints, game["ghosts"]) == (1, free.sum() - 1, 0)
        assert game["food"] > 0
        assert not free[game["width"] - 1 :].any()


def test_turning_back_can_cost():
    games = Games(1, 0, layout={"name": "m", "rows": ["%  P  ."]}, reverse_reward=-1)
    assert [games.step([action]).reward[0] for action in (0, 0, 1, 1)] == [0, 0, -1, 0]
