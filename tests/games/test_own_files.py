"""The user's own scenarios, states and ROMs: used as they are, or named when they are not."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

from sonic_agents import make_env, make_vec_env
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog
from support.cartridges import treadmill
from support.consoles import lua_game

SONIC, HILL = "SonicTheHedgehog-Genesis", "GreenHillZone.Act1"
SHORT = ("--set", "env_params.max_episode_steps=3")
STILL = [0] * 12


def evaluate(cli, level, folder="out"):
    return cli("evaluate", "simple", "--games", level, "--steps", 4, *SHORT, "--run-dir", folder)


def test_a_users_contest_json_is_flagged_and_recorded_and_unused_files_are_named(
    cli, stand_ins, own_games
):
    mine = shutil.copytree(Catalog().game(SONIC).published[0], own_games / SONIC)
    with make_env(SONIC):
        pass
    _, out, err = evaluate(cli, f"{SONIC}/{HILL}", "copied")
    assert "own" not in out + err and "not used" not in err  # A copy is no change.
    shutil.rmtree(mine)
    mine.mkdir()
    (mine / "scenario.json").write_text('{"reward": {"time": {"reward": 2}}}')
    (mine / "script.lua").write_text("-- mine")
    _, out, err = evaluate(cli, f"{SONIC}/{HILL}", "unused")
    assert all(f"{mine / name} is not used" in err for name in ("scenario.json", "script.lua"))
    assert "your own scenario" not in out
    (mine / "scenario.json").rename(mine / "contest.json")
    _, out, err = evaluate(cli, f"{SONIC}/{HILL}")
    assert "24.0" in out and "your own scenario" in out and "your own rules" in err
    record = json.loads(Path("out/evaluation.json").read_text())
    assert record["scenarios"][SONIC]["own_files"] == [str(mine / "contest.json")]


def test_every_way_to_play_a_stand_in_warns(cli, stand_ins, caplog):
    for command in (
        ("record", "simple", "--game", SONIC, *SHORT, "--out", "a.bk2"),
        ("record", "--replay", "a.bk2", "--out", "b.bk2"),
    ):
        assert cli(*command)[2].count("is a stand-in") == 1
    for make in (make_env, lambda game: make_vec_env(game, 1)):
        caplog.clear()
        with make(SONIC):
            assert caplog.text.count("is a stand-in") == 1


@pytest.mark.parametrize(
    ("scenario", "pay", "message"),
    [
        ('{"reward": {"script": "lua:paid"}, "scripts": ["pay.lua"]}', "", "scenario.json"),
        ('{"scripts": ["gone.lua"]}', "", "gone.lua"),
        ('{"reward": {"variables": {"gone": {"reward": 1}}}}', "", "scenario.json"),
        ('{"actions": [3]}', "", "scenario.json, at actions"),
        (None, "return 0/0", "which is no score"),
    ],
)
def test_a_broken_scenario_is_one_line_that_names_the_file(cli, own_games, scenario, pay, message):
    folder = lua_game(own_games, pay)
    if scenario:
        (folder / "scenario.json").write_text(scenario)
    for command in ("train", "ppo"), ("evaluate", "jerk"):
        arguments = ("--games", "Mine-Genesis/Level1", "--steps", 8, "--run-dir", command[0])
        code, _, err = cli(*command, *arguments, "--quiet")
        assert (code, message in err, err.count("\n")) == (2, True, 1), err


def test_a_state_that_is_not_gzipped_plays_alike_and_junk_is_refused(own_games):
    def first_frame():
        with make_env("Mine-Genesis") as env:
            return env.reset()[0]

    path = lua_game(own_games) / "Level1.state"
    packed, state = first_frame(), gzip.decompress(path.read_bytes())
    path.write_bytes(state)
    assert (first_frame() == packed).all()
    for junk in (b"", b"<html>Not found</html>", state[:5000], bytes(len(state))):
        path.write_bytes(junk)
        with pytest.raises(UserError, match="damaged"):
            first_frame()


def test_a_rom_that_another_game_has_is_used(own_games):
    folder = lua_game(own_games)
    (folder / "rom.md").unlink()
    (folder / "rom.sha").write_text(Catalog().game("Airstriker-Genesis").rom_hash, "utf-16")
    with make_env("Mine-Genesis") as env:
        env.reset()
        assert env.step(STILL)[1] == 4


def test_a_dropped_file_that_was_imported_with_as_is_no_longer_passed_over(cli, store):
    store.mkdir()
    (store / "hack.md").write_bytes(treadmill(SONIC))
    assert "passed over" in cli("roms", "list")[2]
    assert "SonicTheHedgehog2-Genesis" in cli("roms", "import", store, "--as", "sonic")[2]
    assert cli("roms", "import", store / "hack.md", "--as", SONIC)[0] == 0
    assert "passed over" not in cli("roms", "list")[2] + cli("doctor", "--steps", 1)[1]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_second_environment_refuses_a_fork_and_goes_on_for_its_owner():
    with make_env("Dasher-Genesis"), make_env("Dasher-Genesis") as second:
        frame = second.reset()[0]
        if not (pid := os.fork()):
            try:
                second.step(STILL)
            except UserError as error:
                with make_env("Dasher-Genesis") as own:
                    is_same = (own.reset()[0] == frame).all()
                os._exit(0 if is_same and "before a fork" in str(error) else 1)
            finally:
                os._exit(1)
        assert os.waitpid(pid, 0)[1] == 0
        assert (second.reset()[0] == frame).all()


def test_a_scenario_that_pays_no_number_at_power_on_is_let_off():
    with make_env("Dasher-Genesis", "PowerOn") as env:
        env.reset()
        assert [env.step(env.action_space.sample() * 0)[1] for _ in range(3)] == [0, 0, 0]


def test_a_script_may_work_out_the_places_of_the_hero_and_the_camera(own_games):
    lua_game(own_games, "data.x = 7 data.camera_y = data.lives * 16 data.scratch = 1 return 1")
    with make_env("Mine-Genesis", variables=True) as env:
        env.reset()
        info = env.step(STILL)[-1]
    assert (info["x"], info["camera_y"]) == (7, 48) and not {"y", "scratch"} & info.keys()
