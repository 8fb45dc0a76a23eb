"""The practice game's controls and endings, read from the ROM's own variables."""

from contextlib import closing

import pytest

from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator

B, DOWN, LEFT, RIGHT = 1, 32, 64, 128


@pytest.fixture
def game():
    with closing(Emulator(Level("Dasher-Genesis", "MeadowZone.Act1"))) as emulator:
        yield emulator


def track(game, name, pads):
    """A variable after each frame, less its value before the first."""
    start = game.variables()[name]
    return [game.advance([pad]) and game.variables()[name] - start for pad in pads]


def test_speed_builds_up_and_friction_takes_it(game):
    x = track(game, "x", [RIGHT] * 40 + [0] * 60)
    assert x[39] - x[29] > 4 * x[9]
    assert x[39] + 50 < x[89] == x[99]


def test_a_jump_is_as_high_as_the_button_is_long(game):
    heights = [-min(track(game, "y", [B] * held + [0] * (70 - held))) for held in (2, 8, 30)]
    assert heights[0] + 15 < heights[1] < heights[2] - 10
    assert 64 < heights[2] < 96  # The generator counts on clearing four cells, and never six.


def test_a_spin_dash_charges_in_place_and_leaves_faster_than_a_run(game):
    x = track(game, "x", [DOWN, DOWN | B, DOWN, DOWN | B, DOWN] + [0] * 10)
    assert x[4] == 0
    assert x[-1] > 10 * 8


def test_going_left_takes_the_reward_back_but_never_below_the_start(game):
    forward, _ = game.advance([RIGHT] * 30)
    back, done = game.advance([LEFT] * 200)
    assert (forward > 20, forward + back, done) == (True, pytest.approx(0, abs=1e-3), False)


def test_the_clock_ends_a_life_after_90_seconds(game):
    assert game.advance([0] * (90 * 60 - 2)) == (0, False)
    assert game.advance([0]) == (0, True)
