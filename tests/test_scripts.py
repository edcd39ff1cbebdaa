"""Plain scripts, and the processes that games run in."""

import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import ANY_GAME, ROOT, TINY, command, finish, newest_step, report, start, wait_for

from brain.checkpoint.run_folder import RunFolder
from game import GameError
from game.outside import load_games

# A block goes right while the key is down, and scores for each step. It falls off at the tenth.
RUNNER = """
import pygame, sys
pygame.init()
window, clock = pygame.display.set_mode((60, 40)), pygame.time.Clock()

def wait_for(key):
    window.fill("blue")
    pygame.display.flip()
    while True:
        {waiting}

def main():
    points, fallen, frames = 0, False, 0
    while not fallen:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                sys.exit()
        points += pygame.key.get_pressed()[pygame.K_RIGHT]
        fallen, frames = points == 10, frames + 1
        window.fill((frames % 250, 0, 0))
        window.fill("white", (5 * points, 10, 5, 5))
        if not fallen:
            pygame.display.update()
        clock.tick({fps})

{program}
"""
WAITS = {
    "blocking": "if getattr(pygame.event.wait(), 'key', 0) == key: return",
    "polling": "if any(getattr(e, 'key', 0) == key for e in pygame.event.get()): return",
    "moving": "window.scroll(1); window.set_at((0, 0), pygame.time.get_ticks())\n"
    "        if pygame.display.flip() or pygame.key.get_pressed()[key]: return",
    "drawing": "if pygame.display.flip() or pygame.key.get_pressed()[key]: return",
}


def script(program="main()", waiting="blocking", fps=15, **flags):
    Path("run.py").write_text(RUNNER.format(program=program, waiting=WAITS[waiting], fps=fps))
    return load_games("run.py", **{"keys": "Right", "score": "points"} | flags)


def episodes(games, count=2, action=1):
    """The score, the sum of the rewards and the length of each."""
    found, rewards = [], []
    while len(found) < count:
        outcome = games.step([action])
        rewards.append(outcome.reward[0])
        assert len(rewards) < 500
        if outcome.terminal[0]:
            found, rewards = [*found, (outcome.score[0], sum(rewards), len(rewards))], []
            games.reset()
    return found


def test_a_local_is_the_score_to_its_last_point_and_the_script_starts_afresh():
    Games = script()
    assert (Games.action_names, Games.title) == (("none", "Right"), "run")
    assert episodes(Games(1, 0)) == [(10, 10, 10)] * 2


@pytest.mark.parametrize("waiting", WAITS)
def test_title_screens_are_passed_and_over_ends_an_episode(waiting):
    program = "wait_for(pygame.K_s); wait_for(pygame.K_RETURN)\nwhile True: main()"
    assert episodes(script(program, waiting, over="fallen")(1, 0)) == [(10, 10, 10)] * 2


@pytest.mark.parametrize("waiting", ["blocking", "moving"])
def test_a_script_that_waits_after_game_over_plays_on_and_loses_no_score(waiting):
    found = episodes(script("while True: main(); wait_for(pygame.K_r)", waiting)(1, 0))
    assert [each[:2] for each in found] == [(10, 10)] * 2


@pytest.mark.parametrize(("fps", "frames"), [(10, 1), (30, 2), (60, 4)])
def test_a_decision_covers_several_frames_of_a_quick_script(fps, frames):
    assert script(fps=fps).suggested_settings == {"frames_per_action": frames}


EVENTS = """
import pygame
class State: score = 0; alive = True
state, window = State(), pygame.display.set_mode((20, 20))
while True:
    for event in pygame.event.get():
        state.score += {{pygame.KEYDOWN: 1, {up}: 100}}.get(event.type, 0)
    state.score += 10_000 * pygame.key.get_just_pressed()[pygame.K_a]
    state.alive = state.score < 20_000
    pygame.display.flip()
"""


def test_a_key_is_held_for_as_long_as_it_is_chosen():
    Path("keys.py").write_text(EVENTS.format(up="pygame.KEYUP"))
    games = load_games("keys.py", "space,a+b", "state.score", "not state.alive")(1, 0)
    outcomes = [games.step([action]) for action in (1, 1, 0, 2, 2, 1, 2)]
    assert [each.reward[0] for each in outcomes] == [1, 0, 100, 10_002, 0, 201, 10_102]
    assert [each.terminal[0] for each in outcomes] == [False] * 6 + [True]


def test_a_script_that_hears_only_presses_gets_one_for_each_decision():
    Path("keys.py").write_text(EVENTS.format(up=-1))
    games = load_games("keys.py", "space", "state.score")(1, 0, 3)
    assert [games.step([1]).reward[0] for _ in range(3)] == [1, 1, 1]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"keys": "rihgt"}, "no key 'rihgt'"),
        ({"score": "scroe"}, "no such name"),
        ({"over": "dead"}, "no such name"),
        ({"score": "window"}, "never held a number"),
        ({"score": "__import__('os')"}, "is no name"),
        ({"program": "pass"}, "before it has shown a picture"),
    ],
)
def test_a_mistake_in_the_flags_is_one_line(flags, message):
    with pytest.raises(GameError, match=message):
        script(**flags)


