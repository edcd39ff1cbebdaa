"""Our Atari games against Gymnasium's own."""

import json
import zlib

import gymnasium
import numpy as np
import pytest
from helpers import ANY_GAME

from brain.checkpoint.run_folder import RunFolder
from brain.eyes import Eyes
from game.outside import load_games
from runner.config import RunConfig

pytest.importorskip("ale_py")


def random_actions(games, steps, seed=0):
    return np.random.default_rng(seed).integers(len(games.action_names), size=(steps, games.n))


def played(games, actions):
    seen = []
    for row in actions:
        outcome = games.step(row)
        games.reset(outcome.terminal | outcome.truncated)
        seen.append((np.array(outcome).tolist(), hash(games.frames().tobytes())))
    return seen


@pytest.mark.parametrize(("name", "steps"), [("Pong", 1100), ("MsPacman", 700), ("Breakout", 400)])
def test_without_sticking_it_is_gymnasiums_game_also_on_a_used_emulator(name, steps):
    Games = load_games(f"ALE/{name}-v5")
    used = Games(1, 5)
    played(used, random_actions(used, 50))
    used.close()
    games = Games(1, 0, sticky=0, both_frames=False)
    theirs = gymnasium.make(f"ALE/{name}-v5", repeat_action_probability=0)
    assert Games.title == f"ALE-{name}-v5"
    assert list(Games.action_names) == [n.lower() for n in theirs.unwrapped.get_action_meanings()]
    (screen, _), score, endings = theirs.reset(seed=0), 0, 0
    for action in random_actions(games, steps):
        assert np.array_equal(games.frames()[0], screen)
        screen, reward, terminal, truncated, _ = theirs.step(action[0])
        score += reward
        assert [x[0] for x in games.step(action)[:4]] == [reward, terminal, truncated, score]
        if terminal:
            games.reset()
            (screen, _), score, endings = theirs.reset(), 0, endings + 1
    assert endings


def test_the_protocols_numbers_are_gymnasiums():
    games = load_games("ALE/Pong-v5")(1, 0)
    theirs = gymnasium.spec("ALE/Pong-v5").kwargs
    games.step([0])
    ale = games.links[0].env.ale
    assert games.options.sticky == theirs["repeat_action_probability"]
    assert ale.getEpisodeFrameNumber() == theirs["frameskip"]
    assert ale.getInt("max_num_frames_per_episode") == theirs["max_num_frames_per_episode"]
    assert ale.getFloat("repeat_action_probability") == 0


def test_the_joystick_sticks_frame_by_frame():
    games, moves = load_games("ALE/Pong-v5")(1, 0), []
    real = games.links[0].env.ale

    class Spy:
        def __getattr__(self, name):
            return (lambda code: moves.append(code) or 0) if name == "act" else getattr(real, name)

    games.links[0].env.ale = Spy()
    for step in range(4000):
        games.step([2 + step % 2])
    wanted = np.tile([3, 4], 2000)[:, None]  # the emulator's codes for right and left
    late = (np.reshape(moves, (-1, 4)) != wanted).mean(axis=0)
    assert late == pytest.approx([0.25, 0.25**2, 0.25**3, 0.25**4], abs=0.02)


@pytest.mark.parametrize("name", ["Pong", "MsPacman", "Breakout"])
def test_a_restored_game_goes_on_alike_and_its_state_is_plain_data(name):
    Games = load_games(f"ALE/{name}-v5")
    first, second = (Games(2, seed, **Games.suggested_settings) for seed in (1, 2))
    for seed in range(12):
        state = {
            env: {
                k: v if isinstance(v, np.ndarray) else json.loads(json.dumps(v))
                for k, v in own.items()
            }
            for env, own in first.export_state().items()
        }
        second.restore_state(state)
        np.testing.assert_array_equal(first.frames(), second.frames())
        actions = random_actions(first, 20, seed)
        assert played(first, actions) == played(second, actions)
        played(second, actions[:7])
    assert (first.frames()[0] != first.frames()[1]).any()


def test_suggested_settings_change_what_is_learned_but_not_the_game_or_its_score():
    Games = load_games("ALE/MsPacman-v5")
    assert set(Games.suggested_settings) == set(Games.Options.TRAINING_ONLY)
    plain, training, lives = Games(1, 0), Games(1, 0, **Games.suggested_settings), 0
    for action in random_actions(plain, 1500):
        raw, learned = plain.step(action), training.step(action)
        assert (learned.reward, learned.score) == (pytest.approx(raw.reward**0.5), raw.score)
        assert training.lost_only_a_life() == learned.terminal & ~raw.terminal
        lives += learned.terminal[0]
        training.reset(learned.terminal)
        if raw.terminal[0]:
            break
    assert lives == 3
    assert raw.score > 50
    assert training.step([0]).score == 0


def test_keys_add_up_as_on_a_joystick():
    games = load_games("ALE/Boxing-v5")(1)
    for wish, held, name in [
        (None, [], "noop"),
        (games.keys["left"], [], "left"),
        (None, ["space", "left", "up"], "upleftfire"),
        (games.keys["space"], ["down"], "downfire"),
    ]:
        assert games.action_names[games.steer(wish, held)[0]] == name


def test_what_is_drawn_on_every_other_frame_shows_and_no_colour_is_made_up():
    Games = load_games("ALE/Asteroids-v5")
    both, last, frames = Games(1, 0, sticky=0), Games(1, 0, sticky=0, both_frames=False), []
    theirs = gymnasium.make("ALE/Asteroids-v5", repeat_action_probability=0, frameskip=1)
    theirs.reset(seed=0)
    for _ in range(30):
        frames += [theirs.step(0)[0] for _ in range(4)]
        both.step([0])
        last.step([0])
    shown, lit = both.frames()[0], [frame.any(axis=2) for frame in frames[-2:]]
    assert (lit[0] & ~lit[1]).sum() > 100  # the rocks
    np.testing.assert_array_equal(last.frames()[0], frames[-1])
    np.testing.assert_array_equal(shown.any(axis=2), lit[0] | lit[1])
    assert ((shown == frames[-1]).all(axis=2) | (shown == frames[-2]).all(axis=2)).all()


@pytest.mark.parametrize(("name", "checksum"), [("Pong", 2969867689), ("MsPacman", 3631185343)])
def test_a_network_of_format_2_sees_what_it_saw_then(name, checksum):
    """The checksums are of the frames that release 0.2.0 makes of this play."""
    program = ANY_GAME.program_for(f"ALE/{name}-v5")
    network = RunFolder(program.pretrained_folder).network()
    games, eyes = (
        RunConfig.to_play(program, network, {}).make_games(1, 0),
        Eyes.from_state(network.eyes),
    )
    frames = []
    for action in random_actions(games, 200):
        games.step(action)
        frames.append(eyes(games.frames()))
    assert zlib.crc32(np.array(frames)) == checksum
