"""Whole screens, in a loop of one's own and through AnyGameDQN.py."""

import shutil
from pathlib import Path

import numpy as np
import pygame
import pytest
from helpers import (
    ANY_GAME,
    FLAPPY,
    PACMAN,
    ROOT,
    TINY,
    TINY_BRAIN,
    command,
    finish,
    newest_step,
    report,
    start,
    whole_state,
)
from matplotlib.image import imread

from brain import BrainDQN, UserError
from brain.backend.tensorflow import keras
from brain.checkpoint.run_folder import RunFolder

STEER = '''
import random
import pygame

pygame.init()


class Steer:
    """Bring the blue block under the red one in five steps. Random play does one time in five."""

    action_names = ("stay", "left", "right")

    def __init__(self, seed):
        self.window, self.clock = pygame.display.set_mode((150, 100)), pygame.time.Clock()
        self.place, self.goal, self.steps = 2, random.randrange(5), 0

    def frame_step(self, action):
        pygame.event.get()
        self.place = min(max(self.place + (0, -1, 1)[list(action).index(1)], 0), 4)
        self.steps += 1
        over = self.steps % 5 == 0
        reward = float(over and self.place == self.goal)
        if over:
            print("Game over")
            self.place, self.goal = 2, random.randrange(5)
        self.window.fill((200, 220, 255))
        self.window.fill("red", (30 * self.goal, 0, 30, 20))
        self.window.fill("blue", (30 * self.place, 80, 30, 20))
        self.clock.tick(1)
        return self.window, reward, over
'''
GAME = "--game", "game.py:Steer"
QUICK = *TINY, "--set=survey=60"


def write_game(old="", new=""):
    assert old in STEER
    Path("game.py").write_text(STEER.replace(old, new))


def screen_at(step):
    screen = np.full((50, 70, 3), 200, np.uint8)
    screen[step % 40 : step % 40 + 6, 10:16] = 255, 0, 0
    return screen


def play_screens(brain, steps, form=screen_at):
    if not brain.timeStep:
        brain.setInitState(form(0))
    for _ in range(steps):
        step = brain.timeStep + 1
        brain.setPerception(form(step), brain.getAction().argmax(), step % 3, step % 11 == 0)


def seeing(folder, **keywords):
    return BrainDQN(2, directory=folder, seed=0, config=TINY_BRAIN | {"survey": 30}, **keywords)


def test_a_run_with_eyes_resumes_exactly_even_during_its_survey(caplog):
    caplog.set_level("INFO", "brain")
    with seeing("straight") as brain:
        play_screens(brain, 120)
    assert (brain.agent.updates > 0, caplog.text.count("Background: ")) == (True, 1)
    for steps in (10, 20, 50, 40):
        with seeing("stopped") as brain:
            play_screens(brain, steps)
    np.testing.assert_equal(whole_state("stopped"), whole_state("straight"))


def test_a_friend_sees_through_the_same_eyes():
    with seeing("run") as brain:
        play_screens(brain, 90)
    shutil.copy(RunFolder("run").checkpoints()[0] / "network.npz", "friend.npz")
    friend = BrainDQN(2, directory="friend.npz", learn=False)
    friend.setInitState(screen_at(7))
    frames = brain.sight.pack(screen_at(7), None)
    np.testing.assert_equal(friend.actor.stacks()[:, -1], frames)
    assert brain.agent.online.goes_fast(friend.actor.stacks())
    with pytest.raises(UserError, match="keep its size"):
        friend.setInitState(screen_at(7)[:40])


@pytest.mark.parametrize(
    "form",
    [
        lambda step: screen_at(step)[..., 1],
        lambda step: np.dstack([screen_at(step), np.full((50, 70), 255, np.uint8)]),
        lambda step: pygame.surfarray.make_surface(screen_at(step)),
    ],
    ids=["grey", "RGBA", "Surface"],
)
def test_any_kind_of_screen_will_do(form):
    brain = seeing("run")
    play_screens(brain, 35, form)
    assert (brain.settings.eyes, brain.doubts.frames_vary) == ("on", True)


def test_a_network_of_ones_own_gets_one_plane():
    def network(actions):
        steps = [keras.layers.Flatten(), keras.layers.Dense(actions)]
        return keras.Sequential([keras.Input((80, 80, 4)), *steps])

    brain = seeing("run", network=network)
    play_screens(brain, 90)
    assert (brain.settings.planes, brain.agent.updates > 0) == (1, True)


def test_a_students_game_is_learned_and_every_command_works(capsys):
    write_game()
    assert command(ANY_GAME, *GAME, "--seed=1", "--steps=9000") == 0
    assert capsys.readouterr().out == ""
    first, second = (report(capsys, ANY_GAME, *GAME, "--games=50") for _ in range(2))
    assert first == second
    assert first["mean"] > 0.9
    for words in ("plot", "watch --record=a.gif --seconds=0.2", "export --out=a.keras", "settings"):
        assert command(ANY_GAME, *words.split(), *GAME) == 0
    assert command(ANY_GAME, *GAME, "--dir=next", "--init-from=a.keras", "--steps=1") == 0
    ours, theirs = (RunFolder(run).network() for run in ("next", "saved_networks/game-Steer"))
    np.testing.assert_equal(ours.eyes, theirs.eyes)


