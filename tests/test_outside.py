"""Other people's games, as they write them."""

import gc
import pickle
import random
import sys
from pathlib import Path

import gymnasium
import numpy as np
import psutil
import pygame
import pytest
from helpers import ROOT, finish, start

from brain.eyes import as_rgb
from game import GameError
from game.errors import GameCrashedError
from game.gym import GymGame
from game.outside import finding, games_of, load_games

EXAMPLES = ["skier.py:Skier", "meteors.py:Meteors", "crates.py:Crates"]
# It shows how many steps its episode has had, and pays for action 1.
COUNTER = """
import random, time
import numpy as np, pygame

class Game:
    action_names = ("stay", "jump")
    def __init__(self, seed):
        self.steps = 0
    def frame_step(self, action):
        self.steps += 1
        ended = self.steps >= 5
        if ended:
            self.steps = 0
        screen, reward = np.full((20, 30), self.steps, np.uint8), int(action[1])
        {step}
        return screen, reward, ended
"""
PYGAME = """
import random, sys, time
from time import sleep
import numpy as np, pygame

pygame.init()
print("Welcome")
window = pygame.display.set_mode((30, 20))
sprite = pygame.Surface((4, 4)).convert_alpha()
clock: pygame.time.Clock | None = pygame.time.Clock()
steps = 0

class Game:
    action_names = ("left", "right")
    def __init__(self):
        self.beep = pygame.mixer.Sound(buffer=bytes(64))
    def frame_step(self, action):
        global steps
        steps += 1
        assert not pygame.event.get() and not pygame.key.get_pressed()[pygame.K_LEFT]
        window.fill((steps % 256, random.randrange(256), np.random.randint(256)))
        window.blit(sprite.convert(), (9, 9))
        pygame.display.flip()
        clock.tick(8)
        self.beep.play()
        sys.stdout.write("step")
        if steps % 20 == 0:
            sleep(1000), time.sleep(1000), pygame.time.wait(10**6), pygame.quit()
        return pygame.display.get_surface(), 0, steps % 20 == 0
    def export_state(self):
        return {"steps": steps}
    def restore_state(self, state):
        global steps
        steps = state["steps"]
"""
ENV = """
import gymnasium, numpy as np
from gymnasium.spaces import Box, Dict, Discrete

class Game(gymnasium.Env):
    action_space = Discrete(2, start=5)
    observation_space = {space}
    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        return {observation}, {{}}
    def step(self, action):
        return {observation}, action, False, False, {{}}
    {more}
"""


@pytest.fixture(autouse=True)
def _tidy(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    gc.collect()  # which ends the processes of games that were left open
    pygame.display.quit()
    pygame.mixer.quit()


def loaded(text, name="mine.py"):
    Path(name).write_text(text)
    return load_games(f"{name}:Game")


def counter(step="pass"):
    return COUNTER.replace("{step}", step)


def env(space="Box(0, 255, (20, 30), np.uint8)", observation=None, more=""):
    observation = observation or "self.observation_space.high"
    return ENV.format(space=space, observation=observation, more=more)


def played(games, steps, seed=0):
    rng, seen = np.random.default_rng(seed), []
    for _ in range(steps):
        outcome = games.step(rng.integers(len(games.action_names), size=games.n))
        games.reset(outcome.terminal | outcome.truncated)
        seen.append((np.array(outcome).tolist(), hash(games.frames()[:, ::3, ::3].tobytes())))
    return seen


def episode(games, policy):
    outcome, steps = games.step([policy()]), 1
    while not (outcome.terminal or outcome.truncated):
        outcome, steps = games.step([policy()]), steps + 1
    return outcome, steps


# The contract


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_examples_are_seeded_and_random_play_scores(name, capfd):
    Games = load_games(f"{ROOT}/examples/games/{name}")
    seen = played(Games(8, 1), 200)
    assert seen[:30] == played(Games(8, 1), 30) != played(Games(8, 2), 30)
    outcomes = np.array([outcome for outcome, _ in seen])
    assert outcomes[:, 3].max() > 0  # the scores
    assert set(Games.keys) >= {"left", "right"}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["mine.py:Game", "CartPole-v1"])
