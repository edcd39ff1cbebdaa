"""Every figure is true, and the best network is the best."""

import dataclasses
import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from helpers import ANY_GAME, FLAPPY, PACMAN, TINY, TINY_BRAIN, TINY_RUN, command, report

import AnyGameDQN
from brain.checkpoint.run_folder import RunFolder
from brain.logs.run_logs import read_metrics
from game import files
from game.outside import load_games
from runner.asking import asked_for
from runner.config import RunConfig
from runner.evaluation import evaluate, random_player
from runner.training.grades import Grade

WALK = """
import numpy as np
from pathlib import Path

class Walk:
    action_names = ("a", "b")
    def __init__(self, seed):
        self.x, self.walls, self.pay = 0, [(10, 0)], int(Path("pay.txt").read_text())
    def screen(self):
        return np.eye(32, k=self.x % 30, dtype=np.uint8) * 200
    def frame_step(self, action):
        self.x += 1
        reward, ended = self.pay, (self.x, 0) in self.walls
        self.x *= not ended
        return self.screen(), reward, ended
    def export_state(self):
        return {"x": self.x, "walls": self.walls}
    def restore_state(self, state):
        self.x, self.walls = state["x"], state["walls"]
"""
GAME = "--game=walk.py:Walk"
QUICK = *TINY, "--set=survey=8", "--set=games=2"


def write(*edits, pay=1, folder="."):
    text = WALK
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "walk.py").write_text(text)
    Path(folder, "pay.txt").write_text(str(pay))


def train(capsys, *flags, steps=120, status=0):
    assert command(ANY_GAME, GAME, *QUICK, *flags, f"--steps={steps}") == status
    return capsys.readouterr().err


def best():
    return RunFolder("saved_networks/walk-Walk").network().metadata


def test_whole_episodes_count_once_they_are_seen_to_end_and_a_cut_is_always_said(capsys):
    write("(10, 0)", "(600, 0)")
    flags = "--set=eval_steps=9999", "--set=eval_every=1300", "--set=warmup=9999"
    said = train(capsys, *flags, steps=40)
    assert "scores 500.0 on average (100% of its episodes were cut off at 500 decisions)" in said
    assert "scores 600.0 on average." in train(capsys, *flags, steps=1300)
    cuts = read_metrics(Path("saved_networks/walk-Walk"))["eval_cut_off"]
    assert cuts[~np.isnan(cuts)][[0, -1]].tolist() == [1, 0]
    assert command(ANY_GAME, "plot", GAME, "--out=a.svg") == 0
    assert "episodes were cut off" in Path("a.svg").read_text()
    assert report(capsys, ANY_GAME, GAME, "--games=2", "--max-steps=9")["cut_off"] == 2


def test_long_episodes_are_fewer_and_none_is_dropped_for_being_long():
    write("(10, 0)", "(10 + 90 * (seed % 2), 0)")
    config = RunConfig.new(AnyGameDQN.program_for("walk.py:Walk"), {})
    results = evaluate(config, random_player(config), 20, 3, max_steps=1000, budget=50)
    lengths = results.episodes["decisions"].tolist()
    assert (len(lengths) <= 5, 100 in lengths, set(lengths) <= {10, 100}) == (True, True, True)


def test_a_score_holds_only_for_the_game_and_the_data_that_it_was_measured_on(capsys):
    write(pay=10)
    assert "scores 100.0" in train(capsys)
    write(pay=1)
    said = train(capsys)
    assert ("has been edited" in said, best().rank[1]) == (True, 10)
    write('state["walls"]', 'state["walls"] + state["doors"]')
    assert "new ones begin" in train(capsys, steps=140)


def test_a_digest_sees_the_modules_and_data_that_a_game_names_and_nothing_else():
    Path("art").mkdir()
    Path("g.py").write_text("def f():\n    import helper\n    load('art/a.png', f'level{n}.txt')")
    Path("helper.py").write_text("TOP = 'top.txt'\nopen(TOP, 'w')\nopen('log.txt', 'a')")
    seen = set()
    for name in (
        "g.py",
        "helper.py",
        "art/a.png",
        "level7.txt",
        "curves.png",
        "b.py",
        "top.txt",
        "log.txt",
    ):
        with Path(name).open("a") as file:
            file.write("\n")
        seen.add(files.digest(files.of_game(Path("g.py").resolve())))
    assert len(seen) == 4


