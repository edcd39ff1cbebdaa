from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import TINY_BRAIN

from brain import Settings, frames, loss, schedules, values
from brain.backend import private
from brain.backend.fast_path import FastPath
from brain.backend.tensorflow import keras, tf
from brain.building import build_model
from brain.checkpoint.metadata import Metadata
from brain.dqn import Agent
from brain.network import build_network
from brain.optimizer import Optimizer, hidden_kernels, orthogonalized
from brain.q_function import PlainPath, QFunction
from brain.replay import Batch, Decision
from game import flappy_bird, pacman

layers = keras.layers


def metadata(**settings):
    return Metadata(actions=2, settings=Settings(**TINY_BRAIN | settings))


def agent_for(about):
    return Agent(lambda: build_model(about), about.settings)


def function_for(about, network=None):
    return QFunction(build_model(about, network), about.settings)


def update(agent, replay):
    agent.replay = replay
    agent.update()


def batch_of(states, reward=1.0, discount=0.5):
    ones = np.ones(len(states), np.float32)
    actions, legal = np.zeros(len(states), np.int32), np.ones((len(states), 2), bool)
    columns = reward * ones, discount * ones, states[::-1], legal, ones, -np.inf * ones
    return Batch(states, actions, *columns, None, None)


class OneBatch:
    """A replay that always gives the same batch, and keeps the errors that it is told."""

    def __init__(self, *arguments, **keywords):
        self.batch, self.scale = batch_of(*arguments, **keywords), SimpleNamespace(unit=1)

    def sample(self, *_, less):
        return self.batch

    def horizon(self):
        return 0.5, 1

    def update_priorities(self, batch, errors):
        self.errors = errors


def gradients_of(agent, stacks):
    found = []
    agent.optimizer.step = lambda gradients, rate: found.extend(gradients)
    update(agent, OneBatch(stacks))
    return found


def stacks_of(kind):
    rng = np.random.default_rng(0)
    if kind == "noise":
        return rng.integers(256, size=(6, 4, 800), dtype=np.uint8)
    games = {"flappy": flappy_bird, "pacman": pacman}[kind].Games(6, 0)
    seen = []
    for _ in range(16):
        games.step(rng.integers(2, size=6))
        seen.append(frames.pack(games.frames(), Settings()))
    return np.stack(seen[-4:], axis=1)


def weights(function):
    return np.concatenate([array.ravel() for array in function.model.get_weights()])


@pytest.mark.parametrize(("choose_by", "first_error"), [([9.0, 0], 4.0), ([0, 9.0], 2.0)])
def test_the_loss_worked_out_by_hand(choose_by, first_error):
    """Row one's target is 1 + 0.5 * (10 or 6), as the chooser prefers. Row two is terminal."""
    mean, errors = loss.q_learning_loss(
        q_values=tf.constant([[1.0, 2], [3, 4]]),
        next_q_values=tf.constant([[10.0, 6], [7, 8]]),
        next_q_to_choose_by=tf.constant([choose_by, [0, 1]]),
        batch=SimpleNamespace(
            actions=tf.constant([1, 0]),
            rewards=tf.constant([1.0, -1]),
            discounts=tf.constant([0.5, 0]),
            next_legal=tf.constant(True),
            weights=tf.constant([1, 0.5]),
            shown_returns=tf.constant([-np.inf, -np.inf]),
        ),
    )
    assert errors.numpy().tolist() == [first_error, -4]
    assert mean.numpy() == (first_error**2 + 0.5 * 16) / 2


@pytest.mark.parametrize(
    ("settings", "next_value"),
    [({}, 8), ({"double": True}, 4), ({"target_network": False}, 3)],
)
def test_which_network_chooses_and_values_the_next_action(settings, next_value):
    agent = agent_for(metadata(dueling=False, **settings))
    for function, q_values in ((agent.online, [3, 1]), (agent.target, [4, 8])):
        zeros = [np.zeros_like(array) for array in function.model.get_weights()]
        function.set_weights([*zeros[:-1], np.array(q_values)])
    replay = OneBatch(stacks_of("noise"))
    update(agent, replay)
    assert replay.errors.tolist() == [1 + 0.5 * next_value - 3] * 6