def test_games_wait_after_an_ending_and_can_be_dropped(name):
    Path("mine.py").write_text(counter())
    games = load_games(name)(3, 0)
    for _ in range(30):
        outcome = games.step([1, 1, 1])
    assert outcome.terminal.all()
    assert not outcome.reward.any()
    games.keep(np.array([True, False, True]))
    games.reset([False, True])
    after = games.step([1, 1])
    assert (after.terminal.tolist(), after.score.tolist()) == ([True, False], [outcome.score[0], 1])
    frames = games.frames()
    assert (frames.dtype, len(frames), games.x_first) == (np.uint8, 2, False)
    assert np.array_equal(games.picture(1)[..., 0].T, np.atleast_3d(frames[1])[..., 0])
    games.close()


def test_frames_stay_as_they_were_given():
    games = loaded(counter())(2, 0)
    first = games.frames()
    games.step([0, 0])
    assert (first.max(), games.frames().min()) == (0, 1)


def test_an_annotation_may_name_what_was_never_imported():
    assert loaded(counter().replace("seed):", "seed: Unknown):"))(1, 0).step([1]).reward == 1


@pytest.mark.parametrize(("repeat", "reward"), [(None, 3), (False, 1)])
def test_skipped_frames_repeat_the_action(repeat, reward):
    assert loaded(counter())(1, 0, 3, repeat).step([1]).reward == reward


# Right answers


@pytest.mark.parametrize("frames_per_action", [1, 2])
def test_perfect_play_scores_500_on_cartpole(frames_per_action):
    games = load_games("CartPole-v1")(1, 0, frames_per_action)
    cart = games.links[0].env.game
    outcome, _ = episode(games, lambda: int(cart.state @ [0.1, 0.5, 10, 2] > 0))
    assert (outcome.score, outcome.truncated, outcome.terminal) == (500, True, False)
    assert games.frames().shape == (1, 400, 600, 3)


def test_perfect_play_scores_minus_13_on_the_cliff():
    name = "CliffWalking-v1"
    for Games in load_games(name), games_of(lambda seed: GymGame(name, seed), list("urdl")):
        moves = iter([0] + [1] * 11 + [2])
        assert episode(Games(1, 0), moves.__next__)[0].score == -13


@pytest.mark.parametrize(("length", "first_screen"), [(1, 0), (5, 0), (200, 1)])
def test_no_move_is_played_before_the_first_decision(length, first_screen):
    games = loaded(counter().replace(">= 5", f">= {length}"))(1, 0)
    assert games.frames().max() == first_screen
    outcome, steps = episode(games, lambda: 1)
    assert (outcome.score, steps) == (length, length)


@pytest.mark.parametrize(
    "step",
    [
        "self.truncated, ended = ended, False",
        "if ended: self.truncated = True",
        "self.all = getattr(self, 'all', 0) + 1; self.truncated, ended = self.all >= 5, False",
    ],
)
def test_a_time_limit_ends_a_game_however_it_is_reported(step):
    games = loaded(counter(step))(1, 0)
    for _ in range(3):
        outcome, steps = episode(games, lambda: 1)
        assert (steps, outcome.score, outcome.truncated, outcome.terminal) == (5, 5, True, False)
        games.reset()


@pytest.mark.parametrize(
    "step",
    [
        "self.score += 7\n        if ended: self.score = 0",
        "self.score = 7 * (self.steps or 5)",
        "self.score += 7\n        if ended: self.score = 0; self.__init__(0)",
    ],
)
def test_a_games_own_score_counts_up_to_its_last_step(step):
    games = loaded(counter(step).replace("seed):", "seed):\n        self.score = 0"))(1, 0)
    for _ in range(2):
        assert episode(games, lambda: 1)[0].score == 35
        games.reset()


