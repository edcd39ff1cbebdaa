"""It really learns, and it learns the right values."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import ANY_GAME, FLAPPY, PACMAN, PROGRAMS, ROOT, command, finish, report, start

from brain import BrainDQN
from examples.catch import Catch
from game import flappy_bird, preprocess
from runner.evaluation import evaluate
from runner.networks import Choice

SMALL = {"widths": (8, 8, 8, 32), "warmup": 64, "update_every": 8, "learning_rate": 2e-3}


def bar(place):
    frame = np.zeros((80, 80), np.uint8)
    frame[16 * place : 16 * place + 16] = 255
    return frame


def test_a_chain_with_known_q_values():
    """Action 1 steps on, and pays 1 at the end of three cells. Action 0 ends it for nothing."""
    config = SMALL | {"gamma": 0.5, "epsilon_end": 0.5, "decay_updates": 100}
    brain, places = BrainDQN(2, config=config, games=8, seed=0), np.zeros(8, int)
    brain.setInitState([bar(place) for place in places])
    for _ in range(700):
        action = brain.getAction()
        places = (places + 1) * action.argmax(1)
        reward, places = places == 3, places % 3
        brain.setPerception([bar(place) for place in places], action, reward, places == 0)
    brain.setInitState([bar(0)] * 8)
    for place, value in enumerate((0.25, 0.5, 1), 1):
        assert brain.q_values()[0] == pytest.approx([0, value], abs=0.05)
        brain.setPerception([bar(place)] * 8, [[0, 1]] * 8, 0, False, truncated=place == 3)


def test_a_time_limit_is_not_learned_as_death():
    brain = BrainDQN(1, config=SMALL | {"gamma": 0.8, "target_rate": 0.5}, games=8, seed=0)
    brain.setInitState([bar(0)] * 8)
    for step in range(1, 400):
        brain.setPerception([bar(step % 2)] * 8, brain.getAction(), 1, False, step % 6 == 0)
    assert brain.q_values()[0] == pytest.approx([1 / (1 - 0.8)], rel=0.05)


@pytest.mark.parametrize("size", [1, 100])
def test_a_bare_brain_learns_a_strangers_game(size):
    """Steer a block to the column of a mark in five steps. Random play scores one time in five."""
    rng, successes = np.random.default_rng(0), []

    def frame():
        picture = np.zeros((5, 5), np.uint8)
        picture[0, goal] = picture[4, place] = 255
        return picture.repeat(16, 0).repeat(16, 1)

    brain, place, goal = BrainDQN(3, seed=0), 2, rng.integers(5)
    brain.setInitState(frame())
    while len(successes) < 100 or np.mean(successes[-100:]) < 0.9:
        assert brain.timeStep < 15_000
        action = brain.getAction()
        place = np.clip(place + action.argmax() - 1, 0, 4)
        if ended := brain.timeStep % 5 == 4:
            successes.append(place == goal)
            place, goal = 2, rng.integers(5)
        brain.setPerception(frame(), action, size * (ended and successes[-1]), ended)


def catch_rate(pay, decisions=11_000, truncate=False):
    """Sixteen games of Catch, in which `pay(rewards, step)` changes the rewards."""
    games, catches = [Catch(seed) for seed in range(16)], []
    config = {"update_every": 16, "batch_size": 32, "gamma": 0.9, "epsilon_decisions": 3000}
    brain = BrainDQN(3, games=16, seed=1, config=config)
    brain.setInitState([game.frame_step([1, 0, 0])[0] for game in games])
    while brain.timeStep < decisions:
        actions = brain.getAction()
        steps = [game.frame_step(action) for game, action in zip(games, actions, strict=True)]
        frames, rewards, ended = map(np.array, zip(*steps, strict=True))
        catches += list(rewards[ended])
        endings = (False, ended) if truncate else (ended, False)
        brain.setPerception(frames, actions, pay(rewards, brain.timeStep), *endings)
    return np.mean(catches[-200:])


@pytest.mark.slow
def test_one_huge_reward_ruins_nothing():
    bonuses = [1000]

    def pay(rewards, step):
        if step > 4000 and rewards.any() and bonuses:
            rewards[rewards.argmax()] = bonuses.pop()
        return rewards

    assert catch_rate(pay) > 0.8  # random play catches one in ten
    assert not bonuses


@pytest.mark.slow
def test_a_win_of_100_among_steps_of_a_hundredth_is_learned():
    assert catch_rate(lambda rewards, _: np.where(rewards, 100, 0.01), 14_000) > 0.7


def test_a_reward_on_a_truncated_step_is_learned():
    assert catch_rate(lambda rewards, _: rewards, truncate=True) > 0.7


def test_q_values_are_the_mean_rewards_in_the_games_own_units():
    """Action 2 pays 300 one time in five, which is worth more than a sure 30."""
    config = SMALL | {"epsilon_end": 1, "prioritized": False, "batch_size": 64}
    brain, rng = BrainDQN(3, config=config, games=8, seed=0), np.random.default_rng(0)
    brain.setInitState([bar(0)] * 8)
    for _ in range(1200):
        action = brain.getAction().argmax(1)
        rewards = np.choose(action, [3, 30, 300 * (rng.random(8) < 0.2)])
        brain.setPerception([bar(0)] * 8, action, rewards, True)
    assert brain.q_values()[0] == pytest.approx([3, 30, 60], rel=0.25, abs=2)
    assert brain.agent.mean_q == pytest.approx(60, rel=0.25)
    pixels = np.dstack([bar(0) / 255] * 4)[None]
    assert brain.model(pixels).numpy()[0] == pytest.approx(brain.q_values()[0], rel=1e-3)
    brain.close()
    player = BrainDQN(3, learn=False)
    player.setInitState(bar(0))
    assert player.q_values() == pytest.approx([3, 30, 60], rel=0.25, abs=2)


def test_flappy_bird_is_learned_with_the_default_settings(capsys):
    assert command(FLAPPY, "--steps", 60_000, "--seed", 1) == 0
    result = report(capsys, FLAPPY, "--latest", "--games", 10, "--max-pipes", 50)
    assert result["per_death"] > 150  # of at most 500. Random play passes one in ten


def test_pacman_is_learned_with_the_default_settings(capsys):
    flags = "--layout=small", "--dir=run"
    assert command(PACMAN, *flags, "--steps=150000", "--seed=1", "--set=log_every=999999") == 0
    assert report(capsys, PACMAN, *flags, "--games=200")["wins"] > 120  # random play wins none


@pytest.mark.slow
def test_the_manuals_own_game_is_learned():
    script = ROOT / "examples" / "catch.py"
    assert finish(start(script, "--seed", 1, "--steps", 14_000)).returncode == 0
    assert json.loads(finish(start(script, "eval", "--json", "--games", 100)).stdout)["mean"] > 0.9


def test_the_manuals_q_table_finds_the_true_values():
    assert finish(start(ROOT / "examples" / "q_table.py")).stdout.split() == [
        *("cell", "left", "right"),
        *("0", "0.66", "0.73", "1", "0.66", "0.81", "2", "0.73", "0.90", "3", "0.81", "1.00"),
    ]


def test_the_shipped_networks_still_reach_their_scores(capsys):
    assert report(capsys, FLAPPY, "--pretrained", "--games", 50, "--max-pipes", 100)["deaths"] == 0
    assert (
        report(capsys, PACMAN, "--pretrained", "--layout", "medium", "--games", 200)["wins"] > 170
    )
    files = [file for each in PROGRAMS.values() for file in each.pretrained_folder.iterdir()]
    assert sum(file.stat().st_size for file in files) < 10e6


@pytest.mark.parametrize("layout", ["medium", "large", "zigzag.lay"])
def test_the_shipped_pacman_clears_mazes_without_ghosts(layout):
    Path("zigzag.lay").write_text(
        "%%%%%%%%\n%     P%\n% %%%%%%\n%      %\n%%%%%% %\n%.     %\n%%%%%%%%"
    )
    choice = Choice(PACMAN, {"layout": layout, "ghostless_share": 1}, pretrained=True)
    _, config, player = choice.open()
    assert evaluate(config, player, 1, 0).episodes["won"].all()
    assert not config.make_games(1, 0).state["game"]["ghosts"].any()


@pytest.mark.parametrize(("game", "steps", "least"), [("Pong", 600, 3), ("MsPacman", 1500, 2500)])
def test_the_shipped_atari_networks_still_play(game, steps, least, capsys):
    flags = f"--game=ALE/{game}-v5", "--pretrained", "--games=4", f"--max-steps={steps}"
    assert report(capsys, ANY_GAME, *flags)["mean"] > least


def test_the_shipped_bird_flies_in_the_originals_loop():
    brain = BrainDQN(2, directory=FLAPPY.pretrained_folder, learn=False)
    flappy = flappy_bird.GameState(0)
    brain.setInitState(preprocess(flappy.frame_step([1, 0])[0]))
    while flappy.score < 30:
        action = brain.getAction()
        screen, reward, terminal = flappy.frame_step(action)
        assert not terminal
        brain.setPerception(preprocess(screen), action, reward, terminal)
