"""The fast path, held to stable-retro's own environment over whole episodes."""

import json
import re
import zlib
from contextlib import closing
from pathlib import Path
from unittest import mock

import gymnasium as gym
import numpy as np
import pytest
import stable_retro

from sonic_agents import make_env
from sonic_agents.bench.stock import StickyFrames
from sonic_agents.envs import contest
from sonic_agents.errors import UserError
from sonic_agents.games import emulator
from sonic_agents.games.catalog import PLAIN_VARIABLE, Catalog, Game, Level
from sonic_agents.games.hosted import open_emulator
from sonic_agents.games.importing import import_as
from support.cartridges import X_ADDRESSES, add_one, gadget, if_bit, if_left, put
from support.scenarios import lua_scenario

SONIC = Level("SonicTheHedgehog-Genesis", "GreenHillZone.Act1")
DASHER = Level("Dasher-Genesis", "DuneZone.Act1")
X = X_ADDRESSES[SONIC.game]
UNKNOWN = '{"reward": {"variables": {"rings": {"reward": 1}}}}'
EVERY_SHORTCUT = "unseen pictures, sound, copies of RAM"
LEFT, NOTHING = np.eye(12, dtype=np.int8)[6], np.zeros(12, np.int8)


@pytest.fixture(autouse=True)
def plain_settings(monkeypatch):
    monkeypatch.setattr(stable_retro.data.Integrations, "CUSTOM_PATHS", [], raising=False)
    monkeypatch.delenv(PLAIN_VARIABLE, raising=False)


def episodes(env, count, script=None):
    """Every frame's checksum, reward and end. The buttons are random, and mostly hold RIGHT."""
    rng, seen = np.random.default_rng(0), []
    chances = np.array([0.3, 0, 0, 0.1, 0.1, 0.05, 0.03, 0.95, 0, 0, 0, 0])
    for episode in range(count):
        seen.append((zlib.crc32(env.reset(seed=episode)[0].tobytes()), 0, False, False))
        actions = iter(script or [])
        while not any(seen[-1][2:]):
            frame, *outcome, _ = env.step(next(actions, (rng.random(12) < chances).astype(np.int8)))
            seen.append((zlib.crc32(frame.tobytes()), *outcome))
    return seen


def compare(level, count=2, scenario=None, limit=4500, script=None):
    """Asserts that both play alike. Returns the steps, and the shortcuts that were left in use."""
    game = Catalog().game(level.game)
    for folder in game.folders:
        stable_retro.data.Integrations.add_custom_path(str(folder.parent))
    stock = stable_retro.make(
        game.folders[-1].name,
        level.state,
        scenario=str(game.find_scenario(scenario)),
        inttype=stable_retro.data.Integrations.ALL,
        render_mode=None,
    )
    with gym.wrappers.TimeLimit(StickyFrames(stock), limit) as plain:
        expected = episodes(plain, count, script)
    ours = open_emulator(level, scenario)
    with (
        mock.patch.object(contest, "open_emulator", return_value=ours),
        make_env(*level, scenario=scenario, max_episode_steps=limit) as env,
    ):
        assert episodes(env, count, script) == expected
        return expected, ours.shortcuts


def insert(rom):
    Path("gadget.bin").write_bytes(rom)
    import_as([Path("gadget.bin")], SONIC.game)


@pytest.mark.parametrize(
    ("level", "count"), [(DASHER, 3), (Level("Airstriker-Genesis", "Level1"), 1)], ids=str
)
def test_the_bundled_games(level, count):
    steps, shortcuts = compare(level, count)
    assert shortcuts == EVERY_SHORTCUT
    assert any(step[1] for step in steps) and sum(step[2] for step in steps) == count