def test_an_episode_can_be_given_up():
    games = loaded(counter())(1, 0)
    games.step([1])
    games.reset()
    assert episode(games, lambda: 1)[0].score == 5


# Games run as they are written


@pytest.mark.parametrize("name", ["CartPole-v1", "FrozenLake-v1"])
def test_screens_are_what_gymnasium_renders(name):
    games, theirs = load_games(name)(1, 0), gymnasium.make(name, render_mode="rgb_array")
    theirs.reset(seed=int(games.state["rng"][0, 0]) % 2**31)
    games.step([1]), theirs.step(1)
    np.testing.assert_array_equal(games.frames()[0], theirs.render())


def test_a_pygame_game_is_silent_never_waits_and_has_its_own_variables(capfd):
    Games = loaded(PYGAME)
    games = Games(3, 0)
    played(games, 30)
    red, green, blue = games.frames()[:, 0, 0].T.tolist()
    assert (red, len(set(green)), len(set(blue))) == ([50] * 3, 3, 3)
    assert (Games.frames_per_second, games.frames().shape) == (8, (3, 20, 30, 3))
    assert capfd.readouterr() == ("", "")


def test_global_random_numbers_are_each_games_own_and_resume():
    Games = loaded(PYGAME)
    expected = played(Games(2, 1), 30)
    games, other = Games(2, 1), Games(2, 2)
    random.seed(1), np.random.seed(1)
    played(other, 5)
    assert random.random() == random.Random(1).random()
    assert np.random.random() == np.random.RandomState(1).random()
    assert played(games, 30) == expected
    other.restore_state(games.export_state())
    assert played(other, 30) == played(games, 30)


@pytest.mark.parametrize("name", ["mine.py:Game", "CartPole-v1"])
def test_our_window_keeps_its_surface_and_its_events(name):
    Path("mine.py").write_text(PYGAME)
    games = load_games(name)(1, 0)
    pygame.display.init()
    ours = pygame.display.set_mode((50, 60))
    ours.fill("red")
    pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_q))
    played(games, 25)
    type(games)(1, 0).close()
    assert (pygame.display.get_surface(), ours.get_size()) == (ours, (50, 60))
    assert ours.get_at((0, 0)) == pygame.Color("red")
    assert len(pygame.event.get(pygame.KEYDOWN)) == 1
    pygame.display.quit()
    played(games, 2)


def scored(body, start="pass"):
    """The sum of `reward` over an episode of 60 steps, each of which ticks at 30 a second."""
    text = counter(f"self.clock.tick(30); {body}").replace(">= 5", ">= 60")
    text = text.replace("(self, seed):", f"(self, seed):\n        {SET_UP}; {start}")
    return episode(loaded("import datetime, os" + text)(1, 0), lambda: 1)[0].score[0]


SET_UP = "pygame.init(); pygame.display.set_mode((9, 9), pygame.SCALED, vsync=1)"
SET_UP += "; self.clock = pygame.Clock()"


@pytest.mark.parametrize(
    "now",
    [
        *(f"time.{name}()" for name in ("time", "monotonic", "perf_counter")),
        "time.monotonic_ns() / 1e9",
        "datetime.datetime.now().timestamp()",
        "pygame.time.get_ticks() / 1000",
    ],
)
def test_every_clock_tells_the_games_own_time(now):
    body = f"reward, self.last = {now} - self.last, {now}"
    assert scored(body, f"self.last = {now}") == pytest.approx(2, abs=0.01)


@pytest.mark.parametrize(
    ("start", "reward", "total"),
    [
        ("pygame.time.set_timer(pygame.USEREVENT, 10)", "len(pygame.event.get())", 200),
        (
            "pygame.time.set_timer(pygame.Event(33000, n=3), 100)",
            "sum(e.n for e in pygame.event.get())",
            60,
        ),
        ("pygame.event.post(pygame.Event(33000))", "pygame.event.peek(33000)", 60),
        ("pygame.Window().get_surface()", "pygame.display.Info().current_w > 0", 60),
        ("pygame.font.Font(None, 9)", "1 - pygame.key.get_just_pressed()[pygame.K_a]", 60),
        ("os.chdir('..')", "1 + pygame.joystick.get_count()", 60),
    ],
)
def test_pygame_is_the_real_one(start, reward, total):
    assert scored(f"reward = {reward}", start) == total


