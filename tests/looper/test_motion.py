"""The hero's motion in the emulator, against the Sonic Physics Guide's figures."""

import numpy as np
import pytest

from support.looper import DOWN, FLOOR_Y, JUMP, LEFT, POSES, RIGHT, START_X, across, first, height

DRY, WET = {}, {"zone": "Lagoon", "water_y": 0}
LOOP = {"ground": ["LOOP"], "objects": [("LOOP_LINES", 640, 0, 0)]}


@pytest.mark.parametrize(("where", "top", "pixels"), [(DRY, 1536, 384), (WET, 768, 192)])
def test_top_speed_takes_128_frames_to_gain_and_to_lose_and_12_to_brake(
    console, where, top, pixels
):
    console.lay_track(**where)
    track = console.play([RIGHT] * 140 + [0] * 130)
    assert (track["speed"].max(), first(track["speed"] == top)) == (top, 128)
    assert across(track)[128] == pytest.approx(pixels, abs=3.5)
    assert first(track["speed"][140:] == 0) == 128
    console.change(speed=top)
    assert first(console.play([LEFT] * 20)["speed"] <= 0) == 12


def length_of_a_jump(top, push, jump, gravity):
    """From the guide's rules, at top speed with RIGHT held. The units are 1/256 pixels."""
    x, y, vx, vy = 0, 0, top, -jump
    while y <= 0:
        vx = min(top, vx + push)
        vx -= vx / 32 * (-1024 < vy < 0)
        x, y, vy = x + vx, y + vy, vy + gravity
    return x / 256


@pytest.mark.parametrize(
    ("where", "frames", "figures"),
    [(DRY, 60, (1536, 24, 1664, 56)), (WET, 112, (768, 12, 896, 16))],
)
def test_a_full_jumps_height_time_and_length(console, where, frames, figures):
    console.lay_track(**where)
    track = console.play([JUMP] * 130)
    assert height(track).max() == pytest.approx(100, abs=1)
    assert (track["grounded"] == 0).sum() == pytest.approx(frames, abs=1)

    console.lay_track(**where, speed=figures[0])
    track = console.play([JUMP | RIGHT] * 130)
    landing = 1 + first(track["grounded"][1:])
    assert across(track)[landing] == pytest.approx(length_of_a_jump(*figures), rel=0.02)


@pytest.mark.parametrize(("where", "cap", "gravity"), [(DRY, 1024, 56), (WET, 512, 16)])
def test_letting_go_caps_the_rise(console, where, cap, gravity):
    console.lay_track(**where)
    assert console.play([JUMP, 0])["vy"][2] == -cap + gravity