@pytest.mark.parametrize(
    "level",
    [
        SONIC,
        Level("SonicTheHedgehog2-Genesis", "EmeraldHillZone.Act1"),
        Level("SonicAndKnuckles3-Genesis", "HiddenPalaceZone"),
    ],
    ids=str,
)
def test_the_sonic_scripts(stand_ins, level):
    steps, shortcuts = compare(level, 1)
    # Sonic 3's sound driver is in its states. It reads the stand-in as music, which starts a timer.
    is_silent = "Knuckles" not in level.game
    assert shortcuts == (EVERY_SHORTCUT if is_silent else "unseen pictures, copies of RAM")
    assert sum(step[1] for step in steps) > 9800


@pytest.mark.parametrize(
    ("name", "is_quick"),
    [
        ("top_level_read", True),
        ("by_address", False),
        ("mentions", True),
        ("alias", False),
        ("writes_in_a_helper", False),
        ("writes_past_a_comment", False),
        ("writes", False),
        ("mixed", False),
    ],
)
def test_a_script_takes_the_shortcut_only_if_it_can(name, is_quick):
    steps, shortcuts = compare(DASHER, scenario=lua_scenario(name), limit=60)
    assert ("copies of RAM" in shortcuts) == is_quick
    assert len({step[1] for step in steps}) > 3


def test_a_scenario_of_variables_with_deltas_time_nodes_and_a_crop():
    falling = {"y": {"measurement": "delta", "op": "greater-than", "reference": 3}}
    far = {"x": {"op": "greater-than", "reference": 200}}
    rules = {
        "reward": {"variables": {"y": {"reward": 0.3, "penalty": 2}}, "time": {"reward": 0.01}},
        "done": {"nodes": {"both": {"condition": "all", "variables": falling | far}}},
        "crop": [8, 16, 200, 100],
    }
    Path("rules.json").write_text(json.dumps(rules))
    steps, shortcuts = compare(DASHER, 3, "rules.json", script=[NOTHING] * 5)
    assert shortcuts == EVERY_SHORTCUT
    assert steps[1][1] == pytest.approx(0.04)


@pytest.mark.parametrize("fault", ["missing_function", "missing_file", "[]", "{", UNKNOWN])
def test_a_broken_scenario_is_named(fault):
    path = lua_scenario("top_level_read")
    script = Path(path).with_suffix(".lua")
    script.unlink() if fault == "missing_file" else script.write_text("x = data.x")
    if not fault.startswith("missing"):
        Path(path).write_text(fault)
    with pytest.raises(UserError, match=Path(path).name):
        make_env(*DASHER, scenario=path)


def sound_register(number, value):
    return put(0xA04000, number) + put(0xA04001, value)


@pytest.mark.parametrize("timer", [0, 1])
def test_a_game_that_starts_a_sound_timer_in_mid_episode_keeps_time(timer):
    """Once LEFT has been pressed, x moves on each frame on which the timer has run out.

    The emulator's own trial of its shortcuts never presses LEFT.
    """
    take_bus = put(0xA11100, 0x100, "w") + put(0xA11200, 0x100, "w")
    settings = sound_register(0x24, 0) + sound_register(0x25, 0) + sound_register(0x26, 130)
    run = 0b101 << timer
    count = if_bit(timer, 0xA04000, add_one(X) + sound_register(0x27, run | 0x30))
    insert(gadget(take_bus + if_left(settings + sound_register(0x27, run)) + count))
    steps, shortcuts = compare(SONIC, limit=60, script=[NOTHING] * 20 + [LEFT] + [NOTHING] * 39)
    assert shortcuts == "unseen pictures, copies of RAM"
    assert not any(step[1] for step in steps[:21])
    assert all(step[1] for step in steps[23:61])


def test_a_game_that_reads_the_sprite_flags_gets_the_plain_path():
    insert(gadget(if_bit(5, 0xC00005, add_one(X))))
    with closing(emulator.Emulator(SONIC)) as game:
        assert game.shortcuts == ""