def test_generators_that_the_game_does_not_seed_follow_the_seed():
    luck = "reward = np.random.default_rng().random() + random.Random().random(); random.seed()"
    Games = loaded(counter(luck + "; reward += random.random()"))
    first, again, other = (Games(1, seed).step([0]).reward for seed in (1, 1, 2))
    assert first == again != other


def test_each_environment_has_its_own_modules_and_files_beside_the_game():
    Path("here/game").mkdir(parents=True)
    Path("here/game/world.py").write_text("steps = 0")
    Path("here/pay.txt").write_text("3")
    step = "world.steps += 1; reward = world.steps * int(open('pay.txt').read()); ended = False"
    games = loaded("from game import world" + counter(step), "here/mine.py")(3, 0)
    assert [games.step([0, 0, 0]).reward.tolist() for _ in range(2)] == [[3] * 3, [6] * 3]


def test_exit_ends_an_episode_and_restarts_leak_no_memory():
    text = "import pygame\nlarge = pygame.Surface((2000, 2000)); large.fill('red')"
    games = loaded(text + counter("if ended: pygame.quit(); raise SystemExit"))(1, 0)
    sizes = []
    for _ in range(12):
        outcome, steps = episode(games, lambda: 1)
        assert (steps, outcome.terminal) == (5, True)
        games.reset()
        sizes.append(sum(child.memory_info().rss for child in psutil.Process().children(True)))
    assert sizes[-1] - sizes[0] < 40e6  # each run of the file takes 16 MB


@pytest.mark.parametrize(
    "more",
    [
        "legal_actions = lambda self: [self.steps % 2]",
        "action_masks = lambda self: [1 - self.steps % 2, self.steps % 2]",
    ],
)
def test_a_games_legal_moves_are_given_and_no_illegal_one_is_ever_tried(more):
    games = loaded(counter("assert action[(self.steps - 1) % 5 % 2]") + f"    {more}")(2, 0, 3)
    for move in (0, 1, 0):  # a move that is held ends when it is no longer legal
        assert games.legal().tolist() == [[not move, bool(move)]] * 2
        games.step([move, move])


def test_a_gymnasium_game_gives_its_mask_and_its_true_last_screen():
    games = load_games("Taxi-v4")(1, 0)
    for _ in range(200):
        assert not games.legal().all()
        outcome = games.step(games.legal().argmax(axis=1))
    frame, legal = games.last_states([0])[0]
    assert (outcome.truncated, len(legal)) == (True, 6)
    np.testing.assert_array_equal(frame, games.frames()[0])
    restarting = loaded(counter("self.truncated = ended"))(1, 0, 5)
    assert (restarting.step([0]).truncated, restarting.last_states([0])) == (True, {})


OLD_GYM = """
import gymnasium, numpy as np

class Game:
    action_space = gymnasium.spaces.MultiDiscrete([3, 2])
    observation_space = gymnasium.spaces.Dict(
        bag=gymnasium.spaces.Box(0, 9, (2, 3)),
        view=gymnasium.spaces.Box(0, 255, (20, 30), np.uint8)
    )
    def reset(self):
        return self.observation_space.sample()
    def step(self, action):
        return self.reset(), 10 * action[0] + action[1], True, {"TimeLimit.truncated": action[1]}
"""


def test_the_old_api_with_two_sticks_and_two_pictures():
    games = loaded(OLD_GYM)(6, 0)
    outcome = games.step(range(6))
    assert outcome.reward.tolist() == [0, 1, 10, 11, 20, 21]
    assert (outcome.truncated.tolist(), games.frames().shape) == ([False, True] * 3, (6, 20, 30))


