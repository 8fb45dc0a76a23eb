"""Looper's levels: their lists, their shape, and routes through them in the emulator."""

import hashlib
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import stable_retro

from practice.beam import replay
from practice.looper import LOOPER
from practice.looper.search import search
from sonic_agents import make_env
from sonic_agents.config.env import SONIC_ACTIONS
from sonic_agents.envs.pads import action_pads
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import MAX_SEED, OUR_INTEGRATIONS, Catalog, Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.movies import Movie
from sonic_agents.games.recordings import read_recordings
from sonic_agents.reports.references import BEST, RANDOM, References
from support.looper import DOWN, JUMP, KINDS, LEFT, RIGHT, generated, is_in_ground, kinds_in

SOLUTIONS = LOOPER.read_solutions()
SEEDED = [f"{zone}.Seed{seed}" for zone in LOOPER.zones for seed in (*range(40), MAX_SEED)]
WILD = [f"WildZone.Seed{seed}" for seed in range(1000)]
OWN_OBJECTS = {
    "OrchardZone": {"SWING"},
    "CanyonZone": {"CRUMBLING"},
    "LagoonZone": {"BUBBLES"},
    "CandyZone": {"BUMPER"},
    "MillZone": {"BELT_TO_LEFT"},
    "GaleZone": {"FAN", "GUST"},
    "EmberZone": {"FLAME", "VANISHING"},
}


def zones_of(levels):
    return {level.state.partition(".")[0] for level in levels}


def test_the_lists():
    train, validation, test, wild = (
        read_levels(f"looper_{name}.csv") for name in ("train", "validation", "test", "wild")
    )
    assert sorted(level.state for level in train + validation + test) == sorted(LOOPER.acts)
    assert zones_of(train) == zones_of(validation) == set(LOOPER.zones[:6])
    assert (zones_of(test), zones_of(wild[:99])) == ({"GaleZone", "EmberZone"}, {"WildZone"})
    assert sorted(level.state for level in Catalog().game(LOOPER.game).levels) == sorted(SOLUTIONS)


def test_reports_take_the_routes_scores_for_the_known_best():
    for state, row in SOLUTIONS.items():
        lines = References({}).lines([Level(LOOPER.game, state)])
        assert 0 < lines[RANDOM] < 2000 and lines[BEST] == float(row["score"])


def test_no_level_of_an_unseen_zone_is_learnt_from(caplog):
    for state in ("EmberZone.Seed3", "MillZone.Seed3"):
        Movie(Level(LOOPER.game, state), [RIGHT] * 8).write_bk2(Path(f"{state}.bk2"))
    assert [each.movie.level.state for each in read_recordings(["."])] == ["MillZone.Seed3"]
    assert "EmberZone.Seed3, which is a validation level" in caplog.text


def test_a_level_of_the_other_practice_game_names_that_game():
    with pytest.raises(UserError, match="That is a level of Looper-Genesis"):
        Catalog().game("Dasher-Genesis").level("CandyZone.Act2")


def test_the_zone_with_no_acts_asks_for_a_seed():
    for name in ("WildZone", "wildzone.Act1"):
        with pytest.raises(UserError, match=r"Write WildZone\.Seed<N>"):
            Catalog().game(LOOPER.game).level(name)


@pytest.mark.parametrize("state", LOOPER.acts)
def test_the_seven_actions_finish_each_act_by_way_of_a_long_stretch_to_the_left(state):
    actions = [int(digit) for digit in SOLUTIONS[state]["actions"]]
    with make_env(LOOPER.game, state, variables=True) as env:
        env.reset(seed=0)
        pads = action_pads(SONIC_ACTIONS, env.buttons, env.controls)
        steps = [env.step(pads[action]) for action in actions]
        assert steps[-1][2] and env.score == pytest.approx(
            float(SOLUTIONS[state]["score"]), abs=0.06
        )
        assert env.score == pytest.approx(10_000 - 4 * len(actions) / 18, abs=0.25)
    x, frames = (np.array([step[4][name] for step in steps]) for name in ("x", "frame"))
    assert (np.maximum.accumulate(x) - x).max() > 640  # Two screens.
    assert set(np.diff(frames[:-1])) == {4}  # The console keeps up.


@pytest.mark.parametrize(
    "state", [f"{zone}.Seed{MAX_SEED - n}" for n, zone in enumerate(LOOPER.zones)] + WILD[:4]
)
def test_the_rom_generates_the_level_that_the_search_solves(state):
    assert replay(LOOPER, state, search(state, width=250)) > 9000


@pytest.mark.slow
@pytest.mark.parametrize("zone", LOOPER.zones)
def test_a_sample_of_generated_levels_can_be_finished(zone):
    for seed in range(1000, 1100 if zone == "WildZone" else 1012):
        state = f"{zone}.Seed{seed}"
        assert (route := search(state)) and replay(LOOPER, state, route) > 9000, state