def test_an_episodes_last_picture_has_the_changes_made_while_it_was_drawn():
    """As under Sonic's water line, an interrupt changes a colour half way down the picture."""

    def backdrop(colour):  # With the display off, the whole picture is colour 0.
        return put(0xC00004, 0xC0000000, "l") + put(0xC00000, colour, "w")

    video = b"".join(put(0xC00004, word, "w") for word in (0x8014, 0x8134, 0x8700, 0x8A70))
    # The interrupted code's status is on the stack: andi.w #0xF8FF,(sp) lets the line interrupt in.
    insert(gadget(video + backdrop(0x00E) + add_one(X) + b"\x02\x57\xf8\xff", backdrop(0xE00)))
    scenario = lua_scenario("ends_in_mid_step")
    _, shortcuts = compare(SONIC, scenario=scenario)
    assert shortcuts == EVERY_SHORTCUT
    with make_env(*SONIC, scenario=scenario) as env:
        env.reset()
        while not (step := env.step(NOTHING))[2]:
            pass
    assert len(env.pads) == 104 and (step[0][0, 0] != step[0][-1, 0]).any()


def test_doctor_plays_each_game_on_both_paths_and_finds_a_broken_one(cli, stand_ins, store):
    code, out, _ = cli("doctor", "--steps", 5)
    assert (code, out.count("on a stand-in ROM")) == (0, 3)
    assert "ok    Airstriker-Genesis/Level1 plays" in out
    assert "Dasher-Genesis: the fast and plain paths agree for 5 steps on 30 levels" in out
    (store / "SonicTheHedgehog2-Genesis-v0" / "rom.md").write_text("broken")
    code, out, _ = cli("doctor", "--steps", 1)
    assert (code, "FAIL  SonicTheHedgehog2-Genesis" in out) == (1, True)


@pytest.fixture
def deceptive_game():
    """Two sprites collide in every frame. Only after the trial does the flag begin to move x."""

    def video(address, *words):
        seek = put(0xC00004, 0x40000000 | (address & 0x3FFF) << 16 | address >> 14, "l")
        return seek + b"".join(put(0xC00000, word, "w") for word in words)

    rings = 0xFFFE20  # They start at 0, and count the frames here.
    sprites = video(32, 0x1111) + video(0xF800, 200, 1, 1, 200, 200, 0, 1, 200)
    insert(gadget(sprites + add_one(rings) + if_bit(7, rings + 1, if_bit(5, 0xC00005, add_one(X)))))
    return SONIC.game


def test_doctor_names_the_level_and_step_where_the_paths_part(cli, deceptive_game, monkeypatch):
    monkeypatch.setattr(Catalog, "games", lambda self: [self.game(deceptive_game)])
    monkeypatch.setattr(Game, "levels", [SONIC])
    code, out, _ = cli("doctor", "--steps", 40)
    assert code == 1
    assert "plays otherwise on the fast path: GreenHillZone.Act1 at step 32" in out  # Frame 128.
    monkeypatch.setenv(PLAIN_VARIABLE, "1")
    code, out, _ = cli("doctor", "--steps", 40)
    assert (code, "runs on the plain path" in out) == (0, True)


def test_evaluate_says_when_the_best_episode_scores_otherwise_on_the_plain_path(
    cli, deceptive_game, monkeypatch
):
    command = ["evaluate", "simple", "--game", deceptive_game, "--steps", 41]
    command += ["--set", "env_params.max_episode_steps=40", "--run-dir"]
    for _ in range(2):  # The second time, the level is skipped as finished.
        code, out, err = cli(*command, "fast")
        assert (code, "differs on the plain path" in out) == (0, True)
    fast, plain = re.search(
        r"scored (\S+), but its replay on the plain path (\S+)\. ", err
    ).groups()
    assert 0 < 3 * float(fast) < float(plain)
    monkeypatch.setenv(PLAIN_VARIABLE, "1")
    code, out, err = cli(*command, "plain")
    assert (code, "plain path" in out + err, plain in out) == (0, False, True)
