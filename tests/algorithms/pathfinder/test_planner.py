"""Values and choices, on terrain that is drawn by hand."""

import numpy as np
import psutil
import pytest

from sonic_agents.algorithms.pathfinder.plan.graph import (
    DEATH,
    EDGE,
    LINKS,
    SPEEDS,
    SURPRISE,
    edge_value,
    new_graph,
    spot_at,
)
from sonic_agents.algorithms.pathfinder.plan.prizes import worths_at
from sonic_agents.algorithms.pathfinder.plan.recorder import Recorder
from sonic_agents.algorithms.pathfinder.plan.tedium import share_left
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from support.pathfinding import GROUND, JUMP, JUMP_LEFT, LEFT, RIGHT, planner_of


def follow(planner, moves, x=40.0):
    """The places that its forecasts lead to, if they all come true."""
    places = [Place(x, 0, 0, 0, True)]
    for _ in range(moves):
        places.append(Place(*planner.choose(places[-1]).forecast[:3], 0, True))
        planner.visit(places[-2:])
    return places


def test_an_edges_value_by_hand():
    values, trusts = np.zeros((5, SPEEDS)), np.ones(LINKS + 5)
    values[3, 4:6], values[4, 4:6] = (1, 2), (3, 4)
    edges, surprises = np.zeros(1, EDGE), np.zeros(3, SURPRISE)
    for name, value in {
        "near": 3,
        "far": 4,
        "speed": 4,
        "far_share": 0.25,
        "fast_share": 0.5,
        "gain": 0.9,
    }.items():
        edges[name] = value
    # The forecast ends at a value of 2. It is doubted by 4% until it has been confirmed.
    assert edge_value(edges[0], surprises, values, trusts, 0.25) == pytest.approx(1.8 * 0.96)
    edges["confirmed"], edges["surprised"] = 0.75, 2
    surprises[:2] = [(1, 0.5, 4 * SPEEDS + 5), (1, 1, DEATH * SPEEDS)]
    # The death counts three times.
    assert edge_value(edges[0], surprises, values, trusts, 0.25) == pytest.approx((1.8 + 2) / 5)


def test_a_stall_makes_the_places_behind_the_front_more_alike():
    xs = np.array([3000.0, 2400, 800])
    assert np.log(worths_at(xs, 3000, 0)) == pytest.approx([0, -1, -2200 / 600])
    assert np.log(worths_at(xs, 3000, 300)) == pytest.approx([0, -0.5, -1600 / 1200 - 1])


def test_it_crosses_a_pit_that_it_has_only_seen():
    places = follow(planner_of((0, 0, 400, 64), (448, 0, 1024, 64)), 30)
    assert max(place.x for place in places) > 900 and {place.y for place in places} == {0}


STAIRS = (
    GROUND,
    (600, -96, 1024, 0),
    (200, -32, 264, -24),
    (296, -64, 360, -56),
    (392, -96, 600, -88),
)


@pytest.mark.parametrize("planning", [True, False])
def test_only_a_plan_goes_back_for_the_stairs(planning):
    planner = planner_of(*STAIRS, planning=planning)
    planner.visit([Place(x, 0) for x in range(0, 600, 8)])
    assert (max(place.x for place in follow(planner, 40, x=580.0)) > 700) == planning


def test_a_move_that_has_killed_is_not_made_there_again():
    planner, start = planner_of(GROUND), Place(40, 0, 8, 0, True)
    first = planner.choose(start)
    Recorder(planner, 0.9).death(first)
    planner.drop_plan()
    assert first.move == JUMP and planner.choose(start).move == RIGHT


def test_a_surprise_that_pays_is_sought_again():
    """Running left at the start throws him on top of the wall, as a spring might."""
    planner, start = planner_of(GROUND, (600, -96, 1024, 0)), Place(100, 0, 0, 0, True)
    planner.visit([Place(x, 0) for x in range(0, 600, 8)])
    planner.choose(start)
    Recorder(planner, 0.9).arrival(planner.impose(LEFT, start), Place(700, -96, 0, 0, True), 20)
    assert planner.choose(start).move == LEFT


