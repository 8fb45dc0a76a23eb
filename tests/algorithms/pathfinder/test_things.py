"""What moves: seeing it, foreseeing it, learning its harm, and getting past it."""

import numpy as np
import pytest

from sonic_agents.algorithms.pathfinder.hurts import Hurts
from sonic_agents.algorithms.pathfinder.model.arcs import LONGEST_MOVE
from sonic_agents.algorithms.pathfinder.model.forecast import LANDS, Forecast, Start
from sonic_agents.algorithms.pathfinder.model.scene import EMPTY, Scene, chance_unhurt
from sonic_agents.algorithms.pathfinder.model.things import Things
from sonic_agents.algorithms.pathfinder.model.tracks import FORESEEN, NONE, Tracks
from sonic_agents.algorithms.pathfinder.nerve import Nerve
from sonic_agents.algorithms.pathfinder.plan.courses import flight, steer
from sonic_agents.algorithms.pathfinder.player import Step
from sonic_agents.algorithms.pathfinder.sight.camera import Camera
from sonic_agents.algorithms.pathfinder.sight.hero import Blob, Hero
from sonic_agents.algorithms.pathfinder.sight.media import Media
from sonic_agents.algorithms.pathfinder.sight.sprites import NO_SPRITES, SPRITE, Sprites
from sonic_agents.algorithms.pathfinder.sight.tracker import Place
from support.pathfinding import GROUND, JUMP, RIGHT, planner_of

HERO = 100, -12, 6, 12


def noise(shape, first, last):
    return np.random.default_rng(first).integers(first, last, shape).astype(np.uint8)


