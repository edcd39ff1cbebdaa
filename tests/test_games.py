"""One contract, for both games."""

import numpy as np
import pytest
from gymnasium import make
from gymnasium.utils.env_checker import check_env
from helpers import finish, start
from hypothesis import given
from hypothesis import strategies as st

from game import flappy_bird, pacman, preprocess

VARIANTS = [
    (flappy_bird, {}),
    (flappy_bird, {"difficulty": "hard", "wobble": 2}),
    (pacman, {}),
    (pacman, {"layout": "random", "ghosts": "chase", "varied_starts": 0.5}),
]
each_game = pytest.mark.parametrize(("module", "options"), VARIANTS)
seeds = st.integers(0, 2**32)


def some_actions(games, rng):
    if len(games.action_names) == 2:  # flap seldom, to live long enough to meet pipes
        return games.state["game"]["y"] + rng.integers(-25, 25, games.n) > 200
    return rng.integers(4, size=games.n)


def advance(games, rng, steps):
    for _ in range(steps):
        outcome = games.step(some_actions(games, rng))
        games.reset(outcome.terminal | outcome.truncated)


@each_game
@given(seed=seeds)
def test_frames_are_the_preprocessed_screens(module, options, seed):
    games, rng = module.Games(3, seed, **options), np.random.default_rng(seed)
    for _ in range(12):
        advance(games, rng, 11)
        for index, frame in enumerate(games.frames()):
            np.testing.assert_array_equal(frame, preprocess(games.screen(index)))


@each_game
@given(seed=seeds)
def test_many_games_at_once_equal_the_same_games_one_by_one(module, options, seed):
    many, rng = module.Games(3, seed, **options), np.random.default_rng(seed)
    singles = [module.Games(1, **options) for _ in range(3)]
    for index, single in enumerate(singles):
        single.restore_state({k: v[index : index + 1] for k, v in many.export_state().items()})
    for _ in range(80):
        actions = some_actions(many, rng)
        outcome = many.step(actions)
        many.reset(outcome.terminal)
        for index, single in enumerate(singles):
            own = single.step(actions[index : index + 1])
            assert [column[0] for column in own] == [column[index] for column in outcome]
            single.reset(own.terminal)
    np.testing.assert_array_equal(many.frames(), [single.frames()[0] for single in singles])


@each_game
def test_a_restored_game_goes_on_alike_and_another_seed_does_not(module, options):
    first, second, other = (module.Games(8, seed, **options) for seed in (1, 2, 3))
    advance(first, np.random.default_rng(0), 30)
    second.restore_state(first.export_state())
    first.picture()  # drawing for people changes nothing
    advance(other, np.random.default_rng(0), 30)
    for games in (first, second, other):
        advance(games, np.random.default_rng(1), 100)
    np.testing.assert_array_equal(first.frames(), second.frames())
    assert (first.frames() != other.frames()).any()


@pytest.mark.parametrize(
    ("module", "repeat_action", "played"),
    [
        (flappy_bird, None, [1, 0, 0]),
        (flappy_bird, True, [1, 1, 1]),
        (pacman, None, [1, 1, 1]),
        (pacman, False, [1, 0, 0]),
    ],
)
def test_what_skipped_frames_play(module, repeat_action, played):
    skipping, plain = module.Games(1, 0, 3, repeat_action), module.Games(1, 0)
    actions = np.array([1])
    assert skipping.step(actions).reward == sum(plain.step([a]).reward for a in played)
    np.testing.assert_equal(skipping.export_state(), plain.export_state())
    assert actions == [1]


@each_game
def test_rewinding_moves_one_game_back_and_keeps_its_new_luck(module, options):
    games = module.Games(2, 0, **options)
    earlier = games.export_state()
    advance(games, np.random.default_rng(0), 100)
    later = games.export_state()
    assert games.can_rewind
    games.rewind(1, earlier)
    for name, rows in games.export_state().items():
        expected = later if name == "rng" else earlier
        np.testing.assert_array_equal(rows, [later[name][0], expected[name][1]])


@each_game
def test_an_ended_game_waits_for_reset(module, options):
    games = module.Games(1, 0, **options)
    while not any(games.step([0])[1:3]):
        pass
    before = games.export_state()
    assert games.step([1]).reward == 0
    np.testing.assert_equal(games.export_state(), before)


@pytest.mark.parametrize("module", [flappy_bird, pacman])
def test_game_state_restarts_itself(module):
    state = module.GameState(seed=0)
    first, action = state.reset(), np.eye(len(module.Games.action_names))[0]
    screen, _, terminal = state.frame_step(action)
    while not terminal:
        screen, _, terminal = state.frame_step(action)
    assert screen.dtype == np.uint8
    np.testing.assert_array_equal(screen, first)


@pytest.mark.parametrize("module", [flappy_bird, pacman])
@pytest.mark.parametrize("action", [1, [1], [0, 0], [1, 1], [0.5, 0.5], [1, 1, 0, 0], "up", None])
def test_an_action_must_be_one_hot(module, action):
    with pytest.raises(ValueError, match="one-hot"):
        module.GameState().frame_step(action)


@pytest.mark.parametrize("module", [flappy_bird, pacman])
@pytest.mark.parametrize("bad", [{"difficulty": "easy"}, {"ghosts": 3}, {"death_reward": np.nan}])
def test_bad_keywords_are_named(module, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        module.GameState(**bad)


@each_game
def test_action_numbers_and_foreign_states_are_checked(module, options):
    games = module.Games(2, **options)
    for actions in ([0], [0, 4], [-1, 0], [0.0, 1.0]):
        with pytest.raises(ValueError, match="action numbers"):
            games.step(actions)
    with pytest.raises(ValueError, match="another game"):
        games.restore_state(module.Games(3, **options).export_state())


@pytest.mark.parametrize("name", ["FlappyBird-v0", "Pacman-v0"])
def test_gymnasium_accepts_the_games(name):
    env = make(f"game.gym:BrainDQN/{name}", render_mode="rgb_array")
    check_env(env.unwrapped)
    env.reset(seed=0)
    assert env.render().shape == {"FlappyBird-v0": (512, 288, 3), "Pacman-v0": (264, 504, 3)}[name]


def test_preprocess_can_see_dark_things_on_a_lit_background():
    screen = np.full((160, 160, 3), 220, np.uint8)
    screen[:20, :40] = 30
    assert preprocess(screen).all()
    assert np.argwhere(preprocess(screen, threshold=128, invert=True)).max(0).tolist() == [9, 19]
    with pytest.raises(ValueError, match="float64"):
        preprocess(screen / 255)


def test_importing_is_silent_and_needs_no_tensorflow():
    code = "import sys, brain, runner, runner.ui.playing, game.gym; "
    code += "assert 'tensorflow' not in sys.modules"
    done = finish(start("-c", code))
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
