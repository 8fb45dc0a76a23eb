"""The things in Looper's picture that mislead an agent, as they would in Sonic's."""

import itertools
from contextlib import closing

import numpy as np
import pytest

from practice.canvas import Canvas
from practice.looper import LOOPER
from practice.looper.art import scenery
from practice.looper.art.backdrops import backdrop
from practice.looper.art.creatures import CREATURES, creature_pictures
from practice.looper.art.zones import SEEN_ZONES, WILD_BACKDROPS, ZONES
from practice.tiles import distinct_tiles, sprite_rows, tile
from sonic_agents import make_env
from sonic_agents.envs.wrappers import ShrinkFrames
from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator
from support.looper import RIGHT, START_X

HERO = np.s_[76:116, 140:180]


def in_hero_colour(picture):
    """The main one, which is 5, 1 and 5 of 7."""
    return (abs(picture.astype(int) - (168, 32, 168)) < 12).all(-1)


def pictures(console, pads):
    return [console.run([pad]) or console.picture() for pad in pads]


def test_a_title_card_in_the_heros_colour_hides_him_and_then_leaves_him_and_his_icon(console):
    console.begin("OrchardZone.Act1")
    seen = [in_hero_colour(picture) for picture in pictures(console, [0] * 125)]
    assert seen[10].mean() > 0.9 and 0.5 < seen[80].mean() < 0.6 and seen[-1].mean() < 0.01
    assert seen[-1][200:216, 16:32].sum() > 50 and seen[-1][76:116, 60:100].sum() > 50


def test_he_blinks_four_frames_in_eight_and_an_enemy_has_his_colour(console):
    console.lay_track(objects=[("WALKER", 100, 0, 1)], blinking=100)
    shown = pictures(console, [0] * 26)[2:]
    is_drawn = [in_hero_colour(picture[HERO]).any() for picture in shown]
    assert [len(list(run)) for _, run in itertools.groupby(is_drawn)][1:5] == [4] * 4
    assert in_hero_colour(shown[0][90:116, 244:276]).sum() > 50


def test_a_thicket_hides_him_and_a_tree_does_not(console):
    seen = {}
    for piece in ("THICKET", "TREE"):
        console.lay_track(ground=[piece], x=START_X + 576 << 16)
        seen[piece] = in_hero_colour(pictures(console, [0] * 40)[-1][HERO]).sum()
    assert seen["THICKET"] < seen["TREE"] / 4


def test_a_companion_follows_in_the_zones_with_a_spin_dash(console):
    for zone, has_one in (("Mill", True), ("Orchard", False)):
        console.lay_track(zone)
        behind = pictures(console, [RIGHT] * 140)[-1][70:116, 20:60]
        assert in_hero_colour(behind).any() == has_one


@pytest.mark.parametrize(
    ("zone", "rows", "share"),
    [("Mill", np.s_[20:44], 16), ("Canyon", np.s_[150:160], 8), ("Canyon", np.s_[190:200], 4)],
)
def test_the_backdrops_bands_scroll_more_slowly_than_the_ground(console, zone, rows, share):
    console.lay_track(zone, speed=1536)
    console.run([RIGHT] * 80)
    before, *_, after = pictures(console, [RIGHT] * 17)
    errors = [(before[rows, 90 + x : 280 + x] != after[rows, 90:280]).sum() for x in range(32)]
    assert np.argmin(errors) == 16 * 6 / share


def test_three_colours_cycle(console):
    console.lay_track("Spire")
    skies = {picture[:60, 100:].tobytes() for picture in pictures(console, [0] * 48)}
    assert len(skies) == 3


def test_water_tints_the_picture_below_its_line(console):
    console.lay_track("Lagoon")
    dry = pictures(console, [0] * 24)[-1]
    console.lay_track("Lagoon", water_y=int(console.game()["camera_y"]) + 150)
    differs = (pictures(console, [0] * 24)[-1] != dry).any(axis=(1, 2))
    assert not differs[:149].any() and differs[151:160].all()


def test_zones_and_wild_seeds_differ_in_small_grey_frames():
    frames = []
    with ShrinkFrames(make_env(LOOPER.game), (42, 42)) as env:
        for state in (*LOOPER.acts[::3], *(f"WildZone.Seed{seed}" for seed in range(8))):
            env.reset(options={"level": (LOOPER.game, state)})
            frames.append([env.step(np.zeros(12))[0] for _ in range(35)][-1].astype(int))
    assert min(np.abs(a - b).mean() for a, b in itertools.combinations(frames, 2)) > 10


def test_wild_seeds_differ_in_their_status_displays_and_their_parallax():
    layouts, parallaxes = set(), set()
    with closing(Emulator(Level(LOOPER.game, "WildZone.Seed0"))) as emulator:
        for seed in range(20):
            emulator.start(Level(LOOPER.game, f"WildZone.Seed{seed}"))
            state = emulator.console_state()
            # The video chip's sprite and scroll tables come just before the title card's tiles.
            card = state.index(b"\x44" * 32 + b"\xbb" * 16)
            words = np.frombuffer(state[card - 0x800 : card], "<i2")
            y, _, entry, x = words[:4]  # Any status display comes first, with its top bit set.
            layouts.add((x, y) if entry < 0 else None)
            ground, *bands = words[0x200], *words[0x201::160][:3]
            parallaxes.add(tuple(round(ground / band) if band else 0 for band in bands))
    assert len(layouts) > 15 and {len(set(each)) for each in parallaxes} >= {1, 3}


def stored(rows):
    """As the emulator keeps tiles: each half of a row, low byte first."""
    return np.array(rows, ">u4").view(">u2").astype("<u2").tobytes()


def art_of(index):
    zone = ZONES[index]
    return [
        stored(distinct_tiles(backdrop(*zone.backdrop).pixels)[1]),
        stored(sprite_rows(scenery.tree(zone.tree).pixels)),
        stored(sprite_rows(scenery.thicket(zone.thicket).pixels)),
        stored(sprite_rows(creature_pictures(CREATURES[index])["WALKER_0"].pixels)),
        stored(tile(1 + scenery.TEXTURES[zone.texture](Canvas(16, 16)), 0, 0)),
    ]


def test_wild_levels_load_the_seen_zones_art_and_none_of_the_unseen_zones():
    unseen = [piece for index in range(SEEN_ZONES, len(ZONES)) for piece in art_of(index)]
    seen, found = art_of(0), set()
    emulator = Emulator(Level(LOOPER.game, "GaleZone.Act1"))
    for index in range(SEEN_ZONES, len(ZONES)):
        emulator.start(Level(LOOPER.game, f"{ZONES[index].name}Zone.Act1"))
        assert all(piece in emulator.console_state() for piece in art_of(index))
    for seed in range(150):
        emulator.start(Level(LOOPER.game, f"WildZone.Seed{seed}"))
        state = emulator.console_state().rstrip(b"\0")
        assert not any(piece in state for piece in unseen), seed
        found |= {piece for piece in seen if piece in state}
    emulator.close()
    assert found == set(seen)
    parts = {part for zone in ZONES[SEEN_ZONES:] for part in zone.backdrop[1:]}
    assert not parts & {part for each in WILD_BACKDROPS for part in each[1:]}
