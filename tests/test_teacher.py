"""Recordings, and learning from them."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from helpers import (
    ANY_GAME,
    ROOT,
    TINY,
    TINY_BRAIN,
    command,
    numbered_frame,
    numbers_in,
    play,
    whole_state,
)

from brain import BrainDQN, Settings, UserError
from brain.demonstrations import Demonstration
from brain.examples import Examples
from brain.film import Film
from brain.frames import pack
from brain.replay import Decision
from brain.rewards import RewardScale
from runner.config import RunConfig
from runner.recordings import Game, Recording

MAZE = f"{ROOT}/examples/games/maze.py:Maze"
RECORD = "play", f"--game={MAZE}", "--by=sloppy", "--games=2"
TRAIN = f"--game={MAZE}", *TINY, "--set=survey=60", "--set=games=2", "--headless"


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    path = tmp_path_factory.mktemp("recorded") / "bot.h5"
    assert command(ANY_GAME, *RECORD, "--seed=1", f"--save={path}") == 0
    return path


@pytest.fixture(scope="module")
def game():
    program = ANY_GAME.program_for(MAZE)
    yield Game.of(RunConfig.new(program, {}))
    program.games.stand_by(0)


def examples_of(*episodes, **settings):
    """Each episode is its rewards. Its frames are numbered from 100 times its place."""
    settings = Settings(batch_size=400, **settings)
    examples = Examples(settings, 1, 2)
    for place, rewards in enumerate(episodes):
        frames = np.array([numbered_frame(100 * place + n) for n in range(len(rewards))])
        actions, legal = np.arange(len(rewards)) % 2, np.ones((len(rewards), 2), bool)
        examples.add(pack(frames, settings), actions, np.array(rewards, "f4"), legal, True)
    return examples


def sample(examples):
    return examples.sample(np.random.default_rng(0), RewardScale(Settings()), 0.5)


def test_a_teachers_rows_have_its_states_and_its_whole_returns():
    batch = sample(examples_of([0, 0, 4], [1, 2]))
    columns = batch.actions, batch.rewards, batch.discounts, batch.shown_returns
    rows = zip(map(tuple, numbers_in(batch.states)), *columns, strict=True)
    assert len(batch.actions) == 100
    assert set(rows) == {
        ((0, 0, 0, 0), 0, 0, 0.5, 1),
        ((0, 0, 0, 1), 1, 0, 0.5, 2),
        ((0, 0, 1, 2), 0, 4, 0, 4),
        ((100, 100, 100, 100), 0, 1, 0.5, 2),
        ((100, 100, 100, 101), 1, 2, 0, 2),
    }
    now, later = (np.array(numbers_in(each))[:, -1] for each in (batch.states, batch.next_states))
    assert (later == now + 1)[batch.discounts > 0].all()


def test_an_episode_fades_once_the_brain_does_as_well():
    examples, yes = examples_of([0, 4], [0, 2]), np.ones(1, bool)
    for total, rows, shown in [(3, 50, {0, 1}), (5, 25, {0, 1})]:
        examples.note(Decision(yes, np.array([total]), yes, ~yes))
        batch = sample(examples)
        assert (len(batch.actions), set(np.ravel(numbers_in(batch.states)))) == (rows, shown)
    for _ in range(50):
        examples.note(Decision(yes, np.array([4]), yes, ~yes))
    assert sample(examples) is None


def test_of_too_many_steps_the_best_episodes_are_kept():
    batch = sample(examples_of([1, 1], [0, 1, 1, 1], [9, 9], replay_size=5))
    assert set(np.ravel(numbers_in(batch.next_states))) == {100, 101, 102, 200, 201}
    assert set(np.array(numbers_in(batch.states))[batch.discounts == 0, -1]) == {201}


@pytest.mark.parametrize(("repeats", "actions"), [(True, [0, 2]), (False, [1, 2])])
def test_frames_are_gathered_into_decisions(repeats, actions):
    film, legal = Film.of(np.arange(5, dtype=np.uint8).reshape(5, 1, 1)), np.ones((5, 3), bool)
    shown = Demonstration(film, np.array([0, 1, 0, 2, 2]), np.ones(5), legal, True, 3, repeats)
    assert [screen.item() for screen in shown.screens()] == [0, 3]
    assert [each.tolist() for each in shown.decisions()[:2]] == [actions, [3, 2]]


def test_a_bare_brain_learns_a_combination_that_it_is_only_shown():
    code = np.random.default_rng(0).integers(4, size=8)
    screens = [np.kron(np.eye(64)[9 * n].reshape(8, 8), np.ones((10, 10))) for n in range(8)]
    with BrainDQN(4, seed=1, config={"warmup": 20, "update_every": 1}) as brain:
        brain.add_demonstration(screens, np.eye(4)[code], [0] * 7 + [100])
        brain.setInitState(numbered_frame(0))
        play(brain, 300, reward=0)
        brain.setInitState(screens[0])
        for step, screen in enumerate([*screens[1:], screens[0]]):
            assert brain.q_values().argmax() == code[step]
            assert brain.q_values().max() == pytest.approx(100 * 0.95 ** (7 - step), abs=20)
            brain.setPerception(screen, code[step], 0, False)


@pytest.mark.parametrize(
    ("screens", "actions", "rewards", "cause"),
    [
        (2, [0, 1, 0], [0, 0, 0], "2 screens, 3 actions"),
        (0, [], [], "0 screens"),
        (2, [0, 5], [0, 0], "from 0 to 1"),
        (2, [0, 1], [0, np.nan], "NaN"),
    ],
)
def test_a_bad_demonstration_is_refused(screens, actions, rewards, cause):
    with BrainDQN(2, config=TINY_BRAIN) as brain, pytest.raises(UserError, match=cause):
        brain.add_demonstration([numbered_frame(0)] * screens, actions, rewards)


def test_a_recording_grows_and_holds_the_screens_as_they_were(recorded, game):
    shutil.copy(recorded, "bot.h5")
    assert command(ANY_GAME, *RECORD, "--seed=2", "--save=bot.h5") == 0
    before, after = (Recording.read(path, game).episodes for path in (recorded, Path("bot.h5")))
    assert [each.digest for each in after[:2]] == [each.digest for each in before]
    assert [(each.summary.score, each.summary.ending) for each in after] == [(1, "over")] * 4
    summary, arrays = after[-1]
    screens = list(Film(arrays["screens"], game.screen, summary.steps).screens())
    assert screens[0][16, 16].tolist() == screens[-1][176, 160].tolist() == [250, 210, 60]


def test_a_run_resumes_exactly_without_the_file_even_from_within_its_survey(recorded, capsys):
    shutil.copy(recorded, "bot.h5")
    for folder, steps in (("straight", 200), ("stopped", 30), ("stopped", 140)):
        words = f"--dir={folder}", f"--steps={steps}", "--learn-from=bot.h5"
        assert command(ANY_GAME, *TRAIN, *words) == 0
    Path("bot.h5").unlink()
    assert command(ANY_GAME, *TRAIN, "--dir=stopped", "--steps=200") == 0
    assert "episodes: 2, 0 of them new" in capsys.readouterr().err
    straight, stopped = (whole_state(folder) for folder in ("straight", "stopped"))
    assert len(stopped["brain"]["agent"]["examples"]["steps"]) > 160
    np.testing.assert_equal(stopped, straight)
    assert json.loads(Path("stopped/measure.json").read_text())["teacher"] == 1


def flip_a_bit(file):
    file["screens"][40] ^= 1


def promise_a_terabyte(file):
    del file["screens"]
    file.create_dataset("screens", (1 << 40,), "u1", chunks=True)


def name_another_file(file):
    del file["rewards"]
    file["rewards"] = h5py.ExternalLink("whole.h5", "rewards")


@pytest.mark.parametrize("damage", [flip_a_bit, promise_a_terabyte, name_another_file, None])
def test_a_damaged_recording_is_refused(recorded, game, damage):
    shutil.copy(recorded, "whole.h5")
    path = Path(shutil.copy(recorded, "bot.h5"))
    if damage:
        with h5py.File(path, "r+") as file:
            damage(file)
    else:
        path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(UserError, match="is damaged"):
        Recording.read(path, game)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--game=CartPole-v1", "--learn-from=bot.h5"], "another game"),
        (["play", "--game=CartPole-v1", "--by=bot", "--save=bot.h5"], "another game"),
        ([*RECORD, "--by=nobody", "--save=bot.h5"], "no method 'nobody'"),
        ([*RECORD, "--by=screen", "--save=bot.h5"], "must give a number"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_no_recording(recorded, words, cause, capsys):
    shutil.copy(recorded, "bot.h5")
    assert command(ANY_GAME, *words) == 2
    said = capsys.readouterr().err
    assert (cause in said, said.count("\n")) == (True, 1)
    assert Path("bot.h5").read_bytes() == recorded.read_bytes()
    assert not Path("saved_networks").exists()