def test_compare_takes_the_game_along():
    write_game()
    words = "compare", *GAME, "--seeds=1", "--steps=32", "--set=eval_games=1"
    done = finish(start(ROOT / "AnyGameDQN.py", *words))
    assert (done.returncode, "mean score" in done.stdout) == (0, True), done.stderr


@pytest.mark.parametrize(
    ("program", "flags", "said"),
    [(ANY_GAME, GAME, "Background: "), (FLAPPY, (), "as they are"), (PACMAN, (), "as they are")],
)
def test_look_needs_no_run(program, flags, said, capsys):
    write_game()
    assert command(program, "look", *flags, "--out=a.png") == 0
    out = capsys.readouterr().out
    assert (said in out, "\nRandom play " in out, "Doubt" in out) == (True, True, False)
    assert len(np.unique(imread("a.png")[320:540, 20:250].reshape(-1, 3), axis=0)) > 1
    assert not Path("saved_networks").exists()


def test_look_shows_a_runs_own_episode_and_both_say_when_the_frames_miss_changes(
    capsys, monkeypatch
):
    write_game("self.goal, 0, 30", "self.goal, 10 * (self.steps % 5), 30")
    monkeypatch.setattr("brain.eyes.eyes.Eyes._frame", lambda *_: np.zeros((80, 80), np.uint8))
    monkeypatch.setattr("brain.eyes.blind_spots.ENOUGH", 1)
    for words in ([*QUICK, "--steps=240"], ["look", "--out=a.png"]):
        assert command(ANY_GAME, *words, *GAME, "--dir=run") == 0
        said = "".join(capsys.readouterr())
        assert "Different screens are giving the same frame" in said
    assert "The network scores" in said
    assert imread("a.png").shape[1] > 4 * 256 + 16  # it has more moments than random play's


@pytest.mark.parametrize(
    ("old", "new", "doubt"),
    [
        ("self.window, reward", "self.window, 0", "never given a reward"),
        ("        self.clock.tick(1)", "        self.window.fill('red')", "constant picture"),
    ],
)
def test_a_game_that_teaches_nothing_is_named_as_such(old, new, doubt, capsys):
    write_game(old, new)
    for words in (["look", "--out=a.png"], [*QUICK, "--steps=240"]):
        command(ANY_GAME, *words, *GAME)
        said = "".join(capsys.readouterr())
        assert (doubt in said, "finished" in said) == (True, False)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("train", "--game"),
        ("eval --dir=run", "--game"),
        ("--game=CartPoel-v1", "CartPoel"),
        ("--game=Pendulum-v1", "discrete"),
        ("--game=game.py:Steer", "picture"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_no_folder(words, cause, capsys):
    write_game("return self.window,", "return None,")
    assert command(ANY_GAME, *words.split()) == 2
    said = capsys.readouterr().err
    assert (cause in said, said.count("\n")) == (True, 1), said
    assert not Path("saved_networks").exists()


@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("open('gone')", "FileNotFoundError"),
        ("os._exit(7)", "died"),
    ],
)
def test_a_crash_shows_the_games_own_line_and_the_run_is_saved_and_goes_on(fault, said, capsys):
    step = "        self.steps += 1"
    write_game(step, f"{step}; import os\n        if self.steps > 320: {fault}")
    flags = *GAME, *QUICK, "--dir=run", "--set=warmup=9999", "--set=eval_every=9999"
    assert command(ANY_GAME, *flags) == 2
    err = capsys.readouterr().err
    assert (said in err, fault in err or said == "died", "guest" in err) == (True, True, False)
    assert (saved := newest_step("run")) > 1200
    assert command(ANY_GAME, *flags, f"--steps={saved + 8}") == 0


def test_atari_trains_and_resumes_exactly(capsys):
    pytest.importorskip("ale_py")
    flags = "--game=ALE/Breakout-v5", *QUICK, "--set=sticky=0.5"
    for folder, steps in (("stopped", 120), ("stopped", 400), ("straight", 400)):
        assert command(ANY_GAME, *flags, "--dir", folder, "--steps", steps) == 0
    np.testing.assert_equal(whole_state("stopped"), whole_state("straight"))
    assert report(capsys, ANY_GAME, flags[0], "--dir=stopped", "--max-steps=9")["capped"] == 20


def test_atari_leaves_quietly():
    pytest.importorskip("ale_py")
    words = "--game=ALE/Pong-v5", *QUICK, "--set=games=1", "--steps=4"
    done = finish(start(ROOT / "AnyGameDQN.py", *words))
    assert done.stderr.splitlines()[-1].startswith("The run is finished")
