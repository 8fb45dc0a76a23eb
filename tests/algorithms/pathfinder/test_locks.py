"""Doors, and where their switches may be."""

import numpy as np
import pytest

from sonic_agents.algorithms.pathfinder.plan.keys import AT, ELSEWHERE, NEAR, Keys
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from support.pathfinding import GROUND, planner_of

DOOR = Place(788, 0)
FLOOR, LEDGE, BEYOND = (
    [Place(x, y) for x in range(first, last, 8)]
    for y, first, last in ((0, 100, 790), (-96, 100, 300), (0, 830, 1000))
)


def test_the_chances_by_hand():
    keys = Keys()
    for _ in range(3):  # One test, however often he tries the door.
        keys.note_shut(np.array([AT, NEAR, ELSEWHERE, ELSEWHERE]))
    keys.weigh(np.ones(4))
    assert keys.chances == pytest.approx(np.array([0.1, 0.5, 1, 1]) / 2.6) and not keys.is_likely
    keys.note_open(np.array([AT, NEAR, AT, ELSEWHERE]))
    keys.weigh(np.ones(4))
    assert keys.chances == pytest.approx(np.array([0.04, 0.2, 1, 0.03]) / 1.27) and keys.is_likely


@pytest.mark.filterwarnings("error")
def test_a_wall_that_opens_with_nothing_new_visited_has_no_switch():
    keys, everywhere = Keys(), np.full(50, AT)
    for _ in range(600):
        keys.begin_episode()
        keys.note_shut(everywhere)
        keys.note_open(everywhere)
        keys.weigh(np.ones(50))
    assert not keys.is_likely


def with_a_door():
    planner = planner_of(GROUND, (800, -200, 824, 0), (96, -96, 304, -88))
    return planner.graph.spots, planner.goals, planner.goals.locks


def test_a_door_that_opened_after_a_detour_sends_him_there_first():
    spots, goals, locks = with_a_door()
    goals.visit(FLOOR)
    assert not locks.note_stop(DOOR, 1) and locks.way_to_push(DOOR) == 0
    goals.visit(LEDGE)
    locks.key_prizes()
    assert locks.way_to_push(DOOR) == 1 and locks.way_to_push(DOOR) == 0
    locks.note_step(DOOR, BEYOND[0])

    goals.begin_episode()
    goals.visit(FLOOR)
    assert locks.needs_key and spots["y"][locks.key_prizes().argmax()] == -96
    goals.visit(LEDGE)
    assert not locks.needs_key


def test_a_door_that_was_always_open_before_is_known_when_it_first_stops_him():
    spots, goals, locks = with_a_door()
    for places in (LEDGE, FLOOR, BEYOND):
        goals.visit(places)
    goals.begin_episode()
    goals.visit(FLOOR)
    assert not locks.needs_key and locks.note_stop(DOOR, 1)
    assert locks.needs_key and spots["y"][locks.key_prizes().argmax()] == -96


@pytest.mark.parametrize("way", [[LEDGE, FLOOR], [FLOOR, BEYOND]])
def test_a_switch_or_a_door_that_a_rush_has_passed_needs_no_detour(way):
    _, goals, locks = with_a_door()
    for places in (LEDGE, FLOOR, BEYOND):
        goals.visit(places)
    goals.begin_episode()
    goals.visit(FLOOR)
    locks.note_stop(DOOR, 1)
    goals.begin_episode()
    assert locks.needs_key
    goals.retrace(way[0] + way[1])
    assert not locks.needs_key
