import copy

import numpy as np
import pytest
from helpers import numbered_frame, numbers_in
from hypothesis import given
from hypothesis import strategies as st

from brain import Settings, frames
from brain.replay import Decision, PrioritizedReplay, Replay
from brain.rewards import RewardScale
from brain.sum_tree import SumTree

GAMES = 2
step = st.tuples(
    st.integers(0, 3),
    st.sampled_from([True, True, False]),
    st.sampled_from([-1.0, 0.0, 2.0]),
    st.sampled_from(["", "", "", "terminal", "truncated"]),
)


def packed(*numbers):
    return frames.pack(np.stack([numbered_frame(n) for n in numbers]), Settings())


def filled(kind, settings, rounds):
    """Game g's frame at time t carries the number 2t + g."""
    replay = kind(settings, GAMES, 4)
    replay.start(packed(0, 1))
    for time, steps in enumerate(rounds, 1):
        action, greedy, reward, ending = map(np.array, zip(*steps, strict=True))
        decision = Decision(action, reward, ending == "terminal", ending == "truncated", greedy)
        replay.store(decision, packed(2 * time, 2 * time + 1))
    return replay


def naive(rounds, game, settings):
    """Every transition of one game, from plain lists: {time: (state, action, reward, ...)}."""
    steps, stacks = [each[game] for each in rounds], [[game] * 4]
    for time, (*_, ending) in enumerate(steps, 1):
        frame = 2 * time + game
        stacks.append([frame] * 4 if ending else [*stacks[-1][1:], frame])
    found = {}
    for time in range(len(steps)):
        total, discount, end = 0, 1, time
        for _, greedy, reward, ending in steps[time : time + settings.n_steps]:
            if end > time and not greedy:
                break
            total += discount * reward
            discount *= 0 if ending == "terminal" else settings.gamma
            end += ending != "truncated"  # its last state stands in for the one never shown
            if ending:
                break
        found[time] = stacks[time], steps[time][0], total, discount, stacks[end]
    return found


@pytest.mark.parametrize("kind", [Replay, PrioritizedReplay])
@given(rounds=st.lists(st.tuples(step, step), max_size=30), n_steps=st.integers(1, 4))
def test_the_replay_equals_a_naive_list(kind, rounds, n_steps):
    settings = Settings(replay_size=12, n_steps=n_steps, gamma=0.5, batch_size=256)
    batch = filled(kind, settings, rounds).sample(np.random.default_rng(0))
    expected = {
        (time, game): transition
        for game in range(GAMES)
        for time, transition in naive(rounds, game, settings).items()
        if time >= len(rounds) - 12 // GAMES
    }
    sampled = {}
    if batch:
        columns = batch.actions, batch.rewards, batch.discounts, numbers_in(batch.next_states)
        rows = zip(numbers_in(batch.states), *columns, strict=True)
        sampled = dict(zip(zip(batch.times, batch.games, strict=True), rows, strict=True))
    assert sampled == expected


@pytest.mark.parametrize(
    ("every", "ahead", "gamma", "n_steps"),
    [(100, 3, 0.98, 7), (10, 3, 1 - 1 / 30, 5), (2, 3, 0.95, 4), (2, 0, 0.98, 7)],
)
def test_the_horizon_is_shorter_where_rewards_come_often(every, ahead, gamma, n_steps):
    settings = Settings(gamma=0.98, n_steps=7, rewards_ahead=ahead, replay_size=392)
    rewards = [1.0] * 200 + [time % every == 0 for time in range(200)]  # the first are forgotten
    replay = filled(Replay, settings, [[(0, True, reward, "")] * 2 for reward in rewards])
    resumed = Replay(settings, GAMES, 4)
    resumed.restore_state(replay.export_state())
    for each in (replay, resumed):
        batch = each.batch(np.array([300]), np.array([0]))
        assert batch.discounts == pytest.approx(gamma**n_steps)


@pytest.mark.parametrize("rounds", [3, 30])
def test_a_resume_holds_the_frames_once(rounds):
    settings = Settings(replay_size=12)
    replay = filled(Replay, settings, [[(0, True, 0.0, "")] * 2] * rounds)
    read = copy.deepcopy(replay.export_state())
    resumed, twin = Replay(settings, GAMES, 4), Replay(settings, GAMES, 4)
    resumed.restore_state(read)
    twin.restore_state(replay.export_state())
    assert np.shares_memory(resumed.ring.frames, read["ring"]["frames"])
    assert not np.shares_memory(twin.ring.frames, replay.ring.frames)
    np.testing.assert_equal([resumed.ring.frames, twin.ring.frames], [replay.ring.frames] * 2)


def test_fifty_thousand_steps_take_under_50_mb():
    replay = Replay(Settings(replay_size=50_000), 64, 2)
    assert replay.ring.frames.nbytes + replay.records.nbytes < 50e6


def test_a_game_that_is_given_up_teaches_nothing():
    replay = filled(Replay, Settings(batch_size=64, n_steps=3), [[(0, True, 1.0, "")] * 2])
    replay.start(packed(8, 9))
    batch = replay.sample(np.random.default_rng(0))
    assert (set(batch.times), set(batch.rewards)) == ({0}, {1})


