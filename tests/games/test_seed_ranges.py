import json
from contextlib import closing
from pathlib import Path

import pytest
import safetensors
from hypothesis import given
from hypothesis import strategies as st

from sonic_agents.api.inputs import config_sources, playing_config
from sonic_agents.errors import UserError
from sonic_agents.evaluation.protocol import trained_on
from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.level_lists import format_levels, read_levels
from sonic_agents.games.seed_ranges import covered, shortened
from sonic_agents.reports.folders import training_episodes
from support.runs import TINY, rows

GAME = "Dasher-Genesis"


def dune(*seeds):
    return [Level(GAME, f"DuneZone.Seed{seed}") for seed in seeds]


def read(text):
    Path("list.csv").write_text(text, "utf-8")
    return read_levels("list.csv")


@pytest.mark.parametrize(
    "line",
    [
        f"{GAME},DuneZone.Seed8-10",
        f"{GAME},dunezone.seed008 - 010",
        f"{GAME},DuneZone.Seed8\u201310",
        f"{GAME};DuneZone.Seed8..Seed10",
        f"DuneZone.Seed8\u202610\t{GAME}",
    ],
)
def test_a_range_includes_both_ends_however_it_is_typed(line):
    assert read(line) == dune(8, 9, 10) == read_levels(f"{GAME}/DuneZone.Seed8-10")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{GAME},DuneZone.Seed9-8", "from a lower seed to a higher"),
        (f"{GAME},DuneZone.Seed999999999-1000000000", "up to 999999999"),
        (f"{GAME},DunesZone.Seed1-2", "Write DuneZone.Seed<N>"),
        (f"{GAME},DuneZone.Seed0-999999999", "limit of 1,000,000 levels"),
        ("Airstriker-Genesis,Level1.Seed1-2", "has no level"),
    ],
)
def test_a_bad_range_is_refused_with_its_line(line, message):
    with pytest.raises(UserError, match=f"line 2: .*{message}"):
        read(f"game,state\n{line}")


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(1, 20)), max_size=5))
def test_a_shortened_list_reads_back_the_same(runs):
    seeds = [seed for first, count in runs for seed in range(first, first + count)]
    levels = [*dune(*seeds), Level(GAME, "DuneZone.Act1"), *dune(*range(50, 1100))]
    names = shortened(levels)
    assert len(names) <= len(runs) + 2
    assert read(format_levels(names)) == levels
    assert covered(names, dune(*range(1200))) == set(levels) - {(GAME, "DuneZone.Act1")}
    assert shortened(levels[:1000]) == levels[:1000]


def test_the_bundled_generated_lists_do_not_overlap():
    names = ("endless", "endless_tune", "unseen", "generated")
    lists = [set(read_levels(f"practice_{name}")) for name in names]
    assert len(set.union(*lists)) == sum(map(len, lists))
    assert len(lists[0]) >= 100_000 and set(read_levels("practice_routes")) <= lists[0]


def test_a_run_on_endless_levels_stays_small_resumes_and_knows_its_levels(cli, one_thread):
    arguments = ("train", "ppo", *TINY, "--games", "practice_endless", "--run-dir", "run")
    assert cli(*arguments, "--steps", 100)[0] == cli(*arguments, "--steps", 200, "--resume")[0] == 0
    assert max(path.stat().st_size for path in Path("run").glob("*.csv")) < 3000
    by_range = rows(Path("run/level_scores.csv"))
    assert sum(int(row["episodes"]) for row in by_range) == len(rows(Path("run/episodes.csv")))
    assert set(training_episodes(Path("run")).state) <= {row["state"] for row in by_range}
    with safetensors.safe_open("run/checkpoints/last.safetensors", "numpy") as file:
        description = json.loads(file.metadata()["sonic_agents"])
    assert (description["format"], len(description["levels"]), len(by_range)) == (2, 6, 6)

    short = ("--checkpoint", "run", "--set", "env_params.max_episode_steps=5")
    assert "MeadowZone.Seed0," in cli("record", *short, "--out", "a.bk2")[1]
    config = playing_config("ppo", config_sources("ppo", checkpoint="run"))
    assert trained_on(config, dune(19999, 20000)) == set(dune(19999))


def test_a_level_is_generated_alike_on_both_paths():
    plays = []
    for plain in (True, False):
        with closing(Emulator(dune(3)[0], plain=plain)) as emulator:
            emulator.advance([0x80] * 50)
            emulator.start(Level(GAME, "CavernZone.Seed999999999"))
            first = emulator.screen().tobytes()
            result = emulator.advance([0x80] * 300)
            plays.append((first, result, emulator.variables(), emulator.screen().tobytes()))
    assert plays[0] == plays[1]
