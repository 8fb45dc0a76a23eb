import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sonic_agents.algorithms.rainbow.priorities import SumTree
from sonic_agents.algorithms.rainbow.replay import Replay, bytes_per_slot
from sonic_agents.config.env import EnvParams
from support.configs import configured

PARAMS = configured("rainbow", prioritized=True).train_params


def make(lanes=1, stack=2, color=False, **values):
    env = EnvParams(frame_size=(8, 9), stack=stack, color=color)
    return Replay(PARAMS.model_copy(update=values), env, lanes, seed=0), env


def stacked(numbers, env):
    """An observation whose frames spell out these numbers."""
    shape = env.frame_shape
    frames = [np.random.default_rng(n).integers(256, size=shape, dtype=np.uint8) for n in numbers]
    return np.concatenate(frames, axis=2)


def fill(replay, env, rewards, terminated=False):
    replay.begin(0, stacked([0, 0], env))
    for t, reward in enumerate(rewards):
        replay.add(0, t, reward, stacked([t, t + 1], env), terminated and t == len(rewards) - 1)


@pytest.mark.parametrize(
    ("terminated", "discounts"), [(True, [0.125, 0, 0, 0]), (False, [0.125, 0.125, 0.25, 0.5])]
)
def test_n_step_returns_by_hand_where_a_time_limit_bootstraps_and_a_death_does_not(
    terminated, discounts
):
    replay, env = make(n_step=3, buffer_size=20)
    fill(replay, env, [1, 2, 4, 16], terminated)
    replay.begin(0, stacked([9, 9], env))
    replay.add(0, 0, 1000, stacked([9, 8], env), False)
    batch = replay.read(replay.slots, gamma=0.5)
    assert batch.returns.tolist() == [1 + 1 + 1, 2 + 2 + 4, 4 + 8, 16]
    assert batch.discounts.tolist() == discounts
    assert (batch.next_observations[0] == stacked([2, 3], env)).all()
    assert (batch.next_observations[1:] == stacked([3, 4], env)).all()


def test_priorities_and_importance_weights_by_hand():
    values = {"priority_alpha": 0.5, "priority_beta": 0.5, "priority_epsilon": 0.1}
    replay, env = make(n_step=1, buffer_size=20, **values)
    fill(replay, env, [0, 0, 0])
    replay.set_errors(np.arange(3), np.array([0.9, 15.9, 80.9]))  # Priorities 1, 4 and 9.
    slots, weights = replay.draw(14)
    assert np.bincount(slots).tolist() == [1, 4, 9]
    assert weights[[0, 1, -1]] == pytest.approx([1, 1 / 2, 1 / 3])
    replay.add(0, 0, 0, stacked([0, 0], env), False)  # A new one has the highest so far.
    assert np.bincount(replay.draw(23)[0]).tolist() == [1, 4, 9, 9]


def test_without_priorities_every_transition_is_alike():
    replay, env = make(n_step=1, buffer_size=20, prioritized=False)
    fill(replay, env, [0, 0, 0])
    replay.set_errors(np.arange(3), np.array([0, 5, 100]))
    slots, weights = replay.draw(12)
    assert (np.bincount(slots).tolist(), set(weights)) == ([4, 4, 4], {1})


@given(st.sampled_from([1, 63, 64, 65, 4096, 4097]), st.integers(0, 999))
def test_the_tree_agrees_with_a_running_sum(size, seed):
    rng, tree, plain = np.random.default_rng(seed), SumTree(size), np.zeros(size)
    for _ in range(3):
        slots = np.unique(rng.integers(size, size=50))
        plain[slots] = rng.random(len(slots)) * (rng.random(len(slots)) < 0.7)
        plain[slots[0]] = 0.5
        tree.set(slots, plain[slots])
        shares = rng.random(20)
        assert tree.total == pytest.approx(plain.sum())
        assert (tree.find(shares) == plain.cumsum().searchsorted(shares * plain.sum())).all()
        assert plain[tree.find(np.array([0.0, 1.0]))].all()


@settings(max_examples=120)
@given(
    lanes=st.integers(1, 3),
    stack=st.integers(1, 4),
    n_step=st.integers(1, 4),
    spare=st.integers(0, 6),
    color=st.booleans(),
    seed=st.integers(0, 9999),
)
def test_the_buffer_agrees_with_a_list_of_transitions(lanes, stack, n_step, spare, color, seed):
    length, rng = stack + n_step + 1 + spare, np.random.default_rng(seed)
    replay, env = make(lanes, stack, color, n_step=n_step, buffer_size=length * lanes)
    episodes, written, numbers = [[] for _ in range(lanes)], [0] * lanes, iter(range(999))

    def observation(episode, t):
        return stacked([episode["frames"][max(0, t - k)] for k in reversed(range(stack))], env)

    def begin(lane):
        episode = {"frames": [next(numbers)], "steps": [], "start": written[lane], "end": None}
        episodes[lane].append(episode)
        written[lane] += 1
        replay.begin(lane, observation(episode, 0))

    def expected():
        for lane, episode in ((n, e) for n in range(lanes) for e in episodes[n]):
            for t, (action, _) in enumerate(episode["steps"]):
                rewards = [reward for _, reward in episode["steps"][t : t + n_step]]
                complete = episode["end"] or len(rewards) == n_step
                if complete and episode["start"] + t - (stack - 1) >= written[lane] - length:
                    k = len(rewards)
                    died = episode["end"] == "death" and t + k == len(episode["steps"])
                    total = sum(reward / 2**i for i, reward in enumerate(rewards))
                    now, later = (observation(episode, at).tobytes() for at in (t, t + k))
                    yield now, action, total, 0 if died else 0.5**k, later

    for lane in range(lanes):
        begin(lane)
    for count in range(4 * length * lanes):
        lane = int(rng.integers(lanes))
        episode, end = episodes[lane][-1], rng.choice([None, "death", "limit"], p=[0.8, 0.1, 0.1])
        episode["steps"].append((int(rng.integers(256)), float(rng.integers(-9, 10))))
        episode["frames"].append(next(numbers))
        written[lane] += 1
        now = observation(episode, len(episode["steps"]))
        replay.add(lane, *episode["steps"][-1], now, end == "death")
        if end:
            episode["end"] = end
            begin(lane)
        if count % 5 == 0:
            wanted = sorted(expected())
            assert replay.is_empty == (not wanted)
            if wanted:
                rows = zip(*replay.read(replay.slots, 0.5), strict=True)
                assert (
                    sorted((o.tobytes(), a, r, d, n.tobytes()) for o, a, r, d, n in rows) == wanted
                )
                assert set(replay.draw(16)[0]) <= set(replay.slots)


def test_half_a_million_transitions_of_84x84x4_fit_in_4_gb():
    env = EnvParams(frame_size=(84, 84), stack=4)
    tracemalloc.start()
    Replay(PARAMS.model_copy(update={"buffer_size": 500_000}), env, 8, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4e9
    assert peak == pytest.approx(500_000 * bytes_per_slot(env), rel=1e-4)
