"""Real windows under Xvfb, driven by real key presses."""

import os
import shutil
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest
from helpers import (
    ANY_GAME,
    BOTH_GAMES,
    PROGRAMS,
    ROOT,
    SCRIPTS,
    TINY,
    command,
    finish,
    newest_step,
    start,
    wait_for,
    whole_state,
)
from PIL import ImageGrab

from runner.ui.panels import HEADER

pytestmark = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
each_game = pytest.mark.parametrize("game", BOTH_GAMES)


@pytest.fixture(autouse=True)
def _display(monkeypatch, _elsewhere):
    words = [
        "Xvfb",
        "-displayfd",
        "1",
        "-screen",
        "0",
        "1280x720x24",
        "-nolisten",
        "tcp",
        "-noreset",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as server:
        monkeypatch.setenv("DISPLAY", ":" + server.stdout.readline().strip())
        monkeypatch.delenv("SDL_VIDEODRIVER")
        yield
        server.terminate()


def look():
    time.sleep(0.4)
    return ImageGrab.grab(xdisplay=os.environ["DISPLAY"]).tobytes()


def xdotool(*words):
    return subprocess.check_output(["xdotool", *words], text=True)


def press(key):
    xdotool("mousemove", "640", "360", "key", key)


def opened(game, *arguments):
    process = start(SCRIPTS[game], *arguments)
    wait_for(lambda: any(look()) or process.poll() is not None)
    return process


def stillness():
    return wait_for(lambda: (first := look()) == look() == look() and first, 30)


@each_game
def test_watch_pauses_steps_shows_saliency_and_quits(game):
    process = opened(game, "watch", "--pretrained")
    wait_for(lambda: look() != look(), 30)  # it moves, though it lingers on a death
    press("space")
    for key in ("n", "s"):
        before = stillness()
        press(key)
        wait_for(lambda before=before: look() != before, 30)
    press("Escape")
    assert finish(process, 30).returncode == 0


def test_a_game_of_turns_waits_for_each_key_and_ctrl_c_loses_none():
    game = f"--game={ROOT}/examples/games/maze.py:Maze"
    process = start(ROOT / "AnyGameDQN.py", "play", game, "--save=me.h5")
    wait_for(lambda: any(look()))
    for key in ("Right", "Right", "Left"):
        press(key)
    stillness()
    process.send_signal(signal.SIGINT)
    assert finish(process, 30).returncode == 130
    with h5py.File("me.h5") as file:
        assert file["actions"][...].tolist() == [1, 1, 0]


@each_game
def test_a_person_can_play_and_restart(game):
    process = opened(game, "play")
    waiting = stillness()
    press("space" if game == "flappy" else "Left")
    wait_for(lambda: look() != waiting, 30)
    press("r")
    restarted = stillness()
    # Only the best score, in the header, may differ from the picture before the first key.
    first, again = (np.frombuffer(each, np.uint8).reshape(720, -1) for each in (waiting, restarted))
    top = np.flatnonzero(first.any(axis=1))[0] + 2 * HEADER
    assert (first[top:] == again[top:]).all()

    def colours_at_the_bottom():
        return len(set(look()[-len(waiting) // 12 :]))

    assert colours_at_the_bottom() == 1
    window = xdotool("getmouselocation").rpartition(":")[2].strip()
    xdotool("windowmove", window, "0", "0", "windowsize", window, "1280", "720")
    wait_for(lambda: colours_at_the_bottom() > 20, 30)  # the keys' names have moved down there
    press("Escape")
    assert finish(process, 30).stdout.startswith("Best score: 0") == (game == "flappy")


@each_game
def test_the_live_window_changes_no_result_and_closing_it_saves(game):
    process = opened(game, "--dir", "shown", *TINY, "--minutes", 3)
    wait_for(lambda: look() != look(), 30)  # it moves, though it lingers on a death
    press("Escape")
    done = finish(process, 30)
    assert (done.returncode, "To go on" in done.stderr) == (0, True)
    steps = ["--headless", "--steps", newest_step("shown") + 4]
    for flags in (["--dir", "shown"], ["--dir", "unseen", *TINY]):
        assert command(PROGRAMS[game], *flags, *steps) == 0
    np.testing.assert_equal(whole_state("shown"), whole_state("unseen"))


def test_only_x11_loses_its_acceleration(monkeypatch):
    """On macOS no window opens without it."""
    monkeypatch.delenv("SDL_FRAMEBUFFER_ACCELERATION", raising=False)
    code = """
import os, runner.ui.window as window, pygame
pygame.display.init()
window.Window("", (9, 9))
print(os.environ.get("SDL_FRAMEBUFFER_ACCELERATION"))
"""
    for driver, value in (("x11", "0"), ("dummy", "None")):
        monkeypatch.setenv("SDL_VIDEODRIVER", driver)
        assert finish(start("-c", code)).stdout.strip() == value


@pytest.mark.parametrize("words", [["watch"], ["play"], ["look"], ["--minutes", 3]], ids=str)
def test_a_game_that_opens_its_own_window_is_shown_in_ours(words):
    game = "--game", f"{ROOT}/examples/games/skier.py:Skier"
    if words == ["watch"]:
        assert command(ANY_GAME, *game, *TINY, "--headless", "--steps", 4) == 0
    process = start(ROOT / "AnyGameDQN.py", *words, *game)
    wait_for(lambda: len(set(look())) > 20 or process.poll() is not None)
    assert process.poll() is None
    press("Escape")
    done = finish(process, 60)
    assert done.returncode == 0, done.stderr