def test_another_game_in_a_file_of_the_same_name_gets_a_run_of_its_own(capsys):
    write(folder="one", pay=1), write(folder="two", pay=2)
    for folder, start in (("one", "A new run"), ("two", "A new run"), ("two", "Resumed")):
        assert start in train(capsys, f"--game={folder}/walk.py:Walk", steps=8)
    Path("one").rename("moved")
    assert "Resumed" in train(capsys, "--game=moved/walk.py:Walk", steps=8)


def test_a_resumed_game_still_meets_its_walls(capsys):
    write()
    train(capsys, steps=30), train(capsys, steps=100)
    assert len(Path("saved_networks/walk-Walk/episodes.csv").read_text().split()) == 1 + 10


def test_a_nan_in_an_evaluation_stops_the_run_with_its_cause(capsys):
    write("(10, 0)", "(99, 0)", "= self.pay,", "= np.nan if self.x == 15 else 1,")
    assert "NaN" in train(capsys, steps=8, status=2)


def test_the_sum_of_the_rewards_is_shown_beside_a_score_that_does_not_move(capsys):
    write("    def screen", "    score = 0\n    def screen")
    assert "scores 0.0 on average, with rewards of 10.0" in train(capsys)
    found = report(capsys, ANY_GAME, GAME, "--games=2")
    assert (found["mean"], found["reward"]) == (0, 10)
    assert report(capsys, ANY_GAME, GAME, "--games=2", "--score=rewards")["mean"] == 10
    assert load_games("walk.py:Walk", score="pay")(1, 0).step([0]).score == 1


@pytest.mark.parametrize(
    ("newer", "record", "verdict"),
    [
        (Grade((0.90, 9, 9), (0.02, 1, 1)), Grade((0.93, 9, 9), (0.02, 1, 1)), 0),  # lucky wins
        (Grade((0.80, 99, 9), (0.02, 1, 1)), Grade((0.93, 9, 9), (0.02, 1, 1)), -1),
        (Grade((0, 0, 60), (0, 0, 1)), Grade((0, 0.05, 3), (0, 0.05, 1)), 1),  # one lucky coin
        (Grade((0, 0, 3), (0, 0, 1)), Grade((0, 0, 60), (0, 0, 1)), -1),
    ],
)
def test_the_first_figure_that_differs_by_more_than_luck_decides(newer, record, verdict):
    assert newer.beside(record) == verdict == -record.beside(newer)


def test_a_player_that_is_stuck_or_no_better_than_random_play_is_told_so(capsys, monkeypatch):
    monkeypatch.setattr("runner.ui.console.PLAIN_LINE_SECONDS", 0)
    write("(10, 0)", "(150, 0)", "self.x % 30", "min(self.x, 9)")
    said = train(capsys, "--set=eval_steps=200", steps=600)
    progress, _, end = said.partition("Saved at")
    for doubt in ("sits on a screen", "no better than random play"):
        assert (doubt in progress, doubt in end) == (True, True)
    assert " left" not in progress  # it is too early to tell


def test_a_shared_network_is_judged_by_its_actions_its_screen_and_its_weights(capsys):
    write("class Walk", "class Base")
    with Path("walk.py").open("a") as file:
        file.write("class Walk(Base): pass\nclass Three(Base): action_names = 'a', 'b', 'c'\n")
        file.write("class Large(Base): screen = lambda self: np.eye(40)\n")
    train(capsys)
    network = RunFolder("saved_networks/walk-Walk").network()
    Path("good.npz").write_bytes(network.to_bytes())
    network.weights[0][0] = np.nan
    Path("bad.npz").write_bytes(network.to_bytes())
    assert (
        report(capsys, ANY_GAME, "--game=walk.py:Base", "--dir=good.npz", "--games=2")["mean"] == 10
    )
    for kind, file, cause in (
        ("Three", "good", "2 actions"),
        ("Large", "good", "40x40"),
        ("Walk", "bad", "NaN"),
    ):
        assert command(ANY_GAME, "eval", f"--game=walk.py:{kind}", f"--dir={file}.npz") == 2
        assert cause in capsys.readouterr().err


