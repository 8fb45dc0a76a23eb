"""The blind rush, and the purse that gives it episodes."""

import gymnasium as gym
import numpy as np
import pytest

from sonic_agents.algorithms.pathfinder.chart import Chart
from sonic_agents.algorithms.pathfinder.player import Player
from sonic_agents.algorithms.pathfinder.purse import Purse
from sonic_agents.algorithms.pathfinder.rush import Rush, Table
from sonic_agents.contest.contestant import BudgetSpent
from support.pathfinding import params, play
from support.platformer import Platformer, Rewired
from support.toy_levels import FINISHED, LEVELS, SPIKES, WALL

TRAPS = "\n S" + " " * 12 + ("^^" + " " * 9) * 5 + "G\n" + "#" * 80
LOW_WALL = "\n S" + " " * 150 + "#" + " " * 20 + "G\n" + "#" * 180


def test_the_table_on_a_case_worked_by_hand():
    table, first, second = Table(2), (0, False), (1, True)
    table.learn([(first, 0, 10), (second, 1, 10)], 20)
    assert table.values(second) == pytest.approx([2 + 30, 20 - 0.1])
    assert table.values(first) == pytest.approx([0.9 * 19.9 + 0.1 * 32 - 0.1, 30])
    table.learn([(second, 1, 10)], 50)
    assert table.values(second)[1] == pytest.approx((19.9 + 49.9) / 2)
    for end in (35, 35, 135):  # From the fifth try on, each still counts for a quarter.
        table.learn([(second, 1, 10)], end)
    assert table.values(second)[1] == pytest.approx(34.9 + 100 / 4)


class Dark(Platformer):
    def _draw(self):
        return np.zeros((8, 8, 3), np.uint8)


def rush_scores(learns):
    game = Dark(TRAPS, dying_frames=40)
    game.reset(seed=0)
    player = Player(game, params(height=False), 1)
    player.tracker.odometer.pixel_worth = 9000 / (game.goal - game.start[0])
    rush, scores = Rush(player, Chart(), 4 * game.top_speed, np.random.default_rng(0)), []
    for _ in range(120):
        player.reset()
        while not player.is_over:
            rush.play(("jump",))
        scores.append(player.score)
        if learns:
            rush.end_episode()
    return np.array(scores[-30:])


def test_a_rush_learns_to_pass_traps_in_the_dark_which_chance_does_not():
    assert (rush_scores(learns=True) > FINISHED).mean() > 0.6
    assert (rush_scores(learns=False) > FINISHED).mean() < 0.1


def test_the_purse_on_a_case_worked_by_hand():
    purse = Purse(0.1)
    for _ in range(8):
        purse.note_planned(1000, 100, has_finished=False)
    assert not purse.can_rush
    purse.note_planned(1000, 100, has_finished=False)
    assert purse.can_rush and purse.funds == pytest.approx(100)
    purse.note_rush(900, 100, has_finished=False)
    assert not purse.can_rush and purse.funds == pytest.approx(100 + 900 - 1100)
    purse.note_planned(2000, 100, has_finished=False)
    assert purse.funds == pytest.approx(-100 + 200 * 30 / 31)
    purse.note_rush(8000, 100, has_finished=False)
    assert purse.funds == pytest.approx(2 * 1200)


def rushes(planned, rushed, stake=0.1, steps=100):
    """Which of 200 episodes are rushes, if each kind always gives the same score."""
    purse, found = Purse(stake), []
    for _ in range(200):
        found.append(purse.can_rush)
        if found[-1]:
            purse.note_rush(rushed, 100, rushed > FINISHED)
        else:
            purse.note_planned(planned, steps, planned > FINISHED)
    return np.array(found)


@pytest.mark.parametrize("rushed", [0, 1000, 2500])
def test_a_rush_that_does_worse_costs_less_than_the_stake(rushed):
    assert 0.9 * 3000 < np.where(rushes(3000, rushed), rushed, 3000).mean() < 3000