@pytest.mark.parametrize("scroll", [0, 6])
def test_only_what_moves_in_the_level_is_a_sprite(scroll):
    level, sky = np.tile(noise((224, 16), 10, 14), 60), np.tile(noise((100, 32), 20, 22), 30)
    enemy, score = noise((16, 16), 30, 34), noise((8, 40), 40, 44)
    sprites, camera, hero = Sprites(), Camera(), Hero((224, 320))
    camera.scenery.chances[20:22] = 0.1
    for step in range(24):
        camera.x = scroll * max(0, step - 12)
        picture = level[:, camera.x :][:, :320].copy()
        picture[:100], picture[192:] = sky[:, camera.x // 2 :][:, :320], 50
        picture[200:208, 8:48] = score
        picture[150:166, 300 - 3 * step - camera.x :][:, :16] = enemy
        found = sprites.find(picture, camera, hero, Blob(40, 40, 50, 1))
    assert found["box"].tolist() == [pytest.approx([300 - 3 * 23 + 8, 158, 8, 8], abs=3)]


def followed(xs, slowing=1.0):
    tracks = Tracks(slowing, 10)
    for x in xs:
        for track, _ in tracks.follow([(x, 0, 8, 8)]):
            track.is_moving = True
    return tracks.futures(tracks.live)[0, :, 0].tolist()


def test_a_new_thing_keeps_its_speed_and_one_that_turns_goes_back_as_it_came():
    assert followed([0, 3, 6, 9])[:4] == [9, 12, 15, 18]
    assert followed([0, 4, 8], slowing=0.5)[:4] == [8, 10, 11, 11.5]
    swing = [round(100 * np.cos(step * np.pi / 30)) for step in range(60)]
    assert followed(swing[:38])[:15] == swing[37:52]


def test_a_thing_that_rests_is_expected_to_move_again_when_it_did_before():
    xs = ([0] * 12 + [10, 20, 30, 40, 30, 20, 10]) * 3
    assert followed(xs + [0] * 8)[:8] == [0] * 5 + [10, 20, 30]


def walk_past(things, patterns=range(12), until=40):
    """A thing comes from the right, and goes through him at the 20th step."""
    for step in range(until):
        sprite = np.array([((180 - 4 * step, -8, 8, 8), list(patterns))], SPRITE)
        things.see(sprite, HERO, False, step, lambda box: False)


def harm_of(things, patterns=range(12)):
    things.begin_episode()
    walk_past(things, patterns=patterns, until=8)
    return things.threats(NONE)[1].max(initial=0)


def test_what_has_hurt_is_feared_more_and_what_has_not_is_no_longer_feared():
    enemy, friend = Things(), Things()
    assert harm_of(enemy) == pytest.approx(0.3)
    enemy.begin_episode()
    walk_past(enemy, until=20)
    assert enemy.blame(18, 20).is_moving
    assert harm_of(enemy) == pytest.approx((1 + 0.7 * 0.3) / 1.7)
    assert harm_of(enemy, range(20, 32)) == pytest.approx(0.3)
    for _ in range(40):
        friend.begin_episode()
        walk_past(friend)
    assert harm_of(friend) == 0


def test_touches_just_after_a_hurt_or_in_the_trials_do_not_show_that_a_thing_is_harmless():
    hurt, tried = Things(), Things()
    for things in (hurt, tried):
        things.begin_episode()
    hurt.discount(0, 45)
    walk_past(hurt)
    with tried.unjudged():
        walk_past(tried, until=200)
    assert harm_of(hurt) == harm_of(tried) == pytest.approx(0.3)


def test_a_thing_that_stops_is_still_there():
    things = Things()
    things.begin_episode()
    walk_past(things, until=8)
    for step in range(8, 40):
        things.see(NO_SPRITES, HERO, False, step, lambda box: True)
    assert things.moving() == [[152, -8, 8, 8]]


def enemy_at(x):
    return Scene(NONE, np.tile([x, -8.0, 8, 8], (1, FORESEEN, 1)), np.ones((1, 3)))


def test_the_chance_of_a_touch_by_hand():
    scene, path = enemy_at(100), np.array([[100.0, 0, 0]])
    assert chance_unhurt(scene.things, scene.harms / 2, path, 0, 24.0) == 0.5**3
    assert chance_unhurt(scene.things, scene.harms, np.array([[100.0, -40, 0]]), 0, 24.0) == 1
    # His box just meets its box.
    assert chance_unhurt(scene.things, scene.harms, np.array([[116.0, 0, 0]]), 0, 24.0) == 0.5**3


def test_he_does_not_jump_onto_an_enemy():
    start = Place(40, 0, 8, 0, True)
    assert planner_of(GROUND).choose(start).move == JUMP
    assert planner_of(GROUND).choose(start, enemy_at(120)).move == RIGHT


def test_he_dares_more_the_longer_an_enemy_holds_him_in_one_place():
    held, free = Nerve(), Nerve()
    for step in range(130):
        held.note(Place(), True)
        free.note(Place(20.0 * step), True)
    assert (held.enough, free.enough) == (0.5, 1)


@pytest.mark.parametrize(
    ("boxes", "scene", "least", "most"),
    [
        ([GROUND], EMPTY, 172, 172),
        ([GROUND], enemy_at(172), 0, 150),
        ([(0, 0, 136, 64)], EMPTY, 0, 136),
    ],
)
def test_in_the_air_he_keeps_his_course_unless_it_is_deadly(boxes, scene, least, most):
    model, ways = planner_of(*boxes).model, np.ones(LONGEST_MOVE, np.int8)
    start, falls = Start(100.0, -66.0, 8.0, 0, True), np.full(LONGEST_MOVE, 8.0)
    steer(
        model,
        scene,
        start,
        falls,
        Forecast(172.0, 0.0, 8.0, 9, 1.0, LANDS, 8.0, False, False),
        ways,
    )
    end = flight(model, scene, start, falls, ways, 1)[0]
    assert least <= end.x <= most and end.ending == LANDS


def test_if_no_course_lands_he_keeps_to_his_aim():
    """A drop that has not yet killed him is no better than one that has."""
    planner, ways = planner_of(), np.ones(LONGEST_MOVE, np.int8)
    planner.terrain.cells.risks[20:] = 0.9
    start, falls = Start(100.0, 0.0, 8.0, 0, True), np.full(LONGEST_MOVE, 8.0)
    aim = Forecast(172.0, 0.0, 8.0, 9, 1.0, LANDS, 8.0, True, True)
    steer(planner.model, EMPTY, start, falls, aim, ways)
    assert (ways == 1).all()


def trail_of(falls, seen):
    places = [Place(50, 0, 0, fall, is_seen) for fall, is_seen in zip(falls, seen, strict=True)]
    return [Step((), place) for place in places]


def test_blinking_shows_that_what_tossed_him_up_had_hurt_him():
    falls = [0] * 20 + [-16, -8, 0, 8, 16] + [0] * 25
    blinks = [step < 30 or step % 2 == 1 for step in range(50)]
    assert Hurts().find(trail_of(falls, blinks), 0, 49) == [20]
    assert Hurts().find(trail_of(falls, [True] * 50), 0, 49) == []  # A spring.


def test_a_hurt_is_dated_by_its_kick_even_if_he_pressed_jump_just_then():
    falls = [16] * 19 + [0, -16, -8, 0, 8, 16] + [0] * 25
    trail = trail_of(falls, [step < 30 or step % 2 == 1 for step in range(50)])
    for step in range(20, 25):
        trail[step] = Step(("jump",), trail[step].place._replace(speed=-8))
    assert Hurts().find(trail, 0, 49) == [21]


def test_a_tint_on_him_marks_the_heights_of_a_second_medium():
    media, dry, blob = Media(), noise((64, 64), 10, 14), Blob(32, 32, 44, 1)
    for picture, y in [(dry, 0)] * 70 + [(dry + 50, 0)]:  # A flash.
        media.see(picture, blob, y)
    assert media.now == 0
    for _ in range(10):
        media.see(dry + 50, blob, 200)
    assert media.now == 1 and media.tinted_from(-80, 5, 80).tolist() == [0, 0, 0, 1, 1]