def test_a_dueling_head_adds_the_value_to_centred_advantages():
    function = function_for(metadata())
    for weight in function.model.weights:
        biases = {(1,): [10], (2,): [3, 1]}
        weight.assign(biases.get(tuple(weight.shape), np.zeros(weight.shape)))
    assert function(stacks_of("noise"))[0].tolist() == [11, 9]


def test_an_update_moves_only_the_online_network_and_the_others_follow_when_due():
    agent = agent_for(metadata(target_every=3, target_rate=1, average_rate=0.1, ramp_updates=0))
    replay, start = OneBatch(stacks_of("flappy")), weights(agent.online)
    assert (weights(agent.target) == start).all()
    agent.updates, synced = 96, []
    for _ in range(8):
        assert (weights(agent.average) == start).all()
        update(agent, replay)
        synced.append((weights(agent.target) == weights(agent.online)).all())
    assert synced == [False, False, True] * 2 + [False, False]
    expected = start + (1 - 0.9**8) * (weights(agent.online) - start)
    assert weights(agent.average) == pytest.approx(expected, abs=1e-6)


def test_the_average_forgets_the_first_weights_at_once():
    agent, replay = agent_for(metadata(ramp_updates=0)), OneBatch(stacks_of("flappy"))
    start = weights(agent.online)
    for updates in range(1, 41):
        update(agent, replay)
        if updates in (1, 8, 40):
            lag = np.linalg.norm(weights(agent.average) - weights(agent.online))
            assert lag < 0.2 * np.linalg.norm(start - weights(agent.online))


@pytest.mark.parametrize("actions", [1, 2, 16, 18])
@pytest.mark.parametrize("widths", [(4, 4, 4, 16), (16, 18, 300, 512)])
@pytest.mark.parametrize("dueling", [False, True])
def test_muon_gets_the_four_hidden_kernels_whatever_their_widths(actions, widths, dueling):
    model = build_network(actions, Settings(widths=widths, dueling=dueling))
    assert hidden_kernels(model, actions) == (0, 2, 4, 6)


def test_the_optimizer_gives_muons_step_to_those_kernels_alone():
    """Adam's first step is the same size everywhere, and Muon's is not."""
    agent = agent_for(Metadata(actions=18, settings=Settings(widths=(4, 4, 4, 300), dueling=False)))
    model, rng = agent.online.model, np.random.default_rng(0)
    before = model.get_weights()
    gradients = [rng.uniform(1, 2, each.shape).astype("float32") for each in before]
    agent.optimizer.step(gradients, 0.1)
    by_adam = [
        np.allclose(a - b, 0.1, atol=1e-4) for a, b in zip(before, model.get_weights(), strict=True)
    ]
    assert by_adam == [False, True] * 4 + [True, True]


def test_stretching_keeps_small_values_and_the_order_and_has_its_slope():
    outputs = tf.range(-70.0, 70.0, 0.3)
    with tf.GradientTape() as tape:
        tape.watch(outputs)
        q_values = values.stretched(outputs)
    small = np.abs(outputs) <= 8
    assert (q_values[small] == outputs[small]).numpy().all()
    assert (np.diff(q_values) > 0).all()
    np.testing.assert_allclose(tape.gradient(q_values, outputs), values.slope_at(q_values), 1e-4)


def test_our_adam_is_kerass():
    ours, theirs = keras.Variable([1.0, -2.0]), keras.Variable([1.0, -2.0])
    model = SimpleNamespace(trainable_weights=[ours])
    adam, reference = Optimizer(model, Settings(adam_epsilon=1e-7), ()), keras.optimizers.Adam(0.1)
    for gradient in ([1.0, 2.0], [-3.0, 0.5], [0.1, 0.0]):
        adam.step([tf.constant(gradient)], 0.1)
        reference.apply([tf.constant(gradient)], [theirs])
    assert ours.numpy() == pytest.approx(theirs.numpy(), abs=1e-5)


def test_muon_evens_out_singular_values_and_keeps_directions():
    left, right = (np.linalg.qr(np.random.default_rng(0).normal(size=(n, 4)))[0] for n in (9, 4))
    evened = orthogonalized(tf.constant(left * [30, 10, 3, 1] @ right.T, tf.float32), 2.0)
    assert left.T @ evened.numpy() @ right == pytest.approx(2 * np.eye(4), rel=0.35, abs=1e-3)


