from contextlib import suppress
from itertools import groupby
from statistics import fmean

import gymnasium as gym
import numpy as np
import pytest

from sonic_agents.algorithms.scripted.config import JerkParams
from sonic_agents.algorithms.scripted.jerk import Jerk, Route
from sonic_agents.contest.contestant import BudgetSpent, ContestantEnv, run_agent
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.runs.resolving import resolve
from support.toys import Scripted

B, LEFT, RIGHT = 0, 6, 7


def pads_of(agent):
    game = Scripted([0] * 100, lambda _: 0)
    run_agent(agent, resolve(agent, []), ContestantEnv(Referee(game, Budget(steps=1010))))
    return np.array(game.pressed)


def jerk_on(game, budget=10**9, **settings):
    return Jerk(game, JerkParams(**settings), budget)


def flat(steps, reward=0):
    return Scripted([reward] * steps, lambda _: 0)


def test_random_and_simple():
    assert pads_of("random").mean(axis=0) == pytest.approx([0.5] * 12, abs=0.06)
    shares = pads_of("simple").mean(axis=0)
    assert list(shares[LEFT : RIGHT + 1]) == [0, 1]
    assert np.delete(shares, [LEFT, RIGHT]) == pytest.approx([0.5] * 10, abs=0.06)


@pytest.mark.parametrize(
    ("reward", "settings", "runs"),
    [
        (0, {}, [(1, 100), (0, 70), (1, 80)]),
        (1, {}, [(1, 250)]),
        (0, {"right_steps": 200, "left_steps": 9}, [(1, 200), (0, 9), (1, 41)]),
    ],
)
def test_jerk_goes_left_only_after_earning_nothing(reward, settings, runs):
    game = flat(250, reward)
    jerk_on(game, **settings).play_episode()
    pads = np.array(game.pressed)
    assert (pads[:, LEFT] != pads[:, RIGHT]).all()
    assert [(way, len(list(run))) for way, run in groupby(pads[:, RIGHT])] == runs


@pytest.mark.parametrize(("chance", "held"), [(0.1, 4), (0.3, 3)])
def test_jerks_jumps(chance, held):
    game = flat(6000, 1)
    jerk_on(game, jump_prob=chance, jump_steps=held, right_steps=9999).play_episode()
    jumps = [len(list(run)) for on, run in groupby(pad[B] for pad in game.pressed) if on]
    assert all(length % held == 0 for length in jumps[:-1])
    assert sum(jumps) / 6000 == pytest.approx(
        chance * held / (chance * held + 1 - chance), abs=0.04
    )


def test_jerk_keeps_the_actions_up_to_the_peak_and_replays_the_best_mean():
    game = Scripted([2, -1, 4, -3, 0])
    jerk = jerk_on(game, exploit_bias=1)
    jerk.play_episode()
    (route,) = jerk.routes
    assert (len(route.actions), route.scores) == (3, [5])
    jerk.routes.insert(0, Route([], [9, 0]))
    jerk.play_episode()
    assert np.array_equal(game.pressed[5:], [*game.pressed[:3], *np.zeros((2, 12))])
    assert route.scores == [5, 2]
    jerk.play_episode()
    assert jerk.routes[0].scores == [9, 0, 2]


def test_jerk_replays_more_as_the_budget_is_spent_and_never_when_frozen():
    jerk, replayed = jerk_on(flat(1, 1), budget=2000), []
    for _ in range(1000):
        before = len(jerk.routes)
        jerk.play_episode()
        replayed.append(len(jerk.routes) == before)
    assert fmean(replayed[:400]) == pytest.approx(0.25 + 0.2, abs=0.07)
    assert all(replayed[750:])
    frozen = jerk_on(flat(1, 1), frozen=True)
    frozen.play_episode()
    assert frozen.routes == []


class Gaps(gym.Env):
    """Pays 1 a step, and ends unless the agent is jumping on every tenth."""

    action_space = observation_space = gym.spaces.MultiBinary(12)

    def reset(self, *, seed=None, options=None):
        self.n = 0
        return None, {}

    def step(self, action):
        self.n += 1
        return None, 1.0, self.n == 40 or (self.n % 10 == 0 and not action[B]), False, {}


def test_jerk_learns_a_course_that_chance_seldom_finishes():
    referee, scores = Referee(Gaps(), Budget(steps=20000)), []
    referee.on_episode = lambda episode: scores.append(episode.score)
    jerk = jerk_on(ContestantEnv(referee), budget=20000)
    with suppress(BudgetSpent):
        while True:
            jerk.play_episode()
    assert fmean(route.scores[0] for route in jerk.routes) < 20
    assert scores[-20:] == [40] * 20
