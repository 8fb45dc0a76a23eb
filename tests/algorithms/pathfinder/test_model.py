"""Forecasts on terrain that is drawn by hand, and what changes that terrain."""

import numpy as np
import pytest

from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.body import FULL
from sonic_agents.algorithms.pathfinder.model.cells import (
    CELL,
    FLOOR,
    TINTED,
    WALL,
    cell_of,
    kind_at,
)
from sonic_agents.algorithms.pathfinder.model.forecast import (
    IS_STOPPED,
    IS_UNKNOWN,
    LANDS,
    NO_JUMP,
    Start,
    forecast,
)
from sonic_agents.algorithms.pathfinder.model.harm import note_hurt
from sonic_agents.algorithms.pathfinder.model.marks import (
    FOOTPRINT,
    mark_death,
    mark_depth,
    mark_fragile,
    mark_pit,
    mark_platform,
    mark_trail,
)
from sonic_agents.algorithms.pathfinder.model.terrain import Terrain
from sonic_agents.algorithms.pathfinder.model.tracks import FORESEEN, NONE
from sonic_agents.algorithms.pathfinder.sight.hero import Blob
from sonic_agents.algorithms.pathfinder.sight.tracker import Tracker
from support.pathfinding import GROUND, PHYSICS, drawn


def ending(terrain, hold=NO_JUMP, steps=2, x=100.0, platforms=NONE, is_hopeful=False, wet=PHYSICS):
    ways, path = np.ones(LONGEST_MOVE, np.int8), np.zeros((LONGEST_MOVE, 3))
    falls = PHYSICS.jump_falls[hold][: LONGEST_MOVE * (hold != NO_JUMP)]
    known = terrain.kinds, terrain.cells.risks, platforms, is_hopeful, (PHYSICS, wet)
    return forecast(*known, ways, falls, steps, Start(x, 0.0, 8.0), path)


def look(terrain, picture, hero):
    tracker = Tracker()
    tracker.blob = hero
    for _ in range(3):
        terrain.look(picture, tracker, np.zeros((0, 4)), learns=True)


def walk(terrain, *steps):
    mark_trail(terrain.cells, np.array([(*step, True) for step in steps], FOOTPRINT), 24.0)


def test_a_run_and_a_jump_on_level_ground():
    assert ending(drawn(GROUND), steps=5)[:6] == (140, 0, 8, 5, 1, LANDS)
    # He is down at the very end of the ninth step, which shows in the tenth.
    assert ending(drawn(GROUND), FULL)[:6] == pytest.approx((180, 0, 8, 10, 1, LANDS))


def test_a_wall_stops_him_and_a_low_one_can_be_jumped():
    end = ending(drawn(GROUND, (160, -128, 200, 0)), steps=12)
    assert (end.x, end.speed, end.ending, end.impact) == (
        pytest.approx(146, abs=2),
        0,
        IS_STOPPED,
        8,
    )
    assert ending(drawn(GROUND, (144, -24, 400, 0)), FULL)[1:3] == (-24, 8)


def test_he_jumps_through_a_thin_ledge_and_lands_on_it():
    assert ending(drawn(GROUND, (0, -32, 400, -24)), FULL).y == -32


def test_he_runs_up_a_slope():
    stairs = [(120 + CELL * n, -CELL * (n + 1), 400, 0) for n in range(12)]
    end = ending(drawn(GROUND, *stairs), steps=10)
    assert (end.x, end.y, end.ending) == (180, -64, LANDS)


def test_a_pit_is_unknown_until_he_has_died_in_it():
    terrain = drawn((0, 0, 112, 64), (400, 0, 1024, 64))
    assert ending(terrain, FULL)[4:6] == (1, IS_UNKNOWN)
    mark_pit(terrain.cells, 380.0, 24.0)
    assert ending(terrain, FULL).safety == pytest.approx(1 / 31)
    assert ending(terrain, x=500.0).safety == 1


def test_a_death_makes_a_place_risky_until_he_has_passed_it_often():
    terrain = drawn(GROUND)
    mark_death(terrain.cells, 116.0, 0.0, 1.0)
    assert (ending(terrain, steps=20, x=20.0).safety, ending(terrain, x=400.0).safety) == (
        0.5**3,
        1,
    )
    # A move that begins there has only the rest of the risk, beyond 80% of its start's.
    assert ending(terrain).safety == pytest.approx((0.5 / 0.6) ** 3)
    for _ in range(60):
        walk(terrain, (50, 0, True, 0), (170, 0, True, 0))
    assert ending(terrain).safety > 0.9


def test_what_he_does_outweighs_a_cells_look():
    terrain = drawn(GROUND, (160, -64, 176, 0), (300, -64, 400, -56))
    walk(terrain, (140, 0, True, 0), (200, 0, True, 0), (500, 0, True, 1))
    assert not kind_at(terrain.kinds, 168, -12) & WALL and kind_at(terrain.kinds, 512, -12) & WALL
    walk(terrain, (350, -90, False, 0), (350, -30, False, 0))
    assert not kind_at(terrain.kinds, 350, -60) & FLOOR


