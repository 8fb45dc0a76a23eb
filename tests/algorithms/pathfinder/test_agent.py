"""Whole episodes on toys with Sonic's habits, none of which running and jumping at random pass."""

from contextlib import suppress

import pytest

from sonic_agents.algorithms.pathfinder.agent import Pathfinder
from sonic_agents.config.layers import Source
from sonic_agents.contest.contestant import BudgetSpent, ContestantEnv
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.runs.resolving import resolve
from support.platformer import Platformer
from support.runs import play_scores
from support.toy_levels import LEVELS

FINISHED = 9000
PIT = "\n S" + " " * 40 + "G\n" + "#" * 14 + " " * 20 + "#" * 10  # Too wide for any jump.
SPIKES = "\n S" + " " * 10 + "^" * 20 + "  G\n" + "#" * 40
WALL = "\n".join([" " * 20 + "#"] * 5 + [" S" + " " * 18 + "#   G", "#" * 30])

SEEDS = [0, pytest.param(1, marks=pytest.mark.slow)]


def play(game, steps, seed=0, until=lambda scores: False, **settings):
    """The agent, and its episodes."""
    values = {"train_params": {"seed": seed, **settings}}
    params = resolve("pathfinder", [Source("test", values)]).train_params
    referee, episodes = Referee(game, Budget(steps), seed), []
    referee.on_episode = episodes.append
    agent = Pathfinder(ContestantEnv(referee, game.max_steps), params)
    with suppress(BudgetSpent):
        while not until([episode.score for episode in episodes]):
            agent.play_episode()
    return agent, episodes


def keeps_finishing(scores):
    return sum(score > FINISHED for score in scores[-5:]) >= 4


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("name", [name for name in LEVELS if name != "ferry"])
def test_it_finds_the_way_and_keeps_it(name, seed):
    game = Platformer(LEVELS[name], water=1 if name == "water" else None)
    agent, episodes = play(game, 30_000, seed, keeps_finishing)
    assert keeps_finishing([episode.score for episode in episodes])
    visits = agent.drawing().visits
    if name == "tower":
        assert min(y for _, y, _ in visits) == pytest.approx(-33 * 32, abs=64)
    if name == "left of the start":
        assert min(x for x, _, _ in visits) < -300


@pytest.mark.parametrize("name", ["dead end", "left of the start", "spin dash", "ferry"])
def test_random_jumps_to_the_right_do_not(name):
    values = {"train_params": {"jump_prob": 0.2}}
    assert max(play_scores("jerk", Platformer(LEVELS[name], max_steps=400), 3, values)) < FINISHED


@pytest.mark.parametrize("seed", SEEDS)
def test_a_timed_move_waits_for_the_ferry(seed):
    """The ferry is within a jump of the bank from about step 150, and nothing else can wait."""
    moves = {"jump": {"pads": "RIGHT+B*6 RIGHT*5", "jumps": True}, "run": {"pads": "RIGHT*4"}}

    def farthest(timed_moves):
        game = Platformer(LEVELS["ferry"], dying_frames=1)
        agent, _ = play(game, 5000, seed, moves=moves, timed_moves=timed_moves)
        return max(x for x, _, visits in agent.drawing().visits if visits)

    bank = 10 * 32 - 3.5 * 32
    assert farthest(0) < bank + 100 < farthest(16)


def test_without_exploration_it_stays_in_the_dead_end():
    settings = {"hope": 0, "repeat_cost": 0, "detour_cost": 1e6}
    # With it, the first test here finds the way.
    _, episodes = play(Platformer(LEVELS["dead end"], max_steps=1500), 6100, **settings)
    assert max(episode.score for episode in episodes) < FINISHED


def test_without_height_the_map_is_flat():
    agent, _ = play(Platformer(LEVELS["tower"]), 400, height=False)
    assert {y for _, y, _ in agent.drawing().visits} == {0}


def test_a_death_is_blamed_on_the_move_that_caused_it_not_on_those_made_while_dying():
    agent, episodes = play(Platformer(SPIKES, dying_frames=100), 2000, until=lambda s: len(s) == 4)
    states = [state for column in agent.map.columns.values() for state in column]
    deadly = [(s.cell, r) for s in states for r in s.results.values() if r.deaths]
    assert sum(agent.map.deaths.values()) == len(episodes) == 4
    assert all(cell[2] > 0 for cell, _ in deadly)  # Each began with the hero still running.
    assert agent.dying_steps in (24, 25)


def test_one_quick_death_does_not_hide_that_others_are_slow():
    game = Platformer(SPIKES, dying_frames=4)

    def slow_down(scores):
        game.dying_frames = 100 if scores else 4
        return len(scores) == 8

    agent, _ = play(game, 3000, until=slow_down)
    assert agent.dying_steps in (24, 25)


def test_it_goes_on_exploring_in_an_episode_that_is_stuck_for_all_its_steps():
    agent, (episode,) = play(Platformer(WALL), 4501)
    states = [state for column in agent.map.columns.values() for state in column]
    assert (episode.length, agent.map.deaths) == (4500, {})
    assert len({(state, move) for state in states for move in state.results}) > 200
    assert episode.score > 0


@pytest.mark.parametrize("has_own_clock", [False, True])
def test_an_episode_that_runs_out_of_time_is_no_death(has_own_clock):
    game = Platformer(WALL, max_steps=300)
    referee = Referee(game, Budget(episodes=1), 0)
    # A contestant who expects longer episodes takes this one's end for the game's own doing.
    env = ContestantEnv(referee, 4500 if has_own_clock else 300)
    agent = Pathfinder(env, resolve("pathfinder", []).train_params)
    agent.play_episode()
    assert referee.steps == 301 and not agent.map.deaths


def test_the_same_death_on_the_same_step_is_not_taken_for_a_clock():
    moves = {"run": {"pads": "RIGHT"}}
    game = Platformer(PIT, dying_frames=1)
    agent, episodes = play(game, 1000, until=lambda s: len(s) == 3, moves=moves, timed_moves=0)
    assert len({episode.length for episode in episodes}) == 1
    assert sum(agent.map.deaths.values()) == 3
