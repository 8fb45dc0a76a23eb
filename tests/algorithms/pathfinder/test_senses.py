"""What pathfinder makes of rewards and pictures, beside the games' own positions."""

import numpy as np
import pytest

from sonic_agents import make_env
from sonic_agents.algorithms.pathfinder.moves import has_landed
from sonic_agents.algorithms.pathfinder.odometer import Odometer
from sonic_agents.algorithms.pathfinder.senses import Senses
from sonic_agents.algorithms.scripted.buttons import pad_of
from support.platformer import Platformer
from support.toy_levels import LEVELS


def test_the_odometer_finds_a_pixels_worth_and_ignores_the_finishing_bonus():
    odometer, worth = Odometer(), 9000 / 10400
    for pixels in (0, 4, 6, 9, -7, 20):
        odometer.add(float(np.float32(pixels * worth)))
    assert (odometer.x, odometer.pixel_worth) == (32, pytest.approx(worth))
    odometer.add(9900, is_last=True)
    assert odometer.x == 10400


def test_a_start_at_a_steady_speed_does_not_settle_a_pixels_worth():
    odometer = Odometer()
    for pixels in (*[16] * 100, 3):
        odometer.add(float(np.float32(pixels * 0.9)))
    assert (odometer.x, odometer.pixel_worth) == (1603, pytest.approx(0.9))


@pytest.mark.parametrize("rewards", [(20, 40, 100), (1.0, 2**0.5, 3**0.5)])
def test_rewards_that_are_not_pixels_count_as_they_are(rewards):
    odometer = Odometer()
    for reward in rewards:
        odometer.add(reward)
    assert (odometer.pixel_worth, odometer.x) == (1, round(sum(rewards)))


@pytest.mark.parametrize(
    ("falls", "expected"),
    [
        ([10, 15, 20], False),
        ([32, 34, 30], False),  # At its top speed, with a tremor.
        ([15, 20, 8], True),
        ([-2, 0, 2], False),  # The top of a jump under water.
        ([0, 2, 0], True),
        ([0, 0], False),
    ],
)
def test_a_landing_is_a_fall_that_slows_or_a_height_that_stays(falls, expected):
    assert has_landed(falls) == expected


def track(env, senses, script, true_place):
    """(true x, true y, sensed x, sensed y) after each step at which the height is known."""
    senses.restart(env.reset(seed=0)[0])
    start, places = np.array(true_place()), []
    for buttons in (buttons for buttons, steps in script for _ in range(steps)):
        frame, reward, ended, _, _ = env.step(pad_of(env, *buttons.split()))
        if ended:
            break
        senses.feel(reward)
        place = senses.look(frame)
        if senses.sees_height:
            places.append((*(true_place() - start), place.x, place.y))
    return np.array(places)


def errors(places):
    return abs(places[:, 2:] - places[:, :2])


def on_toy(env, script, senses=None):
    return track(env, senses or Senses(), script, lambda: (env.x, env.y))


def test_parallax_a_score_and_a_moving_water_line_do_not_fool_it():
    stairs = " S" + " " * 60 + "G\n" + "\n".join("#" * (20 + 6 * row) for row in range(7))
    env = Platformer(stairs + "#" * 20, water=3)
    places = on_toy(env, [("RIGHT", 110), ("", 40), ("B", 6), ("", 30)])
    assert places[-1, 1] == 6 * 32  # It ends well under the water, whose colours it has learnt.
    assert np.median(errors(places)[:, 1]) < 4 and errors(places)[-1].max() < 10
    assert np.ptp(places[-36:, 3]) == pytest.approx(96, abs=12)  # The last jump.


def test_left_of_the_start_the_picture_gives_the_distance():
    env = Platformer(" " * 30 + "S" + " " * 30 + "G\n" + "#" * 64)
    places = on_toy(env, [("RIGHT", 25), ("LEFT", 45), ("", 15)])
    assert places[-1, 0] < -400
    assert errors(places).max() < 10


def test_the_height_comes_back_after_the_level_has_been_out_of_sight():
    places = on_toy(Platformer(LEVELS["loop"]), [("RIGHT", 70)])
    assert places[:, 1].min() < -120  # The top of the loop.
    assert errors(places)[-5:].max() < 10


@pytest.mark.parametrize("zone", ["Meadow", "Dune", "Cavern", "Foundry", "Glacier", "Skyline"])
def test_heights_on_the_practice_game_agree_with_its_memory_in_each_episode(zone):
    senses, hops = Senses(), [("RIGHT B", 6), ("RIGHT", 6)] * 12
    with make_env("Dasher-Genesis", f"{zone}Zone.Act1", variables=True) as env:
        runs = [
            track(env, senses, script, lambda: (env.info()["x"], env.info()["y"]))
            for script in (hops, [("RIGHT", 5), *hops])
        ]
    for places in runs:
        # The first reward alone does not tell what a pixel is worth.
        assert np.ptp(places[:, 1]) > 70 and (errors(places)[1:, 0] == 0).all()
        assert (errors(places)[:, 1] < 14).mean() > 0.9


def test_without_pictures_the_height_is_0():
    senses = Senses(uses_pictures=False)
    senses.restart(np.zeros((224, 320, 3), np.uint8))
    senses.feel(12.0)
    assert (senses.look(None), senses.should_look) == ((1, 0, 1, 0), False)