def test_muons_step_stays_small_as_a_dead_layers_momentum_fades():
    matrix = np.random.default_rng(0).normal(size=(300, 16))
    for power in range(46):
        assert np.abs(orthogonalized(tf.constant(matrix / 10.0**power, tf.float32), 1.0)).max() < 1


@pytest.mark.parametrize("epsilon", [0, 0.2, 1])
def test_held_random_actions_keep_to_epsilon(epsilon):
    steps = range(0, 128 * 500, 500)
    drawn = np.array(
        [schedules.random_actions(0, step, epsilon, (500, 9), None, 64) for step in steps]
    )
    assert (drawn >= 0).mean() == pytest.approx(epsilon, rel=0.1)
    held_throughout = (drawn[:64] == drawn[0]).all(axis=0) & (drawn[0] >= 0)
    assert held_throughout.mean() == pytest.approx(epsilon / 4, rel=0.4)


def test_schedules():
    settings = Settings(epsilon_end=0, epsilon_decisions=10, learning_rate=1, decay_updates=100)
    assert [schedules.epsilon(settings, step) for step in (0, 5, 99)] == [1, 0.5, 0]
    assert [schedules.learning_rate(settings, update) for update in (0, 300)] == [0.01, 0.25]


@pytest.mark.parametrize("kind", ["flappy", "pacman", "noise"])
def test_the_fast_path_has_the_plain_values_and_gradients(kind, monkeypatch):
    fast, plain = (agent_for(metadata(eager=not on, initial_bias=0.1)) for on in (True, False))
    stacks = stacks_of(kind)
    assert (fast.online.goes_fast(stacks), plain.online.goes_fast(stacks)) == (
        kind != "noise",
        False,
    )
    monkeypatch.setattr("brain.q_function.repeat_enough", lambda _: True)  # right on noise too
    expected = plain.online.model(frames.unpack(stacks, Settings()).astype("float32"))
    np.testing.assert_allclose(fast.online(stacks), expected, atol=1e-5)
    gradients = [gradients_of(agent, stacks) for agent in (fast, plain)]
    for ours, theirs in zip(*gradients, strict=True):
        assert np.abs(theirs).max() > 0
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-4)


def edited(first=None, pool=None, skip=False, scale=None):
    def network(actions):
        pixels = keras.Input((80, 80, 4))
        options = {"kernel_size": 8, "strides": 4, "padding": "same", "activation": "relu"}
        convolved = layers.Conv2D(3, **options | (first or {}))(
            layers.Rescaling(*scale)(pixels) if scale else pixels
        )
        x = layers.Flatten()((pool or layers.MaxPooling2D)(2)(convolved))
        if skip:
            x = layers.Concatenate()([x, layers.GlobalAveragePooling2D()(convolved)])
        return keras.Model(pixels, layers.Dense(actions)(x))

    return network


def sequential(actions):
    first = layers.Conv2D(3, 8, 4, "same"), layers.MaxPooling2D()
    return keras.Sequential([*first, layers.Flatten(), layers.Dense(actions)])


@pytest.mark.parametrize(
    ("network", "path"),
    [
        (edited({"activation": "tanh"}), FastPath),
        (edited({"padding": "valid"}), PlainPath),
        (edited({"kernel_size": 6}), PlainPath),
        (edited(pool=layers.AveragePooling2D), PlainPath),
        (edited(skip=True), PlainPath),
        (edited({"activation": "gelu"}), PlainPath),  # it does not rise throughout
        (edited(scale=(3, 0)), FastPath),
        (edited(scale=(-3, 0)), PlainPath),
        (edited(scale=(3, 1)), PlainPath),
        (sequential, FastPath),
    ],
)
def test_an_edit_of_the_network_always_takes_effect(network, path):
    function = function_for(Metadata(actions=2, own_network=True), network)
    stacks = stacks_of("pacman")
    expected = function.model(frames.unpack(stacks, Settings()).astype("float32"))
    assert type(function.path(function.goes_fast(stacks))) is path
    np.testing.assert_allclose(function(stacks), expected, atol=1e-4)


def test_an_edit_of_the_loss_takes_effect(monkeypatch):
    monkeypatch.setattr(loss, "q_learning_loss", lambda q, *_: (0 * q[0, 0] + 7, q[:, 0]))
    agent = agent_for(metadata())
    update(agent, OneBatch(stacks_of("noise")))
    assert agent.loss == 7


