"""The practice game's levels, in the emulator."""

import itertools
from pathlib import Path

import numpy as np
import pytest
import stable_retro

from practice.beam import replay
from practice.dasher import DASHER, search
from sonic_agents import make_env
from sonic_agents.envs.wrappers import ShrinkFrames
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import OUR_INTEGRATIONS, Catalog, Level
from sonic_agents.games.level_lists import read_levels

ACTS, GAME, ZONE_NAMES = DASHER.acts, DASHER.game, DASHER.zones
SOLUTIONS = DASHER.read_solutions()
TRAIN, VALIDATION, SMALL = (read_levels(f"practice_{n}") for n in ("train", "validation", "small"))


def test_the_lists():
    assert sorted(level.state for level in TRAIN + VALIDATION) == sorted(ACTS) == sorted(SOLUTIONS)
    assert (len(TRAIN), len(VALIDATION), len(SMALL)) == (24, 6, 3)
    assert set(SMALL) < set(TRAIN)
    for levels in (TRAIN, VALIDATION):
        assert {level.state.partition(".")[0] for level in levels} == set(ZONE_NAMES)


@pytest.mark.parametrize("state", ACTS)
def test_the_seven_actions_finish_each_level_with_its_documented_score(state):
    actions = [int(digit) for digit in SOLUTIONS[state]["actions"]]
    score = replay(DASHER, state, actions)
    assert 20 <= len(actions) / 15 <= 45
    assert score == pytest.approx(float(SOLUTIONS[state]["score"]), abs=0.06)
    assert score == pytest.approx(9000 + 1000 * (1 - 4 * len(actions) / 18000), abs=0.25)
    manual = (Path(__file__).parents[2] / "docs" / "games.md").read_text()
    zone, act = state.split(".Act")
    (line,) = (line for line in manual.splitlines() if line.startswith(f"| {zone} | 9,"))
    assert f"{float(SOLUTIONS[state]['score']):,.0f}" in line.split("|")[1 + int(act)]


@pytest.mark.slow
def test_a_third_of_the_validation_levels_need_left_or_a_spin_dash():
    gated = [level.state for level in VALIDATION if SOLUTIONS[level.state]["gated"] == "yes"]
    assert len(gated) >= 2
    for state in gated[:2]:
        assert search.is_gated(state, 200)
    assert not search.is_gated("MeadowZone.Act1", 200)


@pytest.mark.parametrize(("noise", "episodes", "ceiling"), [(0, 1, 2500), (1, 3, 4500)])
@pytest.mark.slow
def test_holding_right_does_poorly_with_or_without_random_buttons(noise, episodes, ceiling):
    rng, scores = np.random.default_rng(0), []
    with make_env(*VALIDATION[0]) as env:
        for seed, level in enumerate(VALIDATION * episodes):
            env.reset(seed=seed, options={"level": level})
            scores.append(0)
            done = False
            while not done:
                pad = rng.integers(noise + 1, size=12)
                pad[6:8] = 0, 1
                _, reward, done, _, _ = env.step(pad)
                scores[-1] += reward
    assert 100 < np.mean(scores) < ceiling


@pytest.mark.parametrize(
    "state", [f"{zone}.Seed{999_999_994 + i}" for i, zone in enumerate(ZONE_NAMES)]
)
def test_the_rom_generates_the_seeded_level_that_the_search_solves(state):
    assert replay(DASHER, state, search.search(state, width=600)) > 9800


def test_a_seed_gives_one_level_whatever_was_played_before():
    def far_frame(env, state):
        env.reset(seed=0, options={"level": (GAME, state)})
        return [env.step(np.eye(12)[7])[0] for _ in range(20)][-1].tobytes()

    with make_env(GAME, "DuneZone.Seed1") as env:
        frames = [
            far_frame(env, s)
            for s in ("DuneZone.Seed1", "DuneZone.Seed6", "CavernZone.Act2", "DuneZone.Seed1")
        ]
    assert frames[0] == frames[3] != frames[1]


def test_seed_names():
    game = Catalog().game(GAME)
    assert game.level("dunezone.SEED007") == Level(GAME, "DuneZone.Seed7")
    for name in ("DuneZone.Seed-1", "DuneZone.Seed1000000000", "DunZone.Seed3", "DuneZone.Seed"):
        with pytest.raises(UserError, match=r"Write DuneZone\.Seed<N>"):
            game.level(name)
    assert Catalog().game("Airstriker-Genesis").match_state("Level1.Seed1") is None


def test_zones_differ_in_small_grey_frames():
    frames = []
    for zone in ZONE_NAMES:
        with ShrinkFrames(make_env(GAME, f"{zone}.Act1"), (42, 42)) as env:
            frames.append(env.reset()[0].astype(int))
    assert min(np.abs(a - b).mean() for a, b in itertools.combinations(frames, 2)) > 15


def test_stock_stable_retro_plays_it(monkeypatch):
    integrations = stable_retro.data.Integrations
    monkeypatch.setattr(integrations, "CUSTOM_PATHS", [str(OUR_INTEGRATIONS)], raising=False)
    with stable_retro.make(f"{GAME}-v0", inttype=integrations.ALL, render_mode=None) as env:
        env.reset()
        assert sum(env.step(np.eye(12, dtype=int)[7])[1] for _ in range(60)) > 100
