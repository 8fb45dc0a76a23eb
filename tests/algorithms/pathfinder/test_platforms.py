"""Platforms: knowing one by its look or its motion, and not taking other things for one."""

import numpy as np
import pytest

from sonic_agents.algorithms.pathfinder.model.cells import CELL, FRAGILE, kind_at
from sonic_agents.algorithms.pathfinder.model.marks import mark_fragile, mark_platform
from sonic_agents.algorithms.pathfinder.model.platforms import Platforms, find_ledges
from sonic_agents.algorithms.pathfinder.sight.stencils import Stencils
from sonic_agents.algorithms.pathfinder.sight.tracker import Tracker
from support.pathfinding import GROUND, drawn

VIEW = 240, 120, 240, 120


def watched(place_at, steps, stirs=True):
    platforms = Platforms(drawn())
    platforms.begin_episode()
    for step in range(steps):
        is_solid, (column, row) = np.zeros((60, 30), bool), place_at(step)
        is_solid[column - 4 : column + 4, row] = True
        ledges = find_ledges(is_solid, 0, 0).tolist()
        platforms.see([], ledges, VIEW, (0, 0), lambda box: stirs)
    return platforms


def test_a_platform_is_foreseen_from_its_last_time_round():
    def place_at(step):
        return 30 + round(14 * np.sin(step * np.pi / 24)), 10

    platforms = watched(place_at, 105)
    (future,) = platforms.futures()
    assert future[:20, 0].tolist() == [CELL * place_at(104 + n)[0] for n in range(20)]
    assert platforms.terrain.is_swept(17 * CELL, 80) and platforms.terrain.is_swept(43 * CELL, 80)


@pytest.mark.parametrize(
    "place_at", [lambda n: (30, 10), lambda n: (30, 5 + n // 2), lambda n: (30, 10 + 2 * (n > 9))]
)
def test_a_ledge_that_stays_or_falls_or_is_misplaced_once_is_no_platform(place_at):
    assert not len(watched(place_at, 30).futures())


def test_a_ledge_whose_pixels_do_not_change_is_no_platform():
    assert len(watched(lambda n: (10 + n, 10), 30).futures()) == 1
    assert not len(watched(lambda n: (10 + n, 10), 30, stirs=False).futures())


def picture_with(*lefts, width=64, height=12):
    """Plain shapes, so that only their ends change as they move."""
    picture = np.full((224, 520), 7, np.uint8)
    picture[::16, ::16] = 8
    for left in lefts:
        picture[100 : 100 + height, 100 + left :][:, :width] = 20
        picture[104 : 100 + height, 100 + left :][:, :width] = 21
    return picture[:, 100:420].copy()


def studied(lefts, **size):
    stencils, pictures = Stencils(), [picture_with(left, **size) for left in lefts]
    stencils.study(*pictures[:2], (lefts[1] + 32, 104, 8))
    for picture in pictures[1:]:
        stencils.find(picture, 0, 0, is_still=True)
    return stencils


def test_a_shape_that_has_moved_is_found_at_rest_elsewhere_and_half_out_of_view():
    stencils = studied(range(100, 124, 4))
    found = stencils.find(picture_with(-30, 200), 1000, 50, is_still=False)
    assert sorted(found) == [[1002, 150, 32, 6], [1232, 150, 32, 6]]
    assert stencils.find(picture_with(100, width=96), 0, 0, is_still=False) == []


@pytest.mark.parametrize(
    ("lefts", "size"),
    [([100, 104] + [104] * 6, {}), ([100] * 8, {}), (range(100, 132, 4), {"width": 16})],
    ids=["a cloud that a wrong shift has moved once", "a ledge", "a small thing"],
)
def test_other_shapes_are_not(lefts, size):
    assert studied(lefts, **size).find(picture_with(100, **size), 0, 0, is_still=False) == []


def followed(feet_at, top=80, terrain=None):
    """A shape goes to the right by 4 pixels a step."""
    platforms = Platforms(terrain or drawn())
    platforms.begin_episode()
    for step in range(12):
        platforms.see([(100 + 4 * step, top, 32, 6)], [], VIEW, feet_at(step), lambda box: True)
    return platforms


def test_it_knows_how_far_one_carries_him_and_forgets_it_with_the_episode():
    aboard, beside = followed(lambda n: (100 + 4 * n, 80)), followed(lambda n: (20, 80))
    assert (aboard.carried(), beside.carried(), len(beside.futures())) == (4, 0, 1)
    beside.begin_episode()
    assert not len(beside.futures())


def test_a_score_over_his_head_or_a_shape_inside_the_ground_is_no_platform():
    assert not len(followed(lambda n: (100 + 4 * n, 120)).futures())
    assert not len(followed(lambda n: (20, 0), top=32, terrain=drawn(GROUND)).futures())


@pytest.mark.parametrize("is_sure", [True, False])
def test_only_a_platform_of_a_known_look_shows_that_a_place_is_not_fragile(is_sure):
    terrain = drawn()
    mark_fragile(terrain.cells, 200.0, 0.0)
    mark_platform(terrain.cells, 200.0, 0.0, 32.0, is_sure)
    assert terrain.is_swept(200, 0) == is_sure != bool(kind_at(terrain.kinds, 200, 1) & FRAGILE)


def test_a_place_that_no_platform_comes_back_to_is_no_longer_hoped_for():
    terrain, tracker, swept = drawn(), Tracker(), []
    mark_platform(terrain.cells, 200.0, 80.0, 32.0, True)
    for _ in range(250):
        swept.append(terrain.is_swept(200, 80))
        terrain.look(np.zeros((224, 320), np.uint8), tracker, np.zeros((0, 4)), learns=False)
    assert all(swept) and not terrain.is_swept(200, 80)