def test_steering_in_the_air_and_drag_only_near_the_top_of_a_rise(console):
    console.lay_track()
    assert console.play([JUMP] + [JUMP | RIGHT] * 5)["vx"][-1] == 5 * 24
    console.lay_track(speed=1536)
    track = console.play([JUMP] * 55)
    drags = (track["vy"][1:-1] < 0) & (track["vy"][1:-1] > -1024)
    assert (-np.diff(track["vx"][1:]) == np.where(drags, track["vx"][1:-1] // 32, 0)).all()


def test_a_roll_cannot_speed_up_and_a_jump_from_it_cannot_steer(console):
    console.lay_track(speed=1000)
    track = console.play([DOWN, RIGHT, 0, LEFT, JUMP, JUMP | LEFT])
    assert np.diff(track["speed"][1:5]).tolist() == [-6, -6, -38]
    assert (POSES[track["pose"][1]], track["vx"][6]) == ("ROLLING", track["vx"][5])
    console.lay_track(speed=120)
    assert POSES[console.play([DOWN])["pose"][1]] == "CROUCHING"


@pytest.mark.parametrize(
    ("piece", "pad", "friction", "factor"),
    [("SLOPE_UP", 0, 12, 32), ("SLOPE_UP", DOWN, 6, 20), ("SLOPE_DOWN", DOWN, 6, 80)],
)
def test_slopes_pull_by_their_sine(console, piece, pad, friction, factor):
    console.lay_track(ground=[piece], speed=2000, x=START_X + 490 << 16)
    track = console.play([pad] * 30)
    sine, gain = np.sin(track["angle"][15:-1] * np.pi / 128), np.diff(track["speed"][15:])
    assert abs(sine).min() > 0.2
    assert gain == pytest.approx(-friction - factor * sine, abs=1)


def test_a_loop_is_passed_with_a_run_up_and_failed_without(console):
    console.lay_track(**LOOP)
    track = console.play([RIGHT] * 300)
    assert track["grounded"].all() and set(track["angle"] // 32) == set(range(8))
    assert across(track)[-1] > 800

    console.lay_track(**LOOP, x=START_X + 560 << 16)
    track = console.play([RIGHT] * 600)
    assert across(track).max() < 740 and height(track).max() < 120
    slip = first(track["steering_lock"] > 0)
    assert (track["steering_lock"][slip], track["grounded"][slip]) == (30, 0)
    assert track["angle"][slip - 1] >= 28 and track["speed"][slip] < 640


def test_a_loop_can_be_run_backwards(console):
    console.lay_track(**LOOP, x=START_X + 1280 << 16, camera_x=START_X + 1120)
    track = console.play([0] * 20 + [LEFT] * 300)
    assert set(track["angle"] // 32) == set(range(8)) and across(track)[-1] < 480


def test_a_tall_ramp_needs_a_spin_dash(console):
    console.lay_track("Candy", ["TALL_RAMP"])
    assert height(console.play([RIGHT] * 400)).max() < 256
    console.lay_track("Candy", ["TALL_RAMP"])
    assert height(console.play([DOWN, DOWN | JUMP] * 5 + [0] * 150)).max() > 256


def test_a_spin_dash_launches_at_8_plus_half_its_charge_in_the_zones_that_have_it(console):
    console.lay_track("Candy")
    assert console.play([DOWN, DOWN | JUMP, 0])["speed"][-1] == 8 * 256
    console.lay_track("Candy")
    track = console.play([DOWN, DOWN | JUMP] * 2 + [DOWN] + [0] * 40)
    assert track["charge"][4:6].tolist() == [512, 496]
    assert (track["speed"][6], across(track)[5]) == (8 * 256 + 248, 0)
    assert ((track["x"] >> 16) - track["camera_x"]).max() > 200  # The camera is left behind.
    console.lay_track("Candy")
    assert console.play([DOWN, DOWN | JUMP] * 12 + [0])["speed"][-1] == 12 * 256
    console.lay_track("Orchard")
    assert not console.play([DOWN, DOWN | JUMP])["grounded"][-1]


def test_entering_water_halves_and_quarters_the_speeds(console):
    console.lay_track(
        "Lagoon", water_y=FLOOR_Y - 80, y=FLOOR_Y - 200 << 16, grounded=0, vx=800, is_wet=0
    )
    track = console.play([0] * 50)
    entry = first(track["is_wet"])
    assert (track["vx"][entry], track["vy"][entry]) == (400, (track["vy"][entry - 1] + 56) // 4)


def test_the_camera_keeps_him_in_its_window(console):
    console.lay_track()
    track = console.play([RIGHT] * 100 + [JUMP] * 70 + [LEFT] * 100)
    column, row = (
        (track["x"] >> 16) - track["camera_x"],
        FLOOR_Y - 20 - height(track) - track["camera_y"],
    )
    assert (column.min(), column.max(), row.min(), row.max(), row[-1]) == (144, 160, 64, 128, 96)
    for zone, wait in (("Orchard", 0), ("Candy", 120)):
        console.lay_track(zone)
        camera = console.play([DOWN] * (wait + 10))["camera_y"]
        assert np.diff(camera).tolist() == [0] * wait + [2] * 10


def test_a_fall_through_a_level_that_wraps_comes_round_again(console):
    console.lay_track("Spire", ["EMPTY"], x=START_X + 576 << 16, camera_x=START_X + 416)
    track = console.play([0] * 400)
    assert (np.diff(track["y"] >> 16) < -2000).sum() >= 2 and console.lives() == 3
    assert (((track["y"] >> 16) - track["camera_y"]) % 2048 < 224).all()