def test_a_wrappers_own_names_and_those_of_the_flag_count():
    more = "get_action_meanings = lambda self: ['IDLE']"
    wrapped = """
class Names(gymnasium.Wrapper):
    get_action_meanings = lambda self: ["Low", "High"]
Inner, Game = Game, lambda: Names(Inner())
"""
    assert loaded(env(more=more) + wrapped).action_names == ("low", "high")
    Path("mine.py").write_text(counter().replace("action_names", "names"))
    assert load_games("mine.py:Game", actions="a, b").action_names == ("a", "b")


@pytest.mark.parametrize("kind", ["int", "float", "np.int8"])
def test_a_boards_negative_cells_differ_from_all_others(kind):
    games = loaded(counter(f"screen = np.array([[0, 1], [-1, 0]], {kind})"))(1, 0)
    assert len(np.unique(as_rgb(games.frames(), 1)[0].reshape(-1, 3), axis=0)) == 3


def test_files_named_like_ours_and_their_neighbours(monkeypatch):
    Path("my games").mkdir()
    monkeypatch.setenv("HOME", str(Path.cwd()))
    monkeypatch.setenv("USERPROFILE", str(Path.cwd()))
    Path("my games/game_sizes.py").write_text("PAY = 3")
    Path("my games/game.py").write_text("from game_sizes import PAY" + counter("reward *= PAY"))
    Path("my games/my main.py").write_text("from game import Game")
    ours = sys.modules["game"]
    for file, title in (("game.py", "game-Game"), ("my main.py", "my-main-Game")):
        Games = load_games(f"~/my games/{file}:Game")
        assert (Games.title, Games.source_file) == (title, Path("my games", file).resolve())
        assert Games(1, 0).step([1]).reward == 3
        assert sys.modules["game"] is ours


def test_a_drive_letter_is_part_of_the_path():
    with pytest.raises(GameError, match=r"Cannot read .*C:\\nowhere\\snake.py"):
        load_games(r"C:\nowhere\snake.py:Snake")


@pytest.mark.parametrize(
    ("space", "shape"),
    [
        ("Box(0, 255, (20, 30, 3), np.uint8)", (20, 30, 3)),
        ("Box(0, 255, (3, 20, 30), np.uint8)", (20, 30, 3)),
        ("Box(0, 255, (20, 30, 4), np.uint8)", (20, 30, 3)),
        ("Box(0, 255, (4, 20, 30), np.uint8)", (20, 30)),
        ("Box(-1, 1, (20, 30, 1))", (20, 30)),
        ("Box(0, 3, (5, 6), int)", (5, 6)),
    ],
)
def test_an_observation_in_a_usual_layout_is_the_screen(space, shape):
    games = loaded(env(space))(1, 0)
    assert games.step([1]).reward == 6
    np.testing.assert_array_equal(games.frames(), np.full((1, *shape), 255, np.uint8), strict=True)


@pytest.mark.parametrize(("render", "shape"), [("", (7, 7, 3)), ("render", (8, 9))])
def test_a_small_code_is_the_screen_only_if_nothing_is_rendered(render, shape):
    more = f"def {render or 'other'}(self): return np.ones((8, 9), bool)"
    text = env(
        "Dict(image=Box(0, 255, (7, 7, 3), np.uint8))", "{'image': np.ones((7, 7, 3))}", more
    )
    assert loaded(text)(1, 0).frames()[0].shape == shape


@pytest.mark.parametrize(
    "screen",
    [
        "window",
        "window.convert(24)",
        "window.copy(); screen.fill(0); pygame.surfarray.pixels3d(screen)[7, 2] = 10, 20, 30",
        "pygame.surfarray.array3d(window)",
        "window.subsurface(0, 0, 25, 20)",
    ],
)
def test_pygame_screens_arrive_rows_first_in_rgb(screen):
    draw = "window = pygame.display.set_mode((30, 20)); window.set_at((7, 2), (10, 20, 30))"
    frame = loaded(counter(f"{draw}; screen = {screen}"))(1, 0).frames()[0]
    assert (len(frame), frame[2, 7].tolist(), frame.sum()) == (20, [10, 20, 30], 60)


