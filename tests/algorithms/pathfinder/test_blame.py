"""What a death or a stop is put down to."""

from types import SimpleNamespace

import pytest

from sonic_agents.algorithms.pathfinder.blame import Blame
from sonic_agents.algorithms.pathfinder.lessons import wall_at
from sonic_agents.algorithms.pathfinder.model.body import Body
from sonic_agents.algorithms.pathfinder.player import Step
from sonic_agents.algorithms.pathfinder.sight.tracker import Place


@pytest.mark.parametrize(
    ("steps", "x", "has_drowned"), [(450, 2000, True), (450, 1000, False), (300, 2000, False)]
)
def test_drowning_is_a_second_death_after_as_long_under_water_and_elsewhere(steps, x, has_drowned):
    player = SimpleNamespace(lookout=None)
    blame, verdicts = Blame(player, None), []
    for wet_steps, end in [(450, 1000), (steps, x)]:
        player.trail = [Step((), Place())] + [Step((), Place(end, medium=1))] * wet_steps
        verdicts.append(blame.has_drowned(wet_steps))
    assert verdicts == [False, has_drowned]


@pytest.mark.parametrize(("is_at_left_edge", "side"), [(False, -1), (True, 0)])
def test_the_screens_left_edge_is_no_wall(is_at_left_edge, side):
    trail = [Step(("LEFT",), Place(500, is_at_left_edge=is_at_left_edge))] * 5
    assert wall_at(trail, 4, Body()) == side