def test_look_finds_the_flags_and_a_run_remembers_them(capsys):
    script("wait_for(pygame.K_RETURN); main()")
    assert command(ANY_GAME, "look", "--game=run.py") == 0
    flags = capsys.readouterr().out.partition("--game run.py ")[2].split()
    assert flags == ["--keys", "right", "--score", "points", "--over", "fallen"]
    assert command(ANY_GAME, "--game=run.py", *flags, *TINY, "--set=survey=8", "--steps=16") == 0
    for words in ("--steps=24", "watch --record=a.gif --seconds=0.2", "look --out=a.png"):
        assert command(ANY_GAME, *words.split(), "--game=run.py") == 0
    assert (
        newest_step("saved_networks/run"),
        report(capsys, ANY_GAME, "--game=run.py", "--max-steps=9", "--games=2")["games"],
    ) == (24, 2)
    assert command(ANY_GAME, "--game=run.py", "--keys=left") == 2
    assert "actions none, right" in capsys.readouterr().err
    assert RunFolder("saved_networks/run").metadata().notes["flags"]["over"] == "fallen"


@pytest.mark.parametrize("name", ["lander", "gems", "frogs/main"])
def test_the_example_scripts_play_with_the_flags_that_they_name(name):
    file = ROOT / "examples" / "scripts" / f"{name}.py"
    words = file.read_text().partition(f"{name}.py ")[2].splitlines()[0].split()
    Games = load_games(
        str(file), **{k[2:]: v for k, v in zip(words[::2], words[1::2], strict=True)}
    )
    games, rng, rewards, endings = (
        Games(1, 0, **Games.suggested_settings),
        np.random.default_rng(0),
        0,
        0,
    )
    for _ in range(2000):
        outcome = games.step(rng.integers(len(Games.action_names), size=1))
        games.reset(outcome.terminal)
        rewards, endings = rewards + outcome.reward[0], endings + outcome.terminal[0]
    assert (rewards > 0, endings > 0) == (True, True)


HANG = """
import pathlib, numpy as np
class Game:
    action_names = ("a", "b")
    steps = 0
    def frame_step(self, action):
        self.steps += 1
        while self.steps == 320: pathlib.Path("hanging").touch()
        return np.eye(20, k=self.steps % 9), 1, self.steps % 10 == 0
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_game_that_hangs_can_be_stopped_and_no_process_outlives_the_trainer(name):
    Path("hang.py").write_text(HANG)
    flags = *TINY, "--set=games=2", "--set=warmup=9999", "--set=eval_every=9999", "--dir=run"
    trainer = start(ROOT / "AnyGameDQN.py", "--game=hang.py:Game", *flags)
    wait_for(Path("hanging").exists)
    children = psutil.Process(trainer.pid).children()
    for process in [trainer, *(children if name == "SIGINT" else ())]:  # as a terminal sends it
        process.send_signal(getattr(signal, name))
    said = finish(trainer, 30).stderr
    wait_for(lambda: not any(c.is_running() and c.status() != "zombie" for c in children), 10)
    if name == "SIGINT":
        assert ('hang.py", line 8' in said, newest_step("run") > 500) == (True, True), said


def test_a_games_process_loads_no_heavy_library():
    code = "import sys, game.outside.guest.serving"
    code += "; print({'numba', 'cv2', 'gymnasium'} & {*sys.modules})"
    assert finish(start("-c", code)).stdout == "set()\n"


STYLES = {
    "a window object": "window = pygame.Window(); canvas, flip = window.get_surface(), window.flip",
    "asyncio": "from asyncio import *; flip = lambda f=flip: (f(), run(sleep(9)))",
    "a button": """
while not any(70 < e.pos[1] < 80 for e in pygame.event.get(pygame.MOUSEBUTTONDOWN)):
    flip()""",
}


@pytest.mark.parametrize("style", STYLES)
def test_other_styles_play_to_their_end(style):
    Path("mine.py").write_text(f"""
import pygame
pygame.init()
canvas, flip, score = pygame.display.set_mode((100, 100)), pygame.display.flip, 0
{STYLES[style]}
for frame in range(1000):
    score += pygame.key.get_pressed()[pygame.K_w]
    canvas.fill((score, frame % 256, 0))
    if score == 20:
        pygame.quit()  # and no exit
    flip() if score < 20 else pygame.event.get()
""")
    games = load_games("mine.py", "w", "score")(1, 0)
    assert [each[0] for each in episodes(games)] == [20, 20]