@pytest.mark.parametrize(
    ("more", "keys"),
    [
        ("", {"0": 0, "1": 1}),
        ("keys = {'j': 1}", {"j": 1}),
        ("action_names = ['idle', 'Move_Left']", {"left": 1}),
        ("def get_keys_to_action(self): return {(): 0, (32,): 1}", {"space": 1}),
    ],
)
def test_keys(more, keys):
    assert loaded(env(more=more)).keys == keys


def test_a_held_key_goes_on_and_a_game_with_no_idle_action_keeps_its_last():
    idle, restless = loaded(counter())(1), loaded(env())(1)
    assert [idle.steer(1), idle.steer(None), idle.steer(None, ["space"])] == [
        (1, None),
        (0, None),
        (1, None),
    ]
    assert restless.steer(1) == (1, 1)


# Mistakes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class Other: pass", "It has Other"),
        ("class Game: pass", "no frame_step"),
        (counter().replace("seed)", "width, height)"), "needs 'width'"),
        (counter().replace("seed)", "speed)"), "needs 'speed'"),
        (counter().replace("action_names", "names"), "--actions"),
        (env(more="action_space = gymnasium.spaces.MultiBinary(9)"), "512 combinations"),
        (
            counter(
                "reward = 0",
            )
            + "    legal_actions = lambda self: [5]",
            "from 0 to 1",
        ),
        (counter("[0][action.argmax()]"), "cannot play the last, 'jump'"),
        (counter("return screen, reward"), r"must return \(screen, reward, terminal\)"),
        (counter("screen = None"), "no picture, but None"),
        (counter("screen = np.zeros(11)"), "no picture"),
        (counter("screen = screen[self.steps :]"), "changes its size"),
        (counter("if ended: self.steps = 5"), "never restarts"),
        (counter("input()"), "waits for a person"),
        ("import pygame\nwhile True: pygame.display.flip()", "loop of its own"),
        (env("Box(0, 1, (4,))"), "no picture"),
        (env(more="action_names = 'a', 'b', 'c'"), "2 actions, but 3 action names"),
        (env(more="action_space = Box(0, 1)"), "continuous"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_mistake_is_named_in_one_line_on_loading(text, message):
    with pytest.raises(GameError, match=message) as caught:
        loaded(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("CartPol-v1", "Did you mean --game CartPole-v1"),
        ("no such thing!", "There is no game"),
        ("", "There is no game"),
        ("nowhere:Thing-v0", "no module 'nowhere'"),
        *((name, "type --game ALE/Pong-v5") for name in ("PongNoFrameskip-v4", "ale/pong", "Pong")),
        ("Pendulum-v1", "continuous"),
    ],
)
def test_a_wrong_name_is_explained(name, message):
    with pytest.raises(GameError, match=message):
        load_games(name)


def test_without_its_package_atari_says_what_to_install(monkeypatch):
    monkeypatch.setattr(finding, "_imported", lambda _: False)
    with pytest.raises(GameError, match=r"brain-dqn\[atari\]"):
        load_games("ALE/Thing-v5")


def test_a_games_own_error_shows_its_line():
    with pytest.raises(GameCrashedError, match=r'(?s)mine.py", line 15.*1 / 0.*ZeroDivisionError'):
        loaded(counter("1 / 0"))


# Packages


def test_an_installed_package_is_found_by_the_ids_first_word(monkeypatch):
    Path("tiny_maze_gym-1.dist-info").mkdir()
    Path("tiny_maze_gym-1.dist-info/METADATA").write_text(
        "Name: tiny-maze-gym\nRequires-Dist: gymnasium"
    )
    Path("tiny_maze_gym.py").write_text(env() + "\ngymnasium.register('TinyMaze-v0', Game)")
    monkeypatch.syspath_prepend(Path.cwd())
    assert (
        load_games("TinyMaze-v0").title
        == load_games("tiny_maze_gym:TinyMaze-v0").title
        == "TinyMaze-v0"
    )


