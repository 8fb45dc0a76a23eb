"""What pathfinder makes of rewards and pictures, beside the games' own positions."""

import numpy as np
import pytest

from experiments.sight import main, measure, shares
from sonic_agents.algorithms.pathfinder.sight.camera import Camera
from sonic_agents.algorithms.pathfinder.sight.discovery import find_follower
from sonic_agents.algorithms.pathfinder.sight.odometer import Odometer, common_divisor
from sonic_agents.algorithms.pathfinder.sight.pictures import picture_of
from sonic_agents.algorithms.pathfinder.sight.scenery import BLANK, Scenery
from sonic_agents.algorithms.pathfinder.sight.scrolling import drop_between
from sonic_agents.algorithms.pathfinder.sight.tracker import Tracker
from sonic_agents.games.catalog import Level

WORTH = 0.87
RNG = np.random.default_rng(0)


def texture(rows, columns, colours, block=2):
    blocks = RNG.choice(colours, (rows // block, columns // block)).astype(np.uint8)
    return blocks.repeat(block, 0).repeat(block, 1)


LEVEL = texture(2048, 2400, [10, 11, 12, 13], 4)
LEVEL[np.arange(2048) % 256 < 200] = 0  # Floors, with the background between them.
SKY = texture(224, 2000, [20, 20, 20, 21, 22], 8)
HERO, COMPANION = (texture(24, 16, [30, 31, 32, 33]) for _ in range(2))


def scene(x, y, hero=HERO, card=False):
    """With an icon that is his very picture, and a companion in his colours. The level wraps."""
    left, top = max(0, x - 120), y - 150
    level = np.take(LEVEL[:, left : left + 320], range(top, top + 224), 0, mode="wrap")
    picture = np.where(level, level, SKY[:, left // 3 : left // 3 + 320])
    picture[190:214, 8:24] = HERO
    column = x - left - 8
    lag = 30 + x // 7 % 40
    picture[126:150, max(0, column - lag) :][:, :16] = COMPANION
    if hero is not None:
        picture[126:150, column : column + 16] = np.roll(hero, 2 * (x // 5 % 3), 0)
    if card:
        picture[:160] = 30
    return picture


def path(steps, start=200):
    """Runs of changing speed, with a jump in every 20 steps."""
    xs = start + np.cumsum([0] + [4 + n % 9 for n in range(steps)])
    return [(int(x), 200 - max(0, 50 - 2 * (n % 20 - 8) ** 2)) for n, x in enumerate(xs)]


def tracker_after(places, cards=0):
    places = places[:1] * cards * 2 + places
    pictures = [scene(*place, card=n < cards) for n, place in enumerate(places)]
    rewards = [0.0, *(np.diff([x for x, _ in places]) * WORTH)]
    tracker = Tracker()
    assert tracker.discover(pictures, rewards)
    tracker.restart()
    for picture, reward in zip(pictures[1:], rewards[1:], strict=True):
        tracker.see(picture, reward)
    return tracker


def errors(tracker, places, look=lambda n: HERO):
    found = [
        tracker.see(scene(x, y, look(n)), (x - places[n][0]) * WORTH)
        for n, (x, y) in enumerate(places[1:])
    ]
    return np.array(
        [
            (at.x + 200 - x, at.y + 200 - y, at.is_seen)
            for at, (x, y) in zip(found, places[1:], strict=True)
        ]
    )


def test_it_follows_the_hero_and_not_the_icon_or_the_companion():
    places = path(120)
    found = errors(tracker_after(places[:41]), places[40:])
    assert found[:, 2].all() and np.abs(found[:, :2]).max() < 4


def test_it_knows_when_he_is_hidden_and_finds_him_again():
    places = path(120)
    found = errors(
        tracker_after(places[:41]), places[40:], lambda n: None if 10 <= n < 30 else HERO
    )
    assert not found[10:30, 2].any() and found[30:, 2].all() and np.abs(found[30:, :2]).max() < 4


def test_it_learns_a_new_look():
    places, recoloured = path(160), HERO + 50
    found = errors(tracker_after(places[:41]), places[40:], lambda n: recoloured)
    assert not found[0, 2] and found[-60:, 2].all() and np.abs(found[-60:, :2]).max() < 6


def test_it_waits_out_a_title_card_in_his_colour():
    tracker = tracker_after(path(40), cards=10)
    assert tracker.delay == 10 and abs(tracker.place.y) < 4


def test_a_fall_through_a_level_that_wraps_ends_on_known_ground():
    places = path(40)
    tracker, (x, _) = tracker_after(places), places[-1]
    tracker.gravities = [4.0, 4.0]
    heights = 200 + np.minimum(np.cumsum(np.minimum(4 * np.arange(80), 32)), 2048)
    found = errors(tracker, [(x, int(y)) for y in heights])
    assert abs(found[-1, 1]) < 4 and tracker.camera.is_sure


@pytest.mark.parametrize("turn", [-11, 11])
def test_bricks_do_not_shift_the_height_when_a_broad_hero_turns_round(turn):
    brick, level = texture(16, 32, [10, 11, 12, 13], 4), np.zeros((224, 640), np.uint8)
    for row in range(160, 224, 16):
        level[row : row + 16] = np.roll(np.tile(brick, 20), row % 32, 1)
    camera = Camera()
    for x in range(0, 200, 8):
        camera.follow(level[:, x : x + 320], x, 0, 7)
        camera.remember()
    camera.follow(level[:, 190:510], 190 + turn, 0, 7)
    assert (camera.x, camera.y) == (190, 0)


def test_letters_with_the_scenery_showing_through_them_are_not_the_hero():
    xs = np.arange(200, 500, 7)
    rows = [126 - max(0, 50 - 2 * (n % 20 - 8) ** 2) for n in range(len(xs))]
    letters = np.random.default_rng(1).random((40, 24)) < 0.5
    pictures = [SKY[:, x : x + 320].copy() for x in xs]
    for picture, row in zip(pictures, rows, strict=True):
        picture[row : row + 24, 112:128] = HERO
        picture[8:48, 250:274][letters] = 40
    found = np.array(find_follower(pictures, xs, xs - 120))
    assert len(found) == len(xs)
    assert np.abs(found[:, 1] - rows - 12).max() < 4 and np.abs(found[:, 2] - 120).max() < 4


def test_a_hero_whom_the_camera_holds_still_is_found_again_by_his_lead():
    xs, rng = np.arange(200, 284, 7), np.random.default_rng(1)
    poses = [np.where(rng.random(HERO.shape) < 0.3, 34 + n, HERO) for n in range(3)]
    pictures = [np.full((144, 160), 20, np.uint8) for _ in xs]
    for n, picture in enumerate(pictures):
        picture[90:114, 72:88] = poses[n % 3]
    found = np.array(find_follower(pictures, xs, xs - 80, lead=0.0))
    assert len(found) == len(xs) and np.abs(found[:, 1:] - (102, 80)).max() < 4


def test_pictures_with_no_hero_are_not_taken_to_have_one():
    places = path(40)
    pictures = [
        np.where(LEVEL[100:324, x : x + 320], LEVEL[100:324, x : x + 320], 20) for x, _ in places
    ]
    assert not Tracker().discover(pictures, [0.0, *np.diff([x for x, _ in places])])


@pytest.mark.parametrize(("across", "down"), [(0, 0), (9, 0), (0, 14), (-6, -20)])
def test_the_cameras_drop_is_the_grounds_though_the_background_has_more_edges(across, down):
    rng = np.random.default_rng(0)
    sky, ground = (rng.integers(n, n + 4, (300, 400)).astype(np.uint8) for n in (10, 20))
    pictures = []
    for x, y in [(40, 40), (40 + across, 40 + down)]:
        pictures.append(sky[:224, x // 2 :][:, :320].copy())
        pictures[-1][220 - y :] = ground[: y + 4, x:][:, :320]
    assert drop_between(*pictures, across) == down


def test_a_backgrounds_colours_are_blanked_and_the_levels_are_kept():
    scenery = Scenery()
    for x in range(200, 500, 12):
        scenery.learn(scene(x, 200), scene(x + 12, 200), 12, 0)
    assert scenery.palette[[10, 11, 12, 13, 21, 22]].tolist() == [10, 11, 12, 13, BLANK, BLANK]


def test_a_shift_that_never_happened_blanks_nothing():
    scenery, stripes = Scenery(), (10 + np.arange(224) // 4 % 7).astype(np.uint8)
    picture = stripes[:, None].repeat(320, 1)
    assert not any(scenery.learn(picture, picture, 0, 12) for _ in range(20))


def test_a_picture_keeps_a_consoles_colours_apart():
    levels = np.arange(4, dtype=np.uint8) * 64
    frame = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(8, 8, 3)
    assert len(np.unique(picture_of(frame))) >= 56


@pytest.mark.parametrize(
    ("pixels", "rough", "expected"),
    [
        ([4, 6, 9, -7, 20], None, 1),
        ([4, 6, 9, -7, 20], 8, 1),  # The pictures have measured a far background.
        ([1 / 16, 3.25, 7.5, 8], 1.05, 1),
        ([2, 4, 8], 0.95, 1),
        ([2, 4, 6, 8, 10, 14], 0.95, 1),
        ([1.5, 3, 6, -6], 1.04, 1.04),  # His one speed is no whole number of pixels.
        ([1, 3, 4, 6, 9, 10], 0.59, 1),  # The pictures have measured clouds that outrun the ground.
        ([1, 2**0.5, 3**0.5, 9], 1.1, 1.1),
    ],
)
def test_a_pixels_worth(pixels, rough, expected):
    odometer = Odometer()
    odometer.calibrate([float(np.float32(n * WORTH)) for n in pixels], rough and rough * WORTH)
    assert odometer.pixel_worth == pytest.approx(expected * WORTH)


def test_a_rough_worth_is_corrected_as_he_goes():
    odometer = Odometer()
    odometer.calibrate([1, 2**0.5, 3**0.5], 1.1)
    for x in range(210, 1000, 10):
        odometer.total = x
        odometer.correct(x)
    assert odometer.pixel_worth == pytest.approx(1, abs=0.001)
    assert common_divisor([]) == 0


def test_the_benchmark_counts_heights_from_the_first_ones():
    found = np.array([(-300, 0, 0, True)] * 30 + [(-280, 2048, 0, True), (1748, 0, 20, False)] * 5)
    assert list(shares(found).values()) == [35 / 40] * 3


@pytest.mark.parametrize(("row", "column"), [(20, 0), (0, -20)])
def test_the_benchmark_does_not_excuse_a_place_that_is_always_wrong(row, column):
    assert shares(np.array([(0, row, column, True)] * 40))["Hero within 16 pixels"] == 0


def test_the_benchmark_gives_no_figure_for_a_game_without_a_height(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["Airstriker-Genesis/Level1"])
    assert "no variable y" in capsys.readouterr().err


@pytest.mark.parametrize("zone", ["Orchard", "Candy", "Mill"])
def test_it_sees_loopers_hero(zone):
    found = measure(Level("Looper-Genesis", f"{zone}Zone.Seed1"), 500)
    assert found["Hero within 16 pixels"] > 0.9 and found["Height within 16"] > 0.8