@pytest.mark.parametrize(("reward", "learned"), [(0.002, 2), (-5, -5), (100, 1)])
def test_rewards_are_counted_in_a_power_of_ten(reward, learned):
    replay = filled(Replay, Settings(), [[(0, True, reward, "")] * 2])
    assert replay.sample(np.random.default_rng(0)).rewards[0] == pytest.approx(learned)


@pytest.mark.parametrize(
    ("before_learning", "later", "unit"),
    [
        ([1] * 60 + [1000], [], 1),  # a one-off
        ([1] * 60, [100] * 60, 1),  # large ones are reached by stretching
        ([1] * 60, [1000] * 60, 10),  # up to a point
        ([0.01] * 60 + [1] * 9, [], 0.1),  # the small ones stay visible
        ([100] * 60, [0.1] * 60, 1),  # even when they come late
        ([], [1000] + [1] * 60, 1),
    ],
)
def test_the_unit_suits_the_common_rewards(before_learning, later, unit):
    found = RewardScale(Settings())
    for has_learned, rewards in ((False, before_learning), (True, later)):
        for reward in rewards:
            found.count(np.array([reward, 0]), has_learned)
    assert found.unit == pytest.approx(unit)


def test_a_freak_reward_is_cut_down_until_it_has_come_eight_times():
    scale = RewardScale(Settings(scale_rewards=False))
    scale.count(np.array([1.0] * 999 + [-100] * 7), True)
    assert scale.in_units(np.array([1, 2, -100.0])).tolist() == [1, 2, -3]
    scale.count(np.array([100.0]), True)
    assert scale.in_units(np.array([1, 2, -100.0])).tolist() == [1, 2, -100]


def test_the_sum_tree_samples_in_proportion():
    tree, priorities, rng = SumTree(6), np.array([1, 0, 2, 5, 0, 2.0]), np.random.default_rng(0)
    tree[np.arange(6)] = priorities
    slots = np.concatenate([tree.sample(7, rng) for _ in range(3000)])
    assert np.bincount(slots) / len(slots) == pytest.approx(priorities / 10, abs=0.01)
    assert not {1, 4} & set(slots)


def test_priorities_and_importance_weights_worked_out_by_hand():
    settings = Settings(priority_exponent=0.5, batch_size=1000)
    replay = filled(PrioritizedReplay, settings, [[(0, True, 0.0, "")] * 2])
    replay.update_priorities(replay.batch(np.array([0, 0]), np.array([0, 1])), np.array([1, -16]))
    batch = replay.sample(np.random.default_rng(0), beta=0.5)
    assert np.bincount(batch.games) == pytest.approx([200, 800], abs=1)  # 1 : sqrt(16)
    assert batch.weights == pytest.approx(np.where(batch.games, 0.5, 1))  # (1 / 4) ** 0.5


@pytest.mark.parametrize(
    ("shape", "kind"), [((80, 80), "binary"), ((5, 3, 6), "binary"), ((5, 3, 3), "uint8")]
)
@pytest.mark.parametrize("depth", [2, 4])
def test_packing_and_unpacking_lose_nothing(shape, kind, depth):
    settings = Settings(frame_shape=shape, frame_type=kind, stack_depth=depth)
    stack = np.random.default_rng(0).integers(2 if kind == "binary" else 256, size=(depth, *shape))
    state = frames.unpack(frames.pack(stack.astype(np.uint8), settings)[None], settings)
    np.testing.assert_array_equal(state[0], np.dstack(stack))


@pytest.mark.parametrize("kind", [Replay, PrioritizedReplay])
def test_a_time_limit_goes_on_from_the_true_last_state_and_the_newest_step_waits_for_its_mask(kind):
    settings = Settings(n_steps=2, gamma=0.5, batch_size=64, replay_size=6)
    replay, no, yes = kind(settings, 1, 2), np.array([False]), np.array([True])
    replay.start(packed(0))
    for time, cut in enumerate([no, yes, no, no]):
        last = {0: (packed(99)[0], np.array([[False, True]]))}
        decision = Decision(np.array([0]), np.array([1.0]), no, cut, True)
        replay.store(decision, packed(time + 1), np.array([[True, time != 3]]), last)
    resumed = kind(settings, 1, 2)
    resumed.restore_state(copy.deepcopy(replay.export_state()))
    batch = resumed.sample(np.random.default_rng(0))
    columns = numbers_in(batch.next_states), batch.next_legal.tolist(), batch.discounts
    assert dict(zip(batch.times, zip(*columns, strict=True), strict=True)) == {
        0: ([0, 0, 1, 99], [False, True], 0.25),
        1: ([0, 0, 1, 99], [False, True], 0.5),
        2: ([2, 2, 2, 3], [True, False], 0.5),
    }
    for _ in range(12):  # its slot is used again, for a limit whose last state is not shown
        replay.store(decision._replace(truncated=yes), packed(7), np.ones((1, 2), bool))
    assert 99 not in np.ravel(numbers_in(replay.sample(np.random.default_rng(0)).next_states))
