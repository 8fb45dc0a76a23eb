"""Hits, deaths and objects, in the emulator."""

import numpy as np
import pytest

from support.looper import DOWN, FLOOR_Y, JUMP, POSES, RIGHT, START_X, across, first, height

ABOVE = {"y": FLOOR_Y - 90 << 16, "grounded": 0}


def frames_to_lose_a_life(console, pad=0):
    """Counted from the death."""
    states = [(console.game(), console.lives()) for _ in console.each_frame([pad] * 400)]
    track, lives = np.array([state[0] for state in states]), np.array([s[1] for s in states])
    death, lost = first(track["status"] > 0), first(lives < 3)
    assert track["vy"][death] == -7 * 256 and track["x"][death] == track["x"][lost]
    return lost - death


def test_berries_absorb_a_hit_and_scatter(console):
    console.lay_track(objects=[("WALKER", 60, 0, 1)], berries=40)
    track = console.play([RIGHT] * 110 + [0] * 240)
    hit = first(track["pose"] == POSES.index("HURT"))
    assert (track["vx"][hit], track["vy"][hit], track["berries"][hit]) == (-512, -1024, 0)
    assert (track["vy"][hit + 1], track["vx"][hit + 30]) == (-1024 + 48, -512)
    berries = track["scattered"][hit]
    speeds = np.hypot(berries["vx"], berries["vy"] - 24) / 256
    assert np.round(speeds, 1).tolist() == [4] * 16 + [2] * 16
    assert not track["berries"][hit : hit + 63].any()
    assert first(track["scatter_count"][hit:] == 0) == 255
    landing = hit + first(track["grounded"][hit:])
    assert (track["blinking"][landing:] > 0).sum() == pytest.approx(120, abs=1)
    assert console.lives() == 3


def test_scattered_berries_can_be_picked_up_again_and_a_blinking_hero_is_safe(console):
    console.lay_track(objects=[("WALKER", 60, 0, 1)], berries=32)
    track = console.play([RIGHT] * 260)
    assert track["berries"][-1] > 0 and across(track)[-1] > 200 and not track["status"].any()


@pytest.mark.parametrize("zone", ["Orchard", "Spire"])
def test_a_death_is_reported_only_after_the_fall(console, zone):
    console.lay_track(zone, objects=[("SPIKY", 60, 0, 1)])
    assert 70 <= frames_to_lose_a_life(console, RIGHT) <= 170


def test_a_pit_kills(console):
    console.lay_track(ground=["EMPTY"], x=START_X + 576 << 16, berries=5)
    assert 70 <= frames_to_lose_a_life(console) <= 170


def test_a_ball_beats_a_walker_but_not_a_spiky_one(console):
    for kind, status in (("WALKER", 0), ("SPIKY", 1)):
        console.lay_track(objects=[(kind, 60, 0, 1)], speed=1000)
        assert console.play([DOWN] * 40)["status"][-1] == status


def test_air_lasts_30_seconds_unless_a_bubble_refills_it(console):
    console.lay_track("Lagoon", water_y=0, breath=1800)
    assert first(console.play([0] * 1801)["status"] > 0) == 1800
    console.lay_track("Lagoon", objects=[("BUBBLES", 0, 0, 0)], water_y=0, breath=200)
    assert console.play([0] * 130)["breath"].max() == 1800


@pytest.mark.parametrize(("option", "speed"), [(0, 10), (1, 16)])
def test_springs(console, option, speed):
    console.lay_track(objects=[("SPRING", 60, 0, option)], x=START_X + 60 << 16, **ABOVE)
    assert console.play([0] * 40)["vy"].min() == -speed * 256


def test_a_side_spring_locks_steering_and_a_bumper_repels(console):
    console.lay_track(objects=[("SIDE_SPRING", 60, 0, 1)])
    track = console.play([RIGHT] * 70)
    assert (track["speed"].min(), (track["steering_lock"] > 0).sum()) == (-10 * 256, 16)
    console.lay_track(objects=[("BUMPER", 60, 4, 0)])
    assert console.play([RIGHT] * 60)["vx"].min() == pytest.approx(-7 * 256, abs=30)


@pytest.mark.parametrize(
    ("speed", "pad", "breaks"), [(1300, DOWN, True), (1150, DOWN, False), (1536, RIGHT, False)]
)
def test_a_cracked_wall_needs_a_roll_above_four_and_a_half(console, speed, pad, breaks):
    console.lay_track(objects=[("CRACKED_WALL", 60, 0, 0)], speed=speed)
    assert (across(console.play([pad] * 40))[-1] > 60) == breaks


def test_moving_spikes_switch_every_64_frames(console):
    console.lay_track(objects=[("SPIKES", 0, 0, 1)])
    track = console.play([0] * 100)
    assert track["slots"]["age"][first(track["status"] > 0), 0] == 64


def test_a_door_opens_only_by_its_own_switch(console):
    for switch, opens in ((0, True), (1, False)):
        console.lay_track(objects=[("SWITCH", 60, 0, switch), ("DOOR", 700, 0, 0)])
        assert (across(console.play([RIGHT] * 250))[-1] > 700) == opens


def test_a_timer_starts_when_the_camera_nears(console):
    ages = []
    for wait in (0, 100):
        console.lay_track(objects=[("CRUSHER", 900, 0, 0)])
        ages.append(console.play([0] * wait + [RIGHT] * 180)["slots"]["age"][-1, 0])
    assert 0 < ages[0] == ages[1] < 100


def test_a_crusher_kills_whatever_he_holds(console):
    console.lay_track(objects=[("CRUSHER", 0, 0, 0)], berries=9)
    assert 70 <= frames_to_lose_a_life(console) <= 170


def test_a_lift_and_a_ferry_carry_him(console):
    console.lay_track(objects=[("LIFT", 0, 136, 60)])
    assert height(console.play([JUMP] * 400)).max() == 256
    console.lay_track(objects=[("FERRY", 96, 32, 48)])
    track = console.play([JUMP] + [0] * 220)
    assert track["riding"][-1] and across(track)[-1] > 130


@pytest.mark.parametrize("kind", ["CRUMBLING", "VANISHING", "SWING"])
def test_platforms_that_give_way_and_one_that_swings(console, kind):
    console.lay_track(objects=[(kind, 0, 32, 0)])
    console.change(x=int(console.game()["slots"]["x"][0]) << 16, y=FLOOR_Y - 75 << 16, grounded=0)
    track = console.play([0] * 220)
    assert track["riding"][20:].any()
    if kind == "SWING":
        assert track["riding"][-1] and np.ptp(across(track)) > 190
    else:
        assert height(track)[-1] == 0


def test_belts_and_gusts_push_fans_lift_and_flames_hurt(console):
    for kind, way in (("BELT_TO_LEFT", -1), ("BELT_TO_RIGHT", 1), ("GUST", -1)):
        console.lay_track(objects=[(kind, 0, 0, 10)])
        assert way * across(console.play([0] * 200))[-1] > 120
    console.lay_track(objects=[("FAN", 0, 0, 24)])
    assert height(console.play([0] * 200)).max() > 384
    console.lay_track(objects=[("FLAME", 0, 0, 0)])
    assert console.play([0] * 64)["status"][-1]
