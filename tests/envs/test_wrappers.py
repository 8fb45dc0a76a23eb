from collections import Counter

import cv2
import gymnasium as gym
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sonic_agents.config.env import EnvParams
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import AllowBacktracking, SampleLevels, ShrinkFrames, Tally, wrap
from sonic_agents.errors import UserError
from sonic_agents.games.rules import BUTTONS
from support.toys import Scripted


def rewards_of(env, steps):
    env.reset()
    return [env.step(0)[1] for _ in range(steps)]


def pressed(params):
    game = Scripted([0] * 9)
    env = wrap(game, params)
    env.reset()
    for action in range(env.action_space.n):
        env.step(action)
    return ["+".join(BUTTONS[i] for i in np.flatnonzero(pad)) for pad in game.pressed]


def test_the_seven_actions_and_a_set_of_ones_own():
    assert pressed(EnvParams()) == [
        "LEFT",
        "RIGHT",
        "DOWN+LEFT",
        "DOWN+RIGHT",
        "DOWN",
        "B+DOWN",
        "B",
    ]
    assert pressed(EnvParams(actions=["right + b", [], ["UP"], "NOOP"])) == [
        "B+RIGHT",
        "",
        "UP",
        "",
    ]
    with pytest.raises(UserError, match="Did you mean RIGHT"):
        pressed(EnvParams(actions=["RIGTH", "B"]))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0.05, 0, 0, 0.03]),
        ({"scale_rew": False}, [5, 0, 0, 3]),
        ({"reward_scale": 2}, [10, 0, 0, 6]),
        ({"backtracking": False}, [0.05, -0.03, 0.02, 0.04]),
    ],
)
def test_backtracking_and_scale_start_afresh_each_episode(settings, expected):
    env = wrap(Scripted([5, -3, 2, 4]), EnvParams(**settings))
    assert rewards_of(env, 4) + rewards_of(env, 4) == pytest.approx(expected * 2)


@given(st.lists(st.integers(-50, 50), min_size=1, max_size=20))
def test_backtracking_pays_the_furthest_point_in_all(rewards):
    paid = rewards_of(AllowBacktracking(Scripted(rewards)), len(rewards))
    assert min(paid) >= 0
    assert sum(paid) == max(0, *np.cumsum(rewards))


@pytest.mark.parametrize(
    ("settings", "shape"),
    [
        ({}, (84, 84, 4)),
        ({"stack": 1}, (84, 84, 1)),
        ({"color": True, "stack": 2}, (84, 84, 6)),
        ({"small_size": True}, (42, 42, 4)),
        ({"frame_size": (56, 80)}, (56, 80, 4)),
    ],
)
def test_frame_settings(settings, shape):
    env = wrap(Scripted([0]), EnvParams(**settings))
    assert env.reset()[0].shape == env.observation_space.shape == shape
    assert EnvParams(**settings).observation_shape == shape


def test_grey_is_luma_and_shrinking_averages():
    shrink = ShrinkFrames(Scripted([0]), (56, 80))
    frame = np.zeros((224, 320, 3), np.uint8)
    frame[::4, :, 0] = 255  # Red on one row in four: 0.299 x 255 / 4.
    assert (shrink.observation(frame) == 19).all()


@given(st.integers(2, 55), st.integers(8, 319))
def test_shrinking_in_bands_gives_the_bytes_of_one_plain_resize(quarter_height, width):
    frame = np.random.default_rng(width).integers(256, size=(224, 320, 3), dtype=np.uint8)
    for size in {(4 * quarter_height, width), (84, 84)}:
        assume(224 % (2 * size[0]) or 320 % (2 * size[1]))  # Those are halved first.
        grey = cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)
        expected = cv2.resize(grey, size[::-1], interpolation=cv2.INTER_AREA)
        assert (ShrinkFrames(Scripted([0]), size).observation(frame)[..., 0] == expected).all()


def test_a_stack_is_oldest_first_and_never_crosses_episodes():
    env = wrap(Scripted([0] * 3, lambda n: 10 * n + 5), EnvParams(stack=3))
    stacks = [env.reset()[0], *(env.step(0)[0] for _ in range(3)), env.reset()[0]]
    assert [list(stack[0, 0]) for stack in stacks] == [
        [5, 5, 5],
        [5, 5, 15],
        [5, 15, 25],
        [15, 25, 35],
        [5, 5, 5],
    ]


def test_the_bonus_comes_after_scaling_counts_raw_positions_and_is_no_part_of_the_score():
    env = wrap(Scripted([100, -100, 100]), EnvParams(), Exploration({"x": 0.5}))
    assert rewards_of(env, 3) == pytest.approx([1 + 5, 5, 0.5 / 1.01**0.5])
    env.reset()
    _, reward, _, _, info = env.step(0)
    assert (reward, info["score"]) == (pytest.approx(1 + 0.5 / 2.01**0.5), 100)


def test_levels_are_drawn_evenly_and_by_the_seed():
    def draws(seed):
        env = SampleLevels(gym.Wrapper(Scripted([0])), ["a", "b", "c"])
        return [env.reset(seed=None if i else seed)[1]["level"] for i in range(300)]

    assert draws(1) == draws(1) != draws(2)
    assert all(75 < count < 125 for count in Counter(draws(1)).values())


@pytest.mark.parametrize(
    ("rewards", "terms", "expected"),
    [
        ([4, -3, 5], {"progress_weight": 2}, [8, 0, 4]),
        ([4, -3, 5], {"retreat_cost": 0.5}, [4, -1.5, 2]),
        ([4, -3, 5], {"step_cost": 1}, [3, -1, 1]),
        ([4, -3, 5], {"death_cost": 10}, [4, 0, -8]),
        ([4, 9000], {"death_cost": 10}, [4, 9000]),  # Finishing is not dying.
    ],
)
def test_the_rewards_terms(rewards, terms, expected):
    env = wrap(Scripted(rewards), EnvParams(scale_rew=False, **terms))
    env.reset()
    steps = [env.step(0) for _ in rewards]
    assert [step[1] for step in steps] == expected
    assert steps[-1][4]["score"] == sum(rewards)


def test_a_repeated_action_sums_its_rewards_shows_its_last_frame_and_stops_at_the_end():
    game = Scripted([100, 200, -50, 400, 500])
    env = Tally(wrap(game, EnvParams(action_repeat=3, stack=2)))
    env.reset()
    (first, paid, ended, _, _), (second, paid_next, ended_next, _, _) = env.step(0), env.step(1)
    assert (first[0, 0].tolist(), paid, ended) == ([0, 30], 3, False)
    assert (second[0, 0].tolist(), paid_next, ended_next) == ([30, 50], 8.5, True)
    assert [BUTTONS[pad.argmax()] for pad in game.pressed] == ["LEFT"] * 3 + ["RIGHT"] * 2
    assert (env.steps, env.episodes) == (5, [(1150, 5)])