def test_a_grey_screen_of_80_by_80_that_begins_in_black_and_white_gets_eyes():
    write("np.eye(32,", "np.eye(80,", "* 200", "* (255 if self.x < 3 else 128)")
    assert RunConfig.new(AnyGameDQN.program_for("walk.py:Walk"), {}).settings.eyes == "on"


def test_the_runner_hands_over_the_screen_on_which_the_time_ran_out():
    def loop(brain, session):
        PACMAN.loop(brain, session)
        kept.extend(brain.agent.replay.export_state()["last_slots"])

    Path("apart.lay").write_text("%.P %")
    kept, flags = [], ["--set=games=1", "--set=replay_size=999", "--set=warmup=9999"]
    stay = lambda self, actions, real=PACMAN.games.step: real(self, np.full(self.n, 2))  # noqa: E731
    games = type("Games", (PACMAN.games,), {"step": stay})
    dataclasses.replace(PACMAN, loop=loop, games=games).run(
        *TINY, *flags, "--layout=apart.lay", "--steps=540"
    )
    assert kept == [529]  # three open cells give him 530 steps


@pytest.mark.parametrize("name", ["ALE/Pong-v5", "ale_py:ALE/Pong-v5"])
@pytest.mark.parametrize("recipe", ["nature", "basic"])
def test_ataris_recipes_are_what_their_names_say_in_either_spelling(name, recipe):
    program = AnyGameDQN.program_for(name)
    assert (program.name, program.settings["longest_hold"]) == ("ALE-Pong-v5", 64)
    values = RunConfig.new(program, asked_for(program, recipe)).values()
    names = "longest_hold", "rewards_ahead", "stretch_values", "reward_power", "n_steps"
    assert [values[name] for name in names] == [1, 0, False, 0, 1]


def test_our_own_retuning_does_not_reach_an_old_run(capsys):
    tiny = dataclasses.replace(FLAPPY, settings=FLAPPY.settings | TINY_BRAIN | TINY_RUN)
    tiny.run("--steps=8", "--set=eval_steps=2")
    retuned = dataclasses.replace(tiny, settings=tiny.settings | {"gamma": 0.5}, tuning=99)
    for steps in (12, 16):
        retuned.run(f"--steps={steps}")
        assert RunFolder("saved_networks/flappy").metadata().settings.gamma == 0.9
    assert re.findall("keeps its own gamma", capsys.readouterr().err) == ["keeps its own gamma"]


@pytest.mark.parametrize(
    ("program", "settings", "known"),
    [
        (FLAPPY, [FLAPPY.settings, FLAPPY.variants], (1, "f562527c")),
        (PACMAN, [PACMAN.settings, PACMAN.variants], (1, "8addd40e")),
        (AnyGameDQN, [AnyGameDQN.SETTINGS, AnyGameDQN.ATARI], (1, "ecba04b3")),
    ],
)
def test_whoever_retunes_a_shipped_script_raises_its_tuning(program, settings, known):
    digest = hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:8]
    tuning = AnyGameDQN.TUNING if program is AnyGameDQN else program.tuning
    assert (tuning, digest) == known


def test_numba_does_without_a_folder_for_its_cache(monkeypatch):
    from brain.backend.compiling import machine_code
    from game.compiling import compiled

    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert machine_code(lambda: 1)() == compiled()(lambda: 1)() == 1


def test_settings_prints_the_dozen_that_matter_first(capsys):
    FLAPPY.run("settings")
    first = capsys.readouterr().out.split("###")[1]
    assert (len(re.findall(r"(?m)^\w+ = ", first)), "\ngamma = 0.9" in first) == (12, True)
