"""BrainDQN in a user's own loop."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import (
    ANY_GAME,
    TINY_BRAIN,
    command,
    fingerprint,
    newest_step,
    numbered_frame,
    numbers_in,
    play,
    whole_state,
)

from brain import BrainDQN, DivergedError, Settings, UserError, loss
from brain.backend import tensorflow as backend
from brain.backend.tensorflow import keras
from brain.logs.run_logs import read_metrics
from brain.logs.tables import read_rows
from game import flappy_bird, preprocess


def tiny(directory="run", *, games=None, **config):
    return BrainDQN(2, directory=directory, config=TINY_BRAIN | config, games=games, seed=0)


def started(*args, **config):
    brain = tiny(*args, **config)
    brain.setInitState(numbered_frame(0))
    return brain


def test_the_originals_loop_runs_and_the_model_gives_the_q_values():
    brain, flappy = BrainDQN(2, config={"warmup": 20, "update_every": 4}), flappy_bird.GameState()
    screen, reward, terminal = flappy.frame_step([1, 0])
    brain.setInitState(preprocess(screen))
    for _ in range(19 + 5 * 4):
        action = brain.getAction()
        screen, reward, terminal = flappy.frame_step(action)
        brain.setPerception(preprocess(screen), action, reward, terminal)
    assert (brain.timeStep, brain.agent.updates) == (39, 4)

    frame = preprocess(screen)
    brain.setInitState(frame)
    expected = brain.model(np.dstack([frame / 255] * 4)[None])[0]
    np.testing.assert_allclose(brain.q_values(), expected, atol=1e-5)
    assert [layer.output.shape[1:] for layer in brain.model.layers[1:7]] == [
        *((20, 20, 16), (10, 10, 16), (5, 5, 32), (5, 5, 32), (800,), (128,))
    ]
    brain.model.save("mine.keras")
    assert keras.models.load_model("mine.keras").count_params() == brain.model.count_params()
    brain.close()
    assert newest_step("saved_networks/brain") == 39


def test_one_game_and_many_store_the_same_transitions():
    skipping = {"frames_per_action": 3, "repeat_action": False}
    one, many = tiny("one", **skipping), tiny("many", games=1, **skipping)
    state, games = flappy_bird.GameState(5), flappy_bird.Games(1, 5, frames_per_action=3)
    one.setInitState(preprocess(state.games.screen()))
    many.setInitState(games.frames())
    while one.timeStep < 100:
        action = one.getAction()
        screen, reward, terminal = state.frame_step(action)
        one.setPerception(preprocess(screen), action, reward, terminal)
    for _ in range(100):
        action = many.getAction()
        outcome = games.step(action.argmax(1))
        games.reset(outcome.terminal)
        many.setPerception(games.frames(), action, outcome.reward, outcome.terminal)
    ours, theirs = one.agent.replay, many.agent.replay
    assert ours.records["terminal"].sum() >= 3
    np.testing.assert_array_equal(ours.ring.frames, theirs.ring.frames)
    for name in ours.records.dtype.names:
        np.testing.assert_allclose(ours.records[name], theirs.records[name], rtol=1e-6)


def test_what_was_really_played_is_stored_and_a_fresh_start_truncates():
    brain = started(epsilon_start=0, epsilon_end=0)
    other = brain.getAction()[::-1]
    brain.setPerception(numbered_frame(1), other, 1, False)
    brain.setInitState(numbered_frame(2))
    first, second = brain.agent.replay.records[:2, 0]
    assert (first["action"], first["greedy"], second["truncated"]) == (other.argmax(), False, True)


def test_periods_that_do_not_divide_each_other():
    brain = tiny(games=3, update_every=7, warmup=10, keep_checkpoints=2)
    frames = np.stack([numbered_frame(n) for n in range(3)])
    brain.setInitState(frames)
    for step in range(50):
        brain.setPerception(frames, brain.getAction(), 0, False)
        if step % 12 == 11:
            brain.save()
    assert brain.agent.updates == (150 - 10) // 7
    assert [folder.name for folder in brain.checkpointer.folder.checkpoints()] == [
        "000004",
        "000003",
    ]


@pytest.mark.parametrize(
    "config", [{}, {"prioritized": True, "double": True, "frames_per_action": 2}]
)
def test_a_resumed_brain_is_bit_for_bit_one_that_never_stopped(config):
    with started("straight", **config) as brain:
        play(brain, 400)
    with started("stopped", **config) as brain:
        play(brain, 25)
    for steps in (176, 199):
        with BrainDQN(2, directory="stopped") as brain:
            brain.getAction()
            play(brain, steps)
    np.testing.assert_equal(whole_state("stopped"), whole_state("straight"))


def test_a_users_network_with_dropout_resumes_exactly():
    def network(actions):
        steps = [keras.layers.Flatten(), keras.layers.Dropout(0.5), keras.layers.Dense(actions)]
        return keras.Sequential([keras.Input((80, 80, 4)), *steps])

    for folder, stretches in (("straight", [90]), ("stopped", [60, 30])):
        for steps in stretches:
            with BrainDQN(2, directory=folder, config=TINY_BRAIN, seed=0, network=network) as brain:
                if not brain.resumed:
                    brain.setInitState(numbered_frame(0))
                play(brain, steps)
    np.testing.assert_equal(whole_state("stopped"), whole_state("straight"))


def test_a_changed_rate_takes_effect_and_a_changed_shape_is_refused():
    with started(gamma=0.5) as brain:
        play(brain, 60)
    with BrainDQN(2, directory="run", config=Settings(learning_rate=1e-30)) as brain:
        before = brain.model.get_weights()[0]
        play(brain, 20)
        assert brain.settings.gamma == 0.5
        np.testing.assert_array_equal(brain.model.get_weights()[0], before)
    for actions, config, name in ((3, None, "actions"), (2, {"dueling": False}, "dueling")):
        with pytest.raises(UserError, match=name):
            BrainDQN(actions, directory="run", config=config)


def test_a_brain_that_does_not_learn_is_greedy_and_writes_nothing():
    with started(frames_per_action=2) as brain:
        play(brain, 120)
    before = fingerprint("run")
    with BrainDQN(2, directory="run", learn=False) as brain:
        brain.setInitState(numbered_frame(0))
        assert (brain.epsilon, brain.getAction().argmax()) == (0, brain.q_values().argmax())
        brain.setPerception(numbered_frame(1), [0, 1], 0, False)
        assert brain.getAction().tolist() == [0, 1]  # a skipped frame repeats the action
        with pytest.raises(RuntimeError, match="learn=False"):
            brain.save()
    assert fingerprint("run") == before
    with pytest.raises(UserError, match="no run"):
        BrainDQN(2, directory="nowhere", learn=False)


def test_a_new_brain_takes_over_from_one_that_was_left_open():
    old = started()
    play(old, 10)
    assert tiny().timeStep == 10
    for call in (old.save, lambda: play(old, 1)):
        with pytest.raises(RuntimeError, match="took over"):
            call()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot delete a held lock")
def test_deleting_the_folder_starts_afresh_even_with_a_brain_left_open():
    play(started(), 10)
    shutil.rmtree("run")
    assert tiny().timeStep == 0


def test_an_attached_part_survives_a_resume_without_it():
    with started() as brain:
        game = flappy_bird.GameState(0)
        game.frame_step([0, 1])
        brain.attach("game", game)
    with tiny() as brain:
        play(brain, 1)
    later = flappy_bird.GameState(1)
    tiny().attach("game", later)
    np.testing.assert_equal(later.export_state(), game.export_state())


def test_a_diverging_loss_stops_and_replaces_no_checkpoint():
    with started(learning_rate=1e30, normalize=False) as brain:
        brain.save()
        before = fingerprint("run")
        with pytest.raises(DivergedError, match="learning_rate"):
            play(brain, 200)
    assert fingerprint("run") == before


def test_mistakes_in_the_loop_say_what_to_do_and_change_nothing():
    brain, frame = tiny(eyes="off"), numbered_frame(1)
    for call in (brain.getAction, lambda: brain.setPerception(frame, [1, 0], 0, False)):
        with pytest.raises(RuntimeError, match="setInitState"):
            call()
    for good in (frame, 255 * frame, frame.astype(bool), frame[..., None], 255.0 * frame):
        brain.setInitState(good)
    with pytest.raises(RuntimeError, match="setPerception"):
        brain.trainQNetwork()
    for arguments, message in [
        ((np.zeros((288, 512, 3), np.uint8), [1, 0], 0, False), r"\(288, 512, 3\).*eyes"),
        ((None, [1, 0], 0, False), "A frame must"),
        ((frame, 2, 0, False), "from 0 to 1"),
        ((frame, -1, 0, False), "from 0 to 1"),
        ((frame, 0.5, 0, False), "one-hot"),
        ((frame, [1, 1], 0, False), "one-hot"),
        ((frame, [1, 0], np.nan, False), "reward that is NaN"),
        ((frame, [1, 0], np.inf, False), "infinite"),
        ((frame, [1, 0], [1, 2], False), "reward must be one number"),
    ]:
        with pytest.raises(UserError, match=message):
            brain.setPerception(*arguments)
    assert brain.timeStep == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"config": {"gama": 0.9}}, "mean gamma"),
        ({"config": {"replay_size": 10**13}}, "memory"),
        ({"config": {"widths": [16, 32, 32, 10**6]}}, "too large with widths"),
        ({"config": {"batch_size": 8192, "stack_depth": 64}}, "Lower batch_size"),
        ({"config": {"batch_size": 8192, "widths": [1000, 4, 4, 4]}}, "Lower batch_size"),
        ({"games": 10**7}, "games"),
    ],
)
def test_bad_settings_leave_no_folder(arguments, message):
    with pytest.raises(UserError, match=message):
        BrainDQN(2, **arguments)
    assert not list(Path().iterdir())


def test_constant_frames_are_reported_and_not_trained_on(caplog):
    brain, white = tiny(), np.full((80, 80), 255, np.uint8)
    brain.setInitState(white)
    for _ in range(260):
        brain.setPerception(white, brain.getAction(), 0, False)
    assert caplog.text.count("constant") == 1
    assert brain.agent.updates == 0


@pytest.mark.parametrize("epsilon", [0, 0.1, 0.6])
def test_the_real_share_of_random_moves_is_epsilon(epsilon):
    config = {"epsilon_start": epsilon, "epsilon_end": epsilon, "warmup": 10**6}
    brain = BrainDQN(4, config=TINY_BRAIN | config, games=200, seed=0)
    frames, others = np.stack([numbered_frame(n) for n in range(200)]), []
    brain.setInitState(frames)
    for _ in range(25):
        action = brain.getAction()
        others.append(action.argmax(1) != brain.q_values().argmax(1))
        brain.setPerception(frames, action, 0, False)
    assert np.mean(others) == pytest.approx(epsilon * 3 / 4, rel=0.12)  # a random move may be best


def test_each_script_that_names_no_folder_has_its_own(monkeypatch):
    def steps_of(script, more, **keywords):
        monkeypatch.setitem(sys.modules, "__main__", SimpleNamespace(__file__=script))
        with BrainDQN(2, **keywords) as brain:
            brain.setInitState(numbered_frame(0))
            play(brain, more)
        return brain.timeStep

    assert steps_of("a.py", 3) == steps_of("player.py", 0, learn=False) == 3
    assert [steps_of(script, 5) for script in ("b.py", "other/b.py", "a.py", "b.py")] == [
        5,
        5,
        8,
        10,
    ]
    assert steps_of("other/b.py", 0, learn=False) == 5
    with pytest.raises(UserError, match="several runs"):
        steps_of("player.py", 0, learn=False)


@pytest.mark.parametrize("state", [{"a": object()}, {"a": [np.zeros(2)]}, {1: np.zeros(2)}, 7])
def test_a_part_that_cannot_be_saved_is_refused_at_once(state):
    with pytest.raises(UserError, match="'mine' cannot be saved"):
        tiny().attach("mine", SimpleNamespace(export_state=lambda: state))


def test_a_part_that_goes_bad_later_loses_no_training(caplog):
    state = {}
    with started() as brain:
        brain.attach("mine", SimpleNamespace(export_state=lambda: state))
        play(brain, 5)
        state["new"] = object()
    assert (newest_step("run"), "saved without it" in caplog.text) == (5, True)


def test_brains_with_one_seed_are_alike_in_several_threads():
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(lambda name: tiny(name).model.get_weights(), "abcd")
    for weights in others:
        np.testing.assert_equal(weights, first)


def test_the_loop_logs_its_episodes_for_plot():
    for steps in (10, 20):
        with tiny() as brain:
            if not brain.resumed:
                brain.setInitState(numbered_frame(0))
            play(brain, steps)
    assert brain.recent_score == 3.5
    episodes = [
        (row["step"], row["score"], row["decisions"]) for row in read_rows(Path("run/episodes.csv"))
    ]
    assert episodes == [(step, 3.5, 7) for step in (7, 14, 21, 28)]
    assert read_metrics(Path("run"))["step"].tolist() == [30]
    assert command(ANY_GAME, "plot", "run") == 0


def test_a_gpu_computes_in_full_and_can_be_passed_over_at_any_time(monkeypatch):
    assert not backend.tf.config.experimental.tensor_float_32_execution_enabled()
    monkeypatch.setattr(backend, "HAS_GPU", True)  # TensorFlow has long been in use
    monkeypatch.setattr(backend, "_wanted", "auto")
    assert backend.device() == "GPU"
    backend.choose_device("cpu")
    with started() as brain:
        play(brain, 60)
    assert (brain.device, brain.agent.updates > 0) == ("CPU", True)


def test_a_part_that_fails_with_an_oserror_costs_no_training(caplog):
    class Part:
        def export_state(self):
            return {"level": Path("level.txt").read_text()}

    Path("level.txt").write_text("1")
    with BrainDQN(2, config=TINY_BRAIN) as brain:
        brain.attach("game", Part())
        brain.setInitState(numbered_frame(0))
        play(brain, 5)
        Path("level.txt").unlink()
    assert ("saved without it" in caplog.text, BrainDQN(2).timeStep) == (True, 5)


def test_an_attached_part_comes_back_just_as_it_was():
    state = {"z": [(1, 2)], "m": np.ones(1), "a": {(0, 1): {3}, 2: None}, "b": {"c/d": 1}}
    state["number"], restored = np.float32(0.1), []
    part = SimpleNamespace(export_state=lambda: state, restore_state=restored.append)
    with started() as brain:
        brain.attach("mine", part)
    tiny().attach("mine", part)
    assert repr(restored) == repr([state])


def test_a_key_that_a_part_has_gained_keeps_its_present_value(caplog):
    with started() as brain:
        brain.attach("mine", SimpleNamespace(export_state=lambda: {"x": 1}))
    seen = []
    later = SimpleNamespace(
        export_state=lambda: {"x": 0, "lives": 3},
        restore_state=lambda state: seen.append((state["x"], state["lives"])),
    )
    tiny().attach("mine", later)
    assert (seen, "without 'lives'" in caplog.text) == ([(1, 3)], True)


def test_a_grey_screen_that_began_in_black_and_white_gets_eyes_or_is_still_seen(caplog):
    grey = np.where(numbered_frame(5), 255, 90).astype(np.uint8)
    early, late = started("early", survey=20), started("late")
    play(early, 3)
    play(late, 60)
    for brain in (early, late):
        brain.setPerception(grey, 0, 0, False)
    assert (early.settings.eyes, late.settings.eyes) == ("on", "off")
    assert (numbers_in(late.actor.stacks())[0][-1], "commonest" in caplog.text) == (5, True)


def test_no_illegal_move_is_played_at_random_or_greedily_and_a_resume_is_exact():
    def play_legally(folder, steps):
        config = TINY_BRAIN | {"epsilon_decisions": 100, "longest_hold": 4}
        with BrainDQN(4, directory=folder, config=config, seed=0) as brain:
            if not brain.resumed:
                brain.setInitState(numbered_frame(0))
            for step in range(brain.timeStep, steps):
                legal = np.roll([1, 1, 0, 0], step)
                action = brain.getAction(legal=legal)
                assert action @ legal == 1
                brain.setPerception(numbered_frame(step), action, action[0], step % 7 == 0)
        return brain

    brain = play_legally("straight", 200)
    play_legally("stopped", 90), play_legally("stopped", 200)
    np.testing.assert_equal(whole_state("stopped"), whole_state("straight"))
    for mask, message in (([0, 0, 0, 0], "No action is legal"), ([2, 3], "one truth value")):
        with pytest.raises(UserError, match=message):
            brain.getAction(legal=mask)


def test_eager_agrees_with_the_fast_way_and_shows_numbers_in_the_loss(monkeypatch):
    real, seen = loss.q_learning_loss, []
    with started("fast", optimizer="adam") as fast:
        play(fast, 120)
    monkeypatch.setattr(
        loss, "q_learning_loss", lambda q, *a: seen.append(q.numpy()) or real(q, *a)
    )
    with started("eager", optimizer="adam", eager=True) as eager:
        play(eager, 120)
    assert len(seen) == eager.agent.updates == 10
    for ours, theirs in zip(eager.model.get_weights(), fast.model.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=2e-5)
