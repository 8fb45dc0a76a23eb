"""The buttons of a move that is corrected while it is played."""

from itertools import islice
from types import SimpleNamespace

import pytest

from sonic_agents.algorithms.pathfinder.model.forecast import LANDS, Forecast
from sonic_agents.algorithms.pathfinder.model.scene import EMPTY
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from sonic_agents.algorithms.pathfinder.steering import steered
from support.pathfinding import GROUND, JUMP, MOVES, RIGHT, planner_of

LEDGE = 0, 0, 136, 64


def presses(box, move, aim_x, places, tracker=None):
    """What he presses at each of the places, on a map with one solid box."""
    planner = planner_of(box)
    terrain, aim = planner.terrain, Forecast(aim_x, 0.0, 8.0, 9, 1.0, LANDS, 8.0, False, False)
    lookout = SimpleNamespace(scene=lambda: EMPTY, has_floor=lambda at: terrain.has_floor(*at[:2]))
    player = SimpleNamespace(terrain=terrain, lookout=lookout, tracker=tracker)
    buttons, pressed = steered(player, planner.model, MOVES[move], aim), []
    for player.place in places:
        pressed += islice(buttons, 1)
    return pressed


@pytest.mark.parametrize(("box", "steps"), [(GROUND, 3), (LEDGE, 2)])
def test_a_run_ends_before_it_would_take_him_past_its_aim_and_over_an_edge(box, steps):
    places = [Place(x, 0.0, 12.0, 0.0, True) for x in (108.0, 116.0, 132.0)]
    assert presses(box, RIGHT, 132.0, places) == [("RIGHT", "run")] * steps


@pytest.mark.parametrize(("box", "way"), [(GROUND, "RIGHT"), (LEDGE, "LEFT")])
def test_a_jump_is_checked_from_its_third_step_and_steered_off_a_drop(box, way):
    arc = [(100.0, 0.0, 0.0), (108.0, -16.0, -16.0), (116.0, -28.0, -12.0), (124.0, -36.0, -8.0)]
    places, tracker = [Place(x, y, 8.0, fall, True) for x, y, fall in arc], SimpleNamespace()
    pressed = presses(box, JUMP, 172.0, places, tracker)
    assert pressed == [("RIGHT", "run", "jump")] * 2 + [(way, "run", "jump")] * 2
    assert tracker.next_fall == -4