@pytest.mark.parametrize(("memory", "weight"), [(1.0, 1.0), (0.5, 0.5)])
def test_old_results_fade_by_the_memory(memory, weight):
    planner, start = planner_of(GROUND), Place(40, 0, 0, 0, True)
    planner.choose(start)
    choice, recorder = planner.impose(RIGHT, start), Recorder(planner, memory)
    recorder.death(choice)
    recorder.arrival(choice, Place(*choice.forecast[:3]), 2)
    edge = planner.graph.edges[spot_at(planner.graph, 40.0, 0.0, False), SPEEDS // 2, RIGHT]
    assert (edge["confirmed"], edge["surprised"]) == (1, weight)


def test_a_state_whose_forecast_differs_from_his_own_is_not_confirmed():
    planner, start = planner_of(GROUND), Place(40, 0, 0, 0, True)
    planner.choose(start)
    graph, choice = planner.graph, planner.impose(JUMP, start)
    here, beside = (graph.edges[spot_at(graph, x, 0.0, False), SPEEDS // 2] for x in (40.0, 56.0))
    beside[JUMP]["near"] = spot_at(graph, 128.0, -40.0, True)  # A ledge that is not there.
    Recorder(planner, 0.9).arrival(choice, Place(*choice.forecast[:3]), 9)
    assert (here[JUMP]["confirmed"], here[JUMP]["surprised"], beside[JUMP]["confirmed"]) == (
        1,
        0,
        0,
    )
    assert beside[JUMP]["surprised"] > 0


def test_a_safe_step_beside_a_brink_does_not_make_a_step_over_it_seem_safe():
    planner, start = planner_of((0, 0, 96, 64)), Place(72, 0, 0, 0, True)
    planner.choose(start)
    brink = planner.graph.edges[spot_at(planner.graph, 88.0, 0.0, False), SPEEDS // 2, RIGHT]
    choice = planner.impose(RIGHT, start)
    Recorder(planner, 0.9).arrival(choice, Place(*choice.forecast[:3]), 2)
    assert (choice.forecast.y, brink["gain"], brink["surprised"]) == (0, 0, 0)


def test_a_run_past_a_wall_is_credited_to_the_places_on_its_way():
    planner, start = planner_of(GROUND, (200, -96, 232, 0)), Place(104, 0, 8, 0, True)
    planner.novelty.is_run[RIGHT], planner.model.least_steps[:, RIGHT] = True, 14
    planner.choose(start)
    places = [start._replace(x=104 + 8 * step) for step in range(30)]
    Recorder(planner, 0.9).charge(planner.impose(RIGHT, start), places, places[-1])
    surprised = planner.graph.edges[:, -2, RIGHT]["surprised"]
    on_way, before = (spot_at(planner.graph, x, 0.0, True) for x in (152.0, 40.0))
    assert surprised[on_way] > 0 == surprised[before]


def test_a_place_that_he_keeps_coming_back_to_loses_value_until_the_next_episodes():
    planner, start = planner_of(GROUND), Place(40, 0, 0, 0, True)
    planner.choose(start)
    spot = planner.graph.spots.view(np.recarray)[spot_at(planner.graph, 40.0, 0.0, False)]
    shares = []
    for steps in (150, 150):
        planner.tedium.note_move(40.0, 0.0, steps, is_waiting=False)
        shares.append(share_left(spot))
    planner.tedium.begin_episode()
    assert [*shares, share_left(spot)] == [1, 0.5, 0.8]


def test_nothing_beyond_the_screens_left_edge_is_sought_in_that_episode():
    planner = planner_of(GROUND)
    follow(planner, 1, x=600.0)
    planner.visit([Place(x, 0) for x in range(400, 1024, 8)])
    planner.visit([Place(408, 0), Place(408, 0, is_at_left_edge=True)])
    planner.drop_plan()
    blocked = planner.choose(Place(408, 0, 0, 0, True)).value
    planner.goals.begin_episode()
    planner.drop_plan()
    assert blocked < 0.1 * planner.choose(Place(408, 0, 0, 0, True)).value


def test_a_higher_step_cost_lowers_the_value_of_a_far_prize():
    start = Place(40, 0, 0, 0, True)
    free, costly = (planner_of(GROUND, step_cost=cost).choose(start).value for cost in (0, 0.5))
    assert np.log(free / costly) == pytest.approx(0.5 * 950 / 600, rel=0.15)


def test_near_the_end_of_an_episode_he_goes_right_and_explores_no_more():
    planner = planner_of(GROUND)
    follow(planner, 1, x=600.0)
    planner.visit([Place(x, 0) for x in range(400, 1000, 8)])
    start = Place(408, 0, 0, 0, True)
    planner.drop_plan()
    assert planner.choose(start).move in (LEFT, JUMP_LEFT)
    assert planner.choose(start, is_ending=True).move in (RIGHT, JUMP)


def test_a_long_stall_brings_a_fatal_move_back_into_use():
    planner, start = planner_of(GROUND), Place(40, 0, 8, 0, True)
    Recorder(planner, 0.9).death(planner.choose(start))
    planner.forgive(0.5)
    edge = planner.graph.edges[spot_at(planner.graph, 40.0, 0.0, False), -2, JUMP]
    assert edge["surprised"] == 0.5 and planner.choose(start).move == RIGHT
    planner.forgive(0.0)
    assert planner.choose(start).move == JUMP


@pytest.mark.parametrize("cost", [0, 300])
def test_a_move_that_gets_him_nowhere_is_given_up_only_if_repeats_cost(cost):
    planner, stuck = planner_of(GROUND, repeat_cost=cost), Place(40, 0, 8, 0, True)
    planner.visit([Place(x, 0) for x in range(0, 600, 8)])
    assert (len({planner.choose(stuck).move for _ in range(4)}) > 1) == bool(cost)


@pytest.mark.parametrize(("size", "spots"), [(16, 4), (128, 1)])
def test_the_bins_are_the_size_of_a_spot(size, spots):
    graph = planner_of(x_bin=size, y_bin=size).graph
    assert len({spot_at(graph, x, y, True) for x in (140, 180) for y in (-120, -80)}) == spots


def test_a_few_surprises_all_over_a_full_map_take_little_memory():
    surprises, process = new_graph(38, 16, 16).surprises, psutil.Process()
    before = process.memory_info().rss
    surprises["weight"][::100, 0, 0] = 1
    assert surprises.nbytes > 100e6 and process.memory_info().rss - before < 10e6
    assert surprises["weight"][:, 0, 0].sum() == 3 * 120
