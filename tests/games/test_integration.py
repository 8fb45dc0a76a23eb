"""The check of a game's files before play."""

import gzip
import json
import struct
import zlib
from pathlib import Path

import numpy as np
import pytest

from sonic_agents import make_env
from sonic_agents.errors import UserError
from sonic_agents.games import integration, probing
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.importing import require_levels, require_roms
from sonic_agents.games.retroarch import core_state
from support.consoles import copy_of, lua_game

MINE, SHOOTER, SCORE = "Mine-Genesis", "Airstriker-Genesis", "16712270"


@pytest.fixture
def mine(own_games):
    return copy_of(own_games, SHOOTER)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def paying(**term):
    return {"reward": {"variables": {"score": term}}}


def ending(**measure):
    return {"done": {"variables": {"lives": measure}}}


def score(state="Level1"):
    """Of a gunner who sweeps from side to side."""
    with make_env(MINE, state) as env:
        env.reset(seed=0)
        for step in range(100):
            pad = np.zeros(12, int)
            pad[0], pad[6 + step // 20 % 2] = step % 2, 1
            env.step(pad)
        return env.score


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        *(('">u4"', f'"{t}"', r'score\.type: .*">u4"') for t in ("u32", ">u", ">u9", ">f4", "u4")),
        (SCORE, "590", r'score: .*0xFF0000 to 0xFFFFFF.* write "0xFF024E"'),
        (SCORE, "16777214", "score: .*runs past the end"),
        (SCORE, "-1", r"score\.address"),
        (SCORE, "1.5", r"score\.address"),
        (SCORE, '"0590"', "decimal or hexadecimal"),
        ('"address"', '"adress"', "Did you mean address"),
        ('"info"', '"variables"', "no key 'variables'"),
        ('"gameover"', '"score"', "'score' twice"),
        ("}", "", "not valid JSON"),
    ],
)
def test_a_mistake_in_data_json_is_named(mine, old, new, message):
    edit(mine / "data.json", old, new)
    with pytest.raises(UserError, match=rf"data\.json.*{message}"):
        require_roms([MINE])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"rewrd": {}}, "Did you mean reward"),
        (paying(rewrd=1), "Did you mean reward"),
        (paying(), "pays nothing"),
        (paying(reward="lots"), r"score\.reward"),
        (paying(reward=1, measurement="change"), "'change' is unknown"),
        (paying(op="zero", penalty=5), '"reward": -5'),
        (ending(op="equals"), "Did you mean equal"),
        (ending(reference=0), "needs an op"),
        ({"done": {"condition": "and"}}, "'and' is unknown"),
        ({"done": {"nodes": {"a": {"variables": {"life": {}}}}}}, r"'life', .*data\.json lacks"),
        ({"actions": [[["JUMP"]]]}, "no button 'JUMP'"),
        ({"crop": [400, 0, 10, 10]}, "outside the screen"),
        ({"reward": {"script": "lua:pay"}}, "no global function pay"),
    ],
)
def test_a_mistake_in_a_scenario_is_named(own_games, rules, message):
    copy_of(own_games, SHOOTER, rules)
    with pytest.raises(UserError, match=rf"scenario\.json.*{message}"):
        require_roms([MINE])


@pytest.mark.parametrize(
    ("lua", "message"),
    [
        ("return data.scor", "Did you mean score"),
        ("local a = 1", "has no return"),
        ("return 1 +", r"pay\.lua:1"),
        ("return {}", "returns a table"),
    ],
)
def test_a_mistake_in_lua_is_named(own_games, lua, message):
    lua_game(own_games, lua)
    with pytest.raises(UserError, match=message):
        require_roms([MINE])