def test_a_ledge_that_crumbles_under_him_stays_on_the_map():
    terrain = drawn((300, 0, 364, 16))
    terrain.tread(330, 0)
    walk(terrain, (330, -8, False, 0), (330, 60, False, 0))
    assert terrain.has_floor(330, 0)


def test_ground_that_he_has_not_touched_is_known_by_its_look():
    terrain = drawn()
    picture = np.full((224, 320), 5, np.uint8)
    picture[160:], picture[80:96, 200:280] = 9, 9
    walk(terrain, (20, 160, True, 0), (100, 160, True, 0))
    look(terrain, picture, Blob(140, 140, 160, 1))
    assert terrain.has_floor(240, 80) and terrain.has_floor(280, 160)
    assert not terrain.has_floor(120, 80)


def test_what_looks_like_the_thing_that_killed_him_is_risky():
    terrain = drawn()
    picture = np.full((224, 320), 5, np.uint8)
    picture[160:], picture[144:160, 112:136], picture[144:160, 256:280] = 9, 7, 7
    look(terrain, picture, Blob(20, 20, 40, 1))
    walk(terrain, (20, 160, True, 0), (100, 160, True, 0))
    look(terrain, picture, Blob(20, 20, 40, 1))
    risks = terrain.cells.risks
    assert 0.1 > risks[cell_of(268, 148)] > risks[cell_of(220, 148)] == 0  # It is only strange.
    note_hurt(terrain.cells, 120.0, 160.0)
    assert risks[cell_of(268, 148)] > 0.6 and risks[cell_of(220, 148)] < 0.2


def test_a_plan_hopes_for_a_platform_and_a_move_needs_it_to_be_there():
    terrain = drawn((0, 0, 112, 64))
    mark_platform(terrain.cells, 200.0, 0.0, 64.0, False)
    assert ending(terrain, FULL, is_hopeful=True)[4:6] == (0.7, LANDS)
    assert ending(terrain, FULL).ending == IS_UNKNOWN
    coming = np.array([[(300 - 12 * n, 0, 32, 8) for n in range(FORESEEN)]], float)
    assert ending(terrain, FULL, platforms=coming)[1:6:4] == (0, LANDS)
    assert ending(terrain, FULL, platforms=coming + np.array([100, 0, 0, 0])).ending == IS_UNKNOWN


def test_a_ledge_that_he_cannot_clear_does_not_hold_him():
    assert ending(drawn(GROUND, (0, -48, 400, -32)), FULL).y == 0


def test_in_the_second_medium_he_has_the_second_body():
    terrain, slow = drawn(GROUND), PHYSICS._replace(top_speed=4.0)
    terrain.kinds[116 // CELL + 1 :] |= TINTED
    end = ending(terrain, steps=8, wet=slow)
    assert (end.x, end.speed) == (100 + 3 * 8 + 5 * 4, 4)


def test_a_fall_out_of_the_picture_makes_that_depth_risky_everywhere():
    terrain = drawn((0, 0, 112, 64))
    mark_depth(terrain.cells, 900.0, 100.0)
    assert ending(terrain, FULL)[4:6] == (0.5, IS_UNKNOWN)


def test_he_does_not_linger_on_thin_ledges_where_one_has_given_way():
    thin, thick = drawn((0, 0, 400, 16)), drawn(GROUND)
    for terrain in (thin, thick):
        mark_fragile(terrain.cells, 300.0, 0.0)
    assert ending(thin).safety == pytest.approx(0.88**3) and not thin.is_firm(100, 0)
    assert ending(thin, FULL).safety == ending(thick).safety == 1 and thick.is_firm(100, 0)


def test_a_hop_on_a_fragile_ledge_is_as_risky_as_lingering_there():
    terrain = drawn((0, 0, 400, 16))
    mark_fragile(terrain.cells, 300.0, 0.0)
    slow = PHYSICS._replace(top_speed=1.0)
    ways, path = np.zeros(LONGEST_MOVE, np.int8), np.zeros((LONGEST_MOVE, 3))
    known = terrain.kinds, terrain.cells.risks, NONE, False, (slow, slow)
    hop = forecast(*known, ways, slow.jump_falls[FULL], 2, Start(100.0, 0.0, 0.0), path)
    assert hop.safety == pytest.approx(0.88 ** (hop.steps + 1))
    assert ending(terrain, FULL).safety == 1


def test_a_landing_is_safer_the_farther_it_is_from_an_edge():
    safeties = [ending(drawn((0, 0, right, 64)), FULL).safety for right in (184, 192, 200, 240)]
    assert safeties == sorted(set(safeties)) and safeties[0] < 0.7 and safeties[-1] == 1


def test_a_slit_in_a_wall_is_closed_and_a_low_tunnel_is_not():
    picture, tracker, terrain = np.zeros((224, 320), np.uint8), Tracker(), Terrain()
    tracker.camera.scenery.chances[:2] = 0, 1
    picture[80:160] = 1
    picture[80:112, 96:104] = picture[128:136] = 0
    for _ in range(3):
        terrain.look(picture, tracker, np.zeros((0, 4)), learns=True)
    assert kind_at(terrain.kinds, 100, 92) & WALL and not kind_at(terrain.kinds, 200, 132) & WALL