def test_resnet18_fits_a_small_replay_and_acts_by_what_it_learned():
    seen = {"frame_shape": (16, 16, 3), "frame_type": "uint8", "stack_depth": 1}
    seen |= {"optimizer": "adam", "learning_rate": 1e-3}  # as in the recipe
    agent = agent_for(
        metadata(architecture="resnet18", dueling=False, ramp_updates=0, decay_updates=20, **seen)
    )
    assert agent.online.model.count_params() == pytest.approx(11.2e6, rel=0.01)
    states = np.random.default_rng(0).integers(256, size=(8, 1, 768), dtype=np.uint8)
    payments = np.linspace(-1, 1, 8, dtype=np.float32)
    for _ in range(70):
        update(agent, OneBatch(states, payments, discount=0))
    one_by_one = [agent.online(state[None])[0, 0] for state in states]
    assert one_by_one == pytest.approx(payments, abs=0.25)


def test_tensorflow_still_has_the_private_call_that_skips_its_checks():
    """If this fails after an upgrade, mend brain/backend/private.py."""
    offset = tf.Variable(2.0)
    graph = tf.function(lambda x: x + offset).get_concrete_function(tf.TensorSpec(()))
    assert [each.numpy() for each in private.unchecked_call(graph)(tf.constant(3.0))] == [5]


def test_keras_still_has_the_private_count_of_a_tensors_readers():
    """If this fails after an upgrade, mend brain/backend/private.py."""
    tensor = layers.Dense(1)(keras.Input((1,)))
    for readers in range(3):
        assert private.readers_of(tensor) == readers
        layers.Dense(1)(tensor)


def test_an_illegal_next_move_is_never_valued():
    agent = agent_for(metadata(dueling=False))
    zeros = [np.zeros_like(array) for array in agent.online.model.get_weights()]
    agent.set_weights([*zeros[:-1], np.array([2, 6])])
    replay = OneBatch(stacks_of("noise"))
    replay.batch.next_legal[:3, 1] = False
    update(agent, replay)
    assert replay.errors.tolist() == [1 + 0.5 * 2 - 2] * 3 + [1 + 0.5 * 6 - 2] * 3


def test_an_update_moves_the_played_actions_value_towards_its_target_and_no_other():
    agent = agent_for(metadata(dueling=False, optimizer="adam", ramp_updates=0))
    stacks, bias = stacks_of("flappy"), agent.online.model.weights[-1]
    update(agent, OneBatch(stacks, reward=5, discount=0))
    assert np.sign(bias.numpy()).tolist() == [1, 0]


def test_the_agent_runs_alone_and_writes_nothing():
    """Action 1 pays, and ends the episode."""
    settings = Settings(**TINY_BRAIN, update_every=4, epsilon_decisions=200, epsilon_end=0)
    agent = Agent(lambda: build_model(Metadata(actions=2, settings=settings)), settings, games=4)
    agent.begin(seen := stacks_of("flappy")[:4, 0])
    for _ in range(100):
        actions, yes = agent.choose(), np.ones(4, bool)
        agent.store(Decision(actions, 1.0 * actions, yes, ~yes), seen)
        agent.learn()
    assert (agent.updates, agent.choose().tolist(), list(Path().iterdir())) == (90, [1] * 4, [])


def test_the_actors_stack_begins_anew_with_each_episode_and_its_q_values_are_never_stale():
    agent, stacks = (
        agent_for(metadata(warmup=0, update_every=1, ramp_updates=0)),
        stacks_of("noise"),
    )
    agent.begin(stacks[0, :1])
    for frame, ended in ((1, False), (2, True)):
        decision = Decision(np.array([0]), np.array([1.0]), np.array([ended]), np.array([False]))
        agent.store(decision, stacks[0, frame][None])
    np.testing.assert_array_equal(agent.actor.stacks(), stacks[:1, [2, 2, 2, 2]])
    before = agent.actor.q_values()
    agent.learn()
    assert (agent.actor.q_values() != before).all()


def test_a_step_of_the_optimizer_goes_against_the_gradient():
    agent = agent_for(metadata())
    model, rng = agent.online.model, np.random.default_rng(0)
    before = model.get_weights()
    gradients = [rng.normal(size=each.shape).astype("float32") for each in before]
    agent.optimizer.step(gradients, 0.1)
    for old, new, gradient in zip(before, model.get_weights(), gradients, strict=True):
        assert ((new - old) * gradient).sum() < 0
