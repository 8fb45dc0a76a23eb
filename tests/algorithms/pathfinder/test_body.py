"""The body, from steps whose physics are known, and landings from heights."""

from itertools import pairwise

import numpy as np
import pytest

from sonic_agents.algorithms.pathfinder.footing import has_landed, is_steady
from sonic_agents.algorithms.pathfinder.model.body import FULL, SHORT, Body, next_speed
from sonic_agents.algorithms.pathfinder.model.top_speed import TopSpeed
from sonic_agents.algorithms.pathfinder.moves import body_moves, jump
from sonic_agents.algorithms.pathfinder.sight.tracker import Place

ACCELERATIONS = np.array([1.0, 6.0, 0.5])  # Along, against, released.


@pytest.mark.parametrize(
    ("speed", "way", "expected"),
    [(0, 1, 1), (19.5, 1, 20), (30, 1, 30), (10, -1, 4), (2, -1, -1), (-3, 0, -2.5), (0.2, 0, 0)],
)
def test_the_next_speed(speed, way, expected):
    assert next_speed(float(speed), way, ACCELERATIONS, 20.0) == expected


def measured(accelerations, top, launch, gravity):
    body, speed = Body(), 0.0
    for _ in range(6):
        for way, steps in ((1, 40), (0, 6), (1, 15), (-1, 4)):
            for _ in range(steps):
                before, speed = speed, next_speed(speed, way, accelerations, top)
                body.note_step(before, speed, way, is_in_air=False)
        body.note_step(top, 0.0, 1, is_in_air=False)  # A wall.
        body.measure(is_due=True)
    falls = np.arange(-launch, launch, gravity)
    body.note_jump(FULL, falls.cumsum().tolist())
    body.note_jump(SHORT, np.arange(-launch / 2, launch / 2, gravity).cumsum().tolist())
    body.measure(is_due=True)
    return body


@pytest.mark.parametrize(
    ("accelerations", "top", "launch", "gravity"),
    [(ACCELERATIONS, 20.0, 24.0, 3.0), (np.array([2.0, 3.0, 1.5]), 6.0, 12.0, 1.0)],
)
def test_it_measures_any_body(accelerations, top, launch, gravity):
    body = measured(accelerations, top, launch, gravity)
    physics = body.physics
    assert (physics.top_speed, physics.gravity) == (top, pytest.approx(gravity))
    assert physics.accelerations[0, [0, 2]] == pytest.approx(accelerations[[0, 2]], rel=0.1)
    assert body.run_up_steps() == pytest.approx(top / accelerations[0], rel=0.1)
    assert body.air_steps(FULL) == 2 * launch / gravity + 1
    assert physics.jump_falls[FULL].cumsum().min() == -launch * (launch / gravity + 1) / 2
    assert physics.jump_falls[SHORT].cumsum().min() > physics.jump_falls[FULL].cumsum().min() / 2


def test_a_speed_that_a_slope_gave_is_no_top_speed():
    body = measured(ACCELERATIONS, 20.0, 24.0, 3.0)
    body.note_step(30, 32, 1, is_in_air=False, slope=0.5)
    for _ in range(500):
        body.note_step(32, 32, 1, is_in_air=False)
    body.measure(is_due=True)
    assert body.physics.top_speed == 20


def test_the_brakes_are_measured_though_he_turns_round_slowly():
    body, speed = Body(), 0.0
    for way in ([1] * 30 + [-1] * 30) * 3:
        before, speed = speed, next_speed(speed, way, ACCELERATIONS, 20.0)
        body.note_step(before, speed, way, is_in_air=False)
    body.measure(is_due=True)
    assert body.physics.accelerations[0, 1] == pytest.approx(6, rel=0.1)


@pytest.mark.parametrize(
    ("xs", "expected"),
    [
        (np.minimum(0.2 * np.arange(100), 8).cumsum().round(), 8),
        (8.0 * np.arange(20), 8),
        (np.arange(9.0).cumsum(), 7.5 * 1.25),
    ],
    ids=["slow to start", "needs no run-up", "has yet to keep a speed"],
)
def test_the_top_speed(xs, expected):
    top = TopSpeed()
    for before, after in pairwise(np.diff(xs)):
        top.note(before, after, is_in_air=False)
    assert top.estimate() == expected


@pytest.mark.parametrize("lift", [0, -0.25])
def test_a_jump_that_is_higher_from_a_run_is_measured_as_one_arc_and_a_lift(lift):
    body, falls = Body(), np.arange(-12.0, 13, 2)
    for speed in [0, 4, 8] * 10:
        body.note_jump(FULL, (falls + lift * speed).cumsum().tolist(), speed)
    body.measure(is_due=True)
    assert body.physics.lift == pytest.approx(lift, abs=0.03)
    assert body.physics.jump_falls[FULL, :13] == pytest.approx(falls, abs=0.15)


def test_a_floaty_jump_is_held_for_longer_and_the_moves_keep_their_places():
    quick, floaty = (
        measured(ACCELERATIONS, 20.0, 24.0, 3.0),
        measured(ACCELERATIONS, 20.0, 12.0, 1.0),
    )
    held = [sum("jump" in pad for pad in jump(b, FULL, 1, 1.0, 1).buttons) for b in (quick, floaty)]
    assert held == [9, 13]
    assert [m.hold for m in body_moves(quick)] == [m.hold for m in body_moves(floaty)]


def falling(*falls):
    return [Place(0, 0, 8, fall, True) for fall in falls]


@pytest.mark.parametrize(
    ("falls", "has_floor", "expected"),
    [
        ((15, 20), False, False),
        ((34, 30), False, False),  # At its top speed, with a tremor.
        ((20, 8), False, True),
        ((20, -20), False, False),  # A spring.
        ((-1, 1), False, False),  # The top of a jump.
        ((-1, 1), True, True),
    ],
)
def test_a_landing(falls, has_floor, expected):
    assert has_landed(*falling(*falls), has_floor, 3.5, False) == expected


def test_the_top_of_a_slow_jump_is_no_floor_and_a_slope_is():
    assert not is_steady(falling(*np.arange(-3.5, 4)), has_floor=False, gravity=2.0)
    assert is_steady(falling(*[4] * 8), has_floor=False, gravity=2.0)
    assert not is_steady(falling(*[16] * 8), has_floor=False, gravity=2.0)


@pytest.mark.parametrize(("speed", "pixels"), [(-3, 0), (0, 0), (4, 12), (8, 16), (20, 16)])
def test_speed_is_worth_the_pixels_that_a_run_up_loses(speed, pixels):
    # At 2 more in each step, he takes 4 steps to reach 8, and goes 16 pixels in place of 32.
    body = Body()
    body.physics = body.physics._replace(top_speed=8.0, accelerations=np.full((2, 3), 2.0))
    assert body.head_start(speed) == pixels


def test_a_hero_who_only_creeps_has_a_top_speed_above_zero():
    top = TopSpeed()
    for _ in range(10):
        top.note(0.125, 0.125, False)
    assert top.estimate() == 0.5