def test_lengths_and_room_for_every_object():
    for state in (*LOOPER.acts, *SEEDED, *WILD):
        level = generated(state)
        x = level["objects"]["x"][: level["object_count"]]
        assert 8000 <= level["goal_x"] - level["start_x"] <= 13_000, state
        assert len(x) < 192 and level["mark_count"] < 48 and (np.diff(x) >= 0).all(), state
        assert (np.searchsorted(x, x + 900) - np.arange(len(x))).max() <= 32, state  # The slots.


def test_each_zone_has_a_mechanic_that_no_other_has():
    for state in LOOPER.acts:
        level, zone = generated(state), state.partition(".")[0]
        others = set().union(*(kinds for name, kinds in OWN_OBJECTS.items() if name != zone))
        assert OWN_OBJECTS.get(zone, set()) <= kinds_in(level) and not kinds_in(level) & others
        has_endless_shaft = (level["grid"][:, :16] == 0).sum(1).max() == 15 and level["wraps"]
        assert has_endless_shaft == (zone == "SpireZone"), state


def test_a_switch_is_far_from_its_door():
    distances = []
    for level in map(generated, SEEDED):
        objects = level["objects"][: level["object_count"]]
        switches, doors = (objects[objects["kind"] == KINDS.index(k)] for k in ("SWITCH", "DOOR"))
        assert switches["option"].tolist() == doors["option"].tolist()
        distances += list(doors["x"] - switches["x"])
    assert len(distances) > len(SEEDED) / 2 and min(distances) > 500


def test_wild_seeds_draw_every_kind_of_game_but_no_unseen_zones_mechanics():
    levels = np.array([generated(state) for state in WILD])
    kinds = set().union(*map(kinds_in, levels))
    assert set(KINDS[:-1]) - kinds == OWN_OBJECTS["GaleZone"] | OWN_OBJECTS["EmberZone"]
    dry = levels["dry"]
    frames_to_top, air_time = (
        dry["top_speed"] / dry["acceleration"],
        2 * dry["jump"] / dry["gravity"],
    )
    assert dry["top_speed"].min() < 2.1 * 256 < 7.9 * 256 < dry["top_speed"].max()
    assert frames_to_top.min() < 8 < 128 < frames_to_top.max()
    assert air_time.min() < 50 < 90 < air_time.max()
    assert np.ptp(levels["camera_right"]) > 90 and len(set(levels["body"])) == 16
    for name in ("has_spin_dash", "is_curved", "is_roofed", "has_water", "wraps"):
        assert min(Counter(levels[name]).values()) > 50 and set(levels[name]) == {0, 1}


@pytest.mark.parametrize("state", [*LOOPER.acts[2::3], *WILD[:4]])
def test_random_play_never_leaves_him_inside_the_ground_and_the_fast_path_is_true(state):
    rng, level = np.random.default_rng(0), generated(state)
    choices = [RIGHT] * 3 + [RIGHT | JUMP] * 3 + [LEFT, LEFT | JUMP, DOWN, DOWN | JUMP]
    steps = [[int(pad)] * 4 for pad in np.repeat(rng.choice(choices, 200), 4)]
    emulator = Emulator(Level(LOOPER.game, state))
    assert is_in_ground(level, level["start_x"], level["start_y"] + 1)
    assert "unseen pictures" in emulator.shortcuts
    for pads in steps:
        if emulator.advance(pads, draw=False)[1]:
            emulator.start(Level(LOOPER.game, state))
        now = emulator.variables()
        assert now["dying"] or not is_in_ground(level, now["x"], now["y"])
    assert emulator.first_difference(steps[:60]) is None
    emulator.close()


def test_the_levels_are_frozen():
    """A level's name is stored with results, so what it plays must never change."""
    assert Catalog().game(LOOPER.game).rom_hash.startswith("9ef771ab81978d0c")
    digest = hashlib.sha256()
    for level in map(generated, (*LOOPER.acts, *SEEDED, *WILD)):
        style = level.tobytes()[: level.dtype.fields["object_count"][1]]
        digest.update(style + level["objects"][: level["object_count"]].tobytes())
        digest.update(level["grid"].tobytes())
    assert digest.hexdigest()[:16] == "ebb0f5aae161b5fb"


def test_gymnasium_and_stock_stable_retro_play_it(monkeypatch):
    right = np.eye(12, dtype=np.int8)[7]
    with gymnasium.make("SonicAgents/Looper-Genesis-v0", state="WildZone.Seed3") as env:
        env.reset(seed=0)
        assert sum(env.step(right)[1] for _ in range(40)) > 30
    integrations = stable_retro.data.Integrations
    monkeypatch.setattr(integrations, "CUSTOM_PATHS", [str(OUR_INTEGRATIONS)], raising=False)
    with stable_retro.make(f"{LOOPER.game}-v0", inttype=integrations.ALL, render_mode=None) as env:
        env.reset()
        assert sum(env.step(right)[1] for _ in range(120)) > 100
