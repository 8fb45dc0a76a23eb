"""The map's bookkeeping and the planner's values, on cases worked by hand."""

from itertools import pairwise

import pytest

from sonic_agents.algorithms.pathfinder.level_map import LevelMap, Try
from sonic_agents.algorithms.pathfinder.planner import Planner
from sonic_agents.algorithms.pathfinder.senses import Place
from sonic_agents.config.layers import Source
from sonic_agents.runs.resolving import resolve

# Two moves, the second with a reluctance of 100. A step costs 0.2 x 15 = 3 pixels.
SETTINGS = {
    "moves": {"a": {"pads": "RIGHT"}, "b": {"pads": "LEFT", "reluctance": 100}},
    **{"x_bin": 10, "hope": 1000, "death_cost": 500, "detour_cost": 200, "step_cost": 0.2},
    **{"memory": 1, "timed_moves": 0},
}


class World:
    def __init__(self, reluctance=(0, 100), **changes):
        values = {"train_params": SETTINGS | changes}
        params = resolve("pathfinder", [Source("test", values)]).train_params
        self.map = LevelMap(params, len(reluctance))
        self.planner = Planner(self.map, params, reluctance)

    def state(self, x, y=0, speed=0):
        state = self.map.add((x // 10, y, speed))
        self.planner.update(state)
        return state

    def record(self, state, move, arrival, steps=10, x=0, is_finish=False, waited=0):
        played = Try(state, move, 0, steps, 0, Place(x, 0, 0, 0), waited, arrival)
        self.map.record(played, is_finish)


def test_an_untried_move_is_worth_its_x_and_the_hope_less_its_reluctance():
    world = World()
    assert world.planner.update(world.state(200)) == [1205, 1105]  # The bin's middle is 205.


def test_a_tried_move_is_a_weighted_mean_of_its_result_and_the_hope():
    world = World()
    here, there = world.state(0), world.state(500)
    world.record(here, 0, there)
    hope = 5 + 1000 / (1 + 1 / 50)  # One move has now been tried in the area.
    result, weight = 1505 - 10 * 3, 0.165 / 1.16
    assert world.planner.update(here) == pytest.approx(
        [(result + weight * hope) / (1 + weight), hope - 100]
    )


def test_a_result_is_the_expected_value_not_the_best_and_old_tries_fade():
    world = World(memory=0.5)
    here, there = world.state(0), world.state(500)
    world.record(here, 0, there)
    world.record(here, 0, None, x=300)
    world.planner.update(here)
    assert here.results[0].value == pytest.approx((0.5 * 1505 + (300 - 500)) / 1.5 - 30)


def test_a_finish_beats_any_hope_and_waiting_for_a_moment_is_free():
    world = World()
    here = world.state(8000)
    world.record(here, 0, None, steps=110, waited=100, x=9000, is_finish=True)
    world.planner.update(here)
    assert here.results[0].value == 9000 + 1000 + 500 - 30
    assert not world.map.deaths


def test_a_neighbours_result_counts_in_part():
    world = World()
    here, beside, far = world.state(0), world.state(0, speed=1), world.state(5000)
    world.record(beside, 1, far)
    world.planner.update(beside)
    hope = 5 + 1000 / (1 + 1 / 50) - 100
    assert world.planner.update(here)[1] == pytest.approx(
        (0.165 * hope + 0.27 * (6005 - 30)) / (0.165 + 0.27)
    )


def test_a_sudden_death_discredits_the_untried_moves_too():
    world = World()
    doomed = world.state(1000)
    world.record(doomed, 0, None, steps=1, x=5000)
    hope, death, survival = 1005 + 1000 / (1 + 1 / 50) - 100, 505, 1 - 1 / 1.5
    assert world.planner.update(doomed)[1] == pytest.approx(death + (hope - death) * survival)


def test_a_move_that_would_end_where_the_hero_has_died_is_suspect():
    world = World()
    world.record(world.state(0, y=9), 0, None, x=1000)
    assert world.planner.update(world.state(1000))[0] == pytest.approx(
        505 + 1500 * (1 - 0.4 * 1 / 1.5)
    )


def test_on_the_route_an_untried_move_is_a_detour():
    world = World()
    on_route, other = world.state(0), world.state(0, y=5)
    on_route.value = 8000
    world.map.extend_route(0, on_route)
    world.planner.update_route(0)
    assert world.planner.update(other) == [7800, 7700]


@pytest.mark.parametrize("planning", [True, False])
def test_only_planning_carries_a_far_goal_back_along_a_way_that_goes_left(planning):
    world = World(planning=planning)
    way = [world.state(x, y) for x, y in ((900, 0), (500, 2), (100, 4), (600, 6), (8000, 8))]
    for _ in range(50):
        for here, there in pairwise(way):
            world.record(here, 1, there)
    for _ in range(3):
        world.planner.sweep(world.map.columns)
    right, left = world.planner.update(way[0])
    assert left == pytest.approx(9005 - 4 * 30 if planning else 1505 - 30, abs=15)
    assert (left > right) == planning
    assert world.planner.best_route(way[0]) == way


def test_a_step_costs_a_share_of_the_best_episodes_pace():
    world = World()
    here, there = world.state(0), world.state(500)
    world.record(here, 0, there)
    for distance, steps, cost in ((1000, 100, 2), (500, 10, 2), (990, 50, 3.96), (2000, 9000, 0.6)):
        world.planner.measure_pace(distance, steps)
        world.planner.update(here)
        assert here.results[0].value == pytest.approx(1505 - 10 * cost)


def test_a_priors_doubt_lowers_the_hope_by_its_weight():
    world = World(prior_weight=300)
    here = world.state(200)
    here.doubts = [0.5, 0]
    assert world.planner.update(here) == [1055, 1105]


def test_timed_moves_are_offered_only_before_a_place_that_keeps_killing():
    world = World(reluctance=(0, 100, 50, 50), timed_moves=2)
    near, far = world.state(700), world.state(100)
    for deaths in range(1, 9):
        assert len(world.planner.update(near)) == 2, deaths
        world.record(near, 0, None, x=1000)
    assert [len(world.planner.update(state)) for state in (near, far)] == [4, 2]