@pytest.mark.parametrize(
    ("planned", "rushed", "share"), [(3000, 4000, 0.75), (0, 500, 0.75), (3000, 9500, 191 / 200)]
)
def test_a_rush_that_does_better_leaves_the_planner_a_quarter_until_it_finishes(
    planned, rushed, share
):
    assert rushes(planned, rushed).mean() == pytest.approx(share, abs=0.01)


def test_a_long_time_without_rushes_is_not_made_up_for_later():
    purse, run = Purse(0.1), 0
    for _ in range(500):
        purse.note_planned(1000, 100, has_finished=False)
    while purse.can_rush:
        purse.note_rush(5000, 100, has_finished=False)
        run += 1
    assert run == 30


@pytest.mark.parametrize("case", [{"planned": 9500}, {"steps": 2000}, {"stake": 0}])
def test_nothing_is_staked_after_a_finish_or_a_long_episode_or_with_no_stake(case):
    assert not rushes(**{"planned": 1000, "rushed": 8000} | case).any()


class Unfair(gym.Wrapper):
    """After the first episode, it kills him soon in each one that is planned."""

    agent, is_rush = None, False

    def reset(self, **options):
        self.is_rush = self.agent is None or self.agent.purse.can_rush
        return self.env.reset(**options)

    def step(self, action):
        frame, reward, terminated, *rest = self.env.step(action)
        return frame, reward, terminated or (not self.is_rush and self.env.steps > 20), *rest


@pytest.mark.parametrize("stake", [0, 0.1])
def test_rushes_take_over_where_the_planner_keeps_dying(stake):
    game = Unfair(Platformer(SPIKES))
    game.agent, episodes = play(game, 3000, until=len, rush_stake=stake)
    for _ in range(16):
        game.agent.play_episode()
    far = sum(episode.score > 3000 for episode in episodes[1:])
    assert far >= 4 if stake else far == 0


def test_the_planner_goes_on_where_a_rush_is_stuck():
    agent, episodes = play(Platformer(LEVELS["dead end"]), 20_000, until=lambda s: len(s) == 2)
    agent.purse.funds = 1
    assert agent.purse.can_rush
    agent.play_episode()
    at_the_wall = sum(1050 < step.place.x < 1100 for step in agent.player.trail)
    assert at_the_wall > 80 and episodes[-1].score > FINISHED
    assert episodes[-1].length > episodes[-2].length + 80


def test_a_rush_that_the_budget_cuts_short_is_on_the_map():
    def visits():
        return sum(count for *_, count in agent.chart.drawing().visits)

    first = play(Platformer(SPIKES), 3000, until=len)[1][0]
    agent, episodes = play(Platformer(SPIKES), first.length + 20, until=len)
    before, agent.purse.funds = visits(), 1
    assert agent.purse.can_rush
    with pytest.raises(BudgetSpent):
        agent.play_episode()
    assert len(episodes) == 1 and visits() > before


class Fated(Platformer):
    """He dies on the step `fate`, and the episode ends a second or more later."""

    fate = None

    def step(self, action):
        self.dead_for += self.steps == self.fate
        return super().step(action)


def test_a_death_at_any_time_in_a_stall_is_not_put_on_the_map():
    game = Fated(WALL, dying_frames=230, max_steps=400)
    agent, _ = play(game, 20_000, until=len)
    for game.fate in (70, 85, 100):
        agent.purse.funds = 1
        assert agent.purse.can_rush
        agent.play_episode()
    assert agent.chart.drawing().deaths == []


def test_where_no_button_is_known_to_jump_a_rush_presses_them_all():
    game = Rewired(Platformer(LOW_WALL, max_steps=1200), "A")
    agent, episodes = play(game, 20_000, until=len, height=False)
    assert not agent.trials.jumps and episodes[0].score < FINISHED
    agent.purse.funds = 1
    agent.play_episode()
    assert episodes[1].score > FINISHED