def test_a_script_that_never_returns_is_stopped(own_games, monkeypatch):
    monkeypatch.setattr(probing, "PROBE_SECONDS", 0.5)
    lua_game(own_games, "while true do end return 1")
    with pytest.raises(UserError, match="endless loop"):
        require_roms([MINE])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"default_state": "Level2"}', "Did you mean Level1"),
        ('{"defaultstate": "Level1"}', "Did you mean default_state"),
        ("{", "not valid JSON"),
    ],
)
def test_a_mistake_in_the_metadata_is_named(mine, text, message):
    (mine / "metadata.json").write_text(text)
    with pytest.raises(UserError, match=rf"metadata\.json.*{message}"):
        require_roms([MINE])


def test_files_as_people_write_them_play_as_clean_ones(mine):
    clean, data = score(), (mine / "data.json").read_text()
    assert clean > 0
    for address in ('"0xFF024E"', "0xff024e", '"$FF024E"', f'"{SCORE}"'):
        (mine / "data.json").write_text(data.replace(SCORE, address))
        assert score() == clean
    rules = {"_why": "a note", **paying(reward=1)}
    (mine / "scenario.json").write_text(json.dumps(rules), "utf-16")
    assert score() == clean


def test_a_penalty_for_time_is_charged(own_games):
    copy_of(own_games, SHOOTER, {"reward": {"time": {"penalty": 0.5}}})
    assert score() == -200


@pytest.mark.slow
def test_the_fields_of_every_published_game_pass(monkeypatch):
    monkeypatch.setattr(probing, "ask", lambda *_: {"positions": []})
    games = [game for game in Catalog().games() if game.file("scenario.json")]
    assert len([integration.check_integration(game) for game in games]) > 1000


def test_a_command_stops_before_it_makes_its_folder(cli, mine):
    edit(mine / "data.json", '">u4"', '"u32"')
    code, _, err = cli("evaluate", "simple", "--game", MINE, "--run-dir", "out")
    assert code == 2 and "data.json" in err and not Path("out").exists()


def test_a_damaged_cache_is_passed_over(mine, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    kind = Catalog().game(MINE).reward_kind()
    (answer,) = Path("cache").glob("*/rules/*")
    answer.write_text("{")
    # Under another name, or this process would remember the answer.
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").rename("moved").absolute()))
    assert Catalog().game(MINE).reward_kind() == kind


def container(core):
    blocks = ((b"RPLY", b"odd"), (b"MEM ", core), (b"ACHV", b"12345"), (b"END ", b""))
    return b"RASTATE\1" + b"".join(
        name + struct.pack("<I", len(data)) + data + bytes(-len(data) % 8) for name, data in blocks
    )


def rzip(data, version=1, size=1 << 17):
    chunks = (zlib.compress(data[start : start + size]) for start in range(0, len(data), size))
    header = b"#RZIPv%c#" % version + struct.pack("<IQ", size, len(data))
    return header + b"".join(struct.pack("<I", len(chunk)) + chunk for chunk in chunks)


def test_a_retroarch_state_plays_as_the_cores_part_does(mine):
    core = gzip.decompress((mine / "Level1.state").read_bytes())
    assert core_state(container(core)) == core_state(rzip(core)) == core
    (mine / "Theirs.state").write_bytes(rzip(container(core)))
    assert score("Theirs") == score() > 0


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (container(b"another core's"), "RetroArch's, .*genesis_plus_gx"),
        (container(bytes(100))[:60], "RetroArch's, but it is cut short"),
        (container(b""), "none of the console's memory"),
        (b"RASTATE\2", "version 2"),
        (rzip(bytes(100), version=2), "Zstandard"),
        (rzip(bytes(100))[:-3], "cut short"),
        (b"#RZIPv\1#" + struct.pack("<IQ", 1, 1 << 40), "more than any console's"),
        (b"no state at all", "Theirs is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_state_that_cannot_load_is_refused_before_its_turn(mine, saved, message):
    (mine / "Theirs.state").write_bytes(saved)
    levels = [Level(MINE, "Level1"), Level(MINE, "Theirs")]
    assert require_levels(levels[:1])
    with pytest.raises(UserError, match=message):
        require_levels(levels)