def test_an_id_that_a_package_registers_by_an_entry_point_is_found(monkeypatch):
    Path("toys-1.dist-info").mkdir()
    Path("toys-1.dist-info/METADATA").write_text("Name: toys")
    Path("toys-1.dist-info/entry_points.txt").write_text("[gymnasium.envs]\nAll = toy_box:add")
    Path("toy_box.py").write_text(
        env() + "\ndef add(): gymnasium.register('Ball-v0', 'toy_box:Game')"
    )
    monkeypatch.syspath_prepend(Path.cwd())
    assert load_games("Ball-v0")(1, 0).step([1]).reward == 6


def test_our_own_games_need_neither_gymnasium_nor_pygame():
    code = (
        "import sys, game.pacman, game.flappy_bird; print({'gymnasium', 'pygame'} & {*sys.modules})"
    )
    assert finish(start("-c", code)).stdout == "set()\n"


@pytest.mark.parametrize("name", ["BrainDQN/FlappyBird-v0", "BrainDQN/Pacman-v0"])
def test_our_environments_can_be_pickled(name):
    ours = gymnasium.make(f"game.gym:{name}")
    ours.reset(seed=0)
    twin = pickle.loads(pickle.dumps(ours))
    np.testing.assert_equal(twin.step(1), ours.step(1))


# As released


def made(seed, step="pass"):
    names = {}
    exec(counter(step), names)
    return names["Game"](seed)


def test_games_of_gives_screens_unless_it_is_asked_to_preprocess():
    names = ["stay", "jump"]
    assert games_of(made, names)(2).frames().shape == (2, 20, 30)
    assert games_of(made, names, x_first=True)(2).frames().shape == (2, 30, 20)
    cropped = games_of(made, names, preprocess=lambda screen: screen[:5], x_first=True)(2)
    assert (cropped.frames().shape, cropped.x_first) == ((2, 5, 30), True)
    assert cropped.picture().shape == (20, 30, 3)
    with pytest.raises(GameError, match="2 actions, but 3"):
        games_of(made, [*names, "duck"])(1)
    with pytest.raises(GameError, match="'x' means action 2"):
        games_of(made, names, keys={"x": 2})


def test_a_script_with_a_window_at_its_top_and_no_guard_can_use_games_of(monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    script = """
from game.outside import games_of
games = games_of(lambda seed: Game(), ["left", "right"])(2, 0)
print("shown" if games.step([0, 1]).terminal.size == len(games.frames()) else "")
"""
    Path("mine.py").write_text(PYGAME + script)
    done = finish(start("mine.py"))
    assert done.stdout.split()[-1] == "shown", done.stderr


def test_an_environment_resumes_with_its_time_limit_and_its_luck():
    Path("resumable.py").write_text(
        env(
            observation="self.np_random.integers(256, size=(20, 30), dtype=np.uint8)",
            more="export_state = lambda self: {}; restore_state = lambda self, state: None",
        )
        + "\ngymnasium.register('Resumable-v0', Game, max_episode_steps=7)"
    )
    sys.path.append(str(Path.cwd()))
    first, second = (load_games("resumable:Resumable-v0")(2, seed) for seed in (1, 2))
    played(first, 3)
    second.restore_state(first.export_state())
    assert played(first, 10) == played(second, 10)
    assert load_games("CartPole-v1")(1).export_state() == {}


def test_gym_game_takes_an_id_or_an_environment():
    ready = gymnasium.make("CartPole-v1", render_mode="rgb_array", max_episode_steps=2)
    by_id, given = GymGame("CartPole-v1", 3, max_episode_steps=2), GymGame(ready, 3)
    for ended in (False, True):
        step = by_id.frame_step([0, 1])
        np.testing.assert_equal(step, given.frame_step([0, 1]))
        assert (step[1:], given.truncated) == ((1, ended), ended)
