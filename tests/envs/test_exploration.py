import numpy as np
import pytest

from practice.dasher import DASHER
from sonic_agents import make_env
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.exploration import PRIOR, Exploration, perceptual_hash
from sonic_agents.envs.wrappers import wrap
from support.runs import rows

BLACK = np.zeros((84, 84, 1), np.uint8)


def counts(exploration, visits):
    """The counts that the bonuses stand for, given a constant of 1."""
    return [exploration.visit(*visit) ** -2 - 0.01 for visit in visits]


def test_positions_are_whole_numbers_from_0_to_8999_counted_per_level():
    scores = [7.2, 7.9, 8, -5, 0, 8999, 1e9]
    visits = [("a", score, BLACK) for score in scores] + [("b", 7, BLACK), ("a", 7, BLACK)]
    assert counts(Exploration({"x": 1}), visits) == pytest.approx(
        [0, 1, 0, 0, 1, 0, 1, 0, 2], abs=1e-9
    )


def test_frames_that_share_no_pixel_get_their_true_counts():
    visits = [("a", 0, frame) for frame in (BLACK, BLACK, BLACK + 255, BLACK + 31, BLACK + 255)]
    expected = np.array([0, 1, 0, 2, 1]) + PRIOR
    assert counts(Exploration({"obs": 1}), visits) == pytest.approx(expected)


def test_a_half_new_frame_worked_by_hand():
    half = BLACK.copy()
    half[:42] = 255
    before, after = (3.1 * 0.1) ** 0.5 / 3.8, (4.1 * 1.1) ** 0.5 / 4.8
    found = counts(Exploration({"obs": 1}), [("a", 0, BLACK)] * 3 + [("a", 0, half)])[-1]
    assert found == pytest.approx(before * (1 - after) / (after - before))


def test_noise_does_not_underflow_and_colour_counts_as_grey():
    noise = np.random.default_rng(0).integers(256, size=(300, 42, 42, 3), dtype=np.uint8)
    found = counts(Exploration({"obs": 1}), [("a", 0, frame) for frame in noise])
    assert 10 < found[-1] < 300


def test_on_a_real_game_a_familiar_place_pays_far_less_than_a_new_one():
    exploration, rng = Exploration({"obs": 1}), np.random.default_rng(0)
    with wrap(make_env("Airstriker-Genesis", "Level1"), EnvParams(stack=1)) as env:
        env.reset(seed=0)
        frames = [env.step(rng.integers(7))[0] for _ in range(250)]
    bonuses = [exploration.visit("a", 0, frame) for frame in frames]
    familiar = np.median(bonuses[-50:])
    assert familiar < bonuses[0] / 10
    assert exploration.visit("a", 0, 255 - frames[-1]) > 10 * familiar
    patched = frames[-1].copy()
    patched[:28] = 160
    assert exploration.visit("a", 0, patched) > 5 * familiar


def test_the_bonuses_add_up_and_their_state_can_be_carried_over():
    first, second = Exploration({"x": 2, "obs": 3}), Exploration({"x": 2, "obs": 3})
    assert first.visit("a", 0, BLACK) == pytest.approx(2 / 0.01**0.5 + 3 / 0.11**0.5)
    second.set_state(first.get_state())
    assert second.visit("a", 0, BLACK) == pytest.approx(2 / 1.01**0.5 + 3 / 1.11**0.5)


def test_on_a_scrolling_level_new_ground_pays_more_than_a_stretch_that_is_replayed():
    (solution,) = (row for row in rows(DASHER.solutions) if row["state"] == "MeadowZone.Act4")
    with wrap(make_env("Dasher-Genesis", solution["state"]), EnvParams(stack=1)) as env:
        env.reset(seed=0)
        frames = [env.step(int(action))[0] for action in solution["actions"]]
    exploration = Exploration({"obs": 1})
    familiar = [exploration.visit("a", 0, frame) for frame in frames[:120] * 20][-120:]
    new = [exploration.visit("a", 0, frame) for frame in frames[120:]]
    assert np.median(new) > 2 * np.median(familiar)


def test_a_hash_ignores_brightness_and_specks_but_not_the_layout():
    scene = np.random.default_rng(0).integers(40, 160, size=(4, 4), dtype=np.uint8)
    frame = scene.repeat(16, 0).repeat(16, 1)[..., None]
    speck = frame.copy()
    speck[5, 5] += 30
    frames = (frame, frame + 60, speck, frame[::-1], frame.repeat(3, 2), frame[::-1])
    visits = [("a", 0, each) for each in frames] + [("b", 0, frame)]
    assert counts(Exploration({"hash": 1}), visits) == pytest.approx(
        [0, 1, 2, 0, 3, 1, 0], abs=1e-9
    )


def test_a_hash_worked_by_hand():
    wave = 128 + 100 * np.cos((np.arange(32) + 0.5) * np.pi / 32)  # The lowest frequency.
    across = np.tile(wave, (32, 1)).round().astype(np.uint8)
    assert (perceptual_hash(across) & 0b11, perceptual_hash(across.T) & 0b11) == (0b01, 0b10)
    assert perceptual_hash(BLACK) == 0


def test_only_the_latest_levels_counts_are_kept():
    exploration = Exploration({"x": 1.0})
    for level in range(1500):
        exploration.visit("often", 0, None)
        exploration.visit(str(level), 0, None)
    tables = exploration.get_state()
    assert (len(tables), tables["x/often"].sum(), "x/1499" in tables) == (1000, 1500, True)
