"""`integrate`, from a ROM alone, on cartridges whose RAM we know."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from experiments.agreement import check_agreement
from sonic_agents import make_env
from sonic_agents.envs.pads import action_pads
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.movies import read_bk2
from support.cartridges import airstriker_rom
from support.hoppers import HOPPERS, START_X, build

STOCK = """
import json, os, stable_retro
stable_retro.data.Integrations.add_custom_path(os.environ["SONIC_AGENTS_ROMS"])
kind = stable_retro.data.Integrations.CUSTOM_ONLY
env = stable_retro.make("Column-Genesis", inttype=kind, render_mode=None)
env.reset()
total, done = 0, False
while not done:
    _, reward, done, _, info = env.step([button == "RIGHT" for button in env.buttons])
    total += reward
print(json.dumps([total, info]))
"""


def findings(out):
    """The value in each line of the summary."""
    rows = (line.split("  ") for line in out.splitlines()[1:] if "  " in line)
    return {cells[0]: next(filter(None, cells[1:])).strip() for cells in rows}


def assert_agrees(name, x, death):
    found = check_agreement(Catalog().game(f"{name}-Genesis"), x, death, 6000, seed=5)
    assert found.right_steps == found.steps > 500
    assert (found.ended_deaths, found.false_ends, found.taken_back) == (found.deaths, 0, 0)
    return found


def hold(game, state, *names, steps=1000):
    """The score, the variables, and whether the episode ended."""
    with make_env(game, state, variables=True) as env:
        env.reset(seed=0)
        pad = action_pads([names], env.buttons, env.controls)[0]
        for _ in range(steps):
            _, _, has_ended, _, info = env.step(pad)
            if has_ended:
                break
        return env.score, info, has_ended


def test_two_bytes_apart_lives_a_run_button_and_the_levels_that_follow(cli, store):
    rom, folder = build("Split"), store / "Split-Genesis"
    code, out, err = cli("integrate", rom, "--name", "Split")
    assert code == 0, err
    found = findings(out)
    assert (found["jump"], found["run"], found["death"]) == ("C", "A", "0xFF0031 falls")
    goal = found["goal"].removeprefix("x = ")
    assert found["y"] == "0xFF0062:>u2 / 16" and 885 < int(goal) < 900  # The exit is at 924.
    assert assert_agrees("Split", *HOPPERS["Split"][1:]).deaths > 3
    assert (folder / "Level1.png").read_bytes().startswith(b"\x89PNG")
    assert read_bk2(folder / "Level1.bk2").plain_score() > 9900
    assert Catalog().game("Split-Genesis").reward_kind() == (True, True, False)

    # The console's filter would drop A with C. The hero runs at 3 pixels a frame.
    _, info, _ = hold("Split-Genesis", None, "RIGHT", "run", "jump", steps=4)
    assert (info["x"], info["y"] < 150) == (START_X + 3 * 16, True)

    edited = (folder / "levels.lua").read_text().replace(goal, "240 -- My note")
    (folder / "levels.lua").write_text(edited)
    assert cli("integrate", rom, "--name", "Split", "--state", "Two", "--goal", 340)[0] == 0
    by_hand = ("--state", "Three", "--start", folder / "Two.state", "--goal", 900)
    assert "cannot be told from Two" in cli("integrate", rom, "--name", "Split", *by_hand)[2]
    assert "My note" in (folder / "levels.lua").read_text()
    for state, level, goal in (("Level1", 0, 240), ("Two", 1, 340)):
        score, info, has_ended = hold("Split-Genesis", state, "RIGHT")
        assert (score > 9900, has_ended, info["level"], info["x"]) == (True, True, level, goal)


def test_a_scroll_and_a_column_whose_death_takes_nothing_back_and_stock_code_loads_it(cli):
    code, out, err = cli("integrate", build("Column"), "--name", "Column", "--goal", 1040)
    assert code == 0, err
    found = findings(out)
    assert (found["jump"], found["run"], found["death"]) == ("A", "no button", "0xFF0021 == 5")
    assert assert_agrees("Column", *HOPPERS["Column"][1:]).deaths > 3
    score, info, _ = hold("Column-Genesis", None, "RIGHT")
    assert 9 * (400 - START_X) < score < 9 * (500 - START_X)  # The first pit is at 400.
    stock_score, stock_info = json.loads(subprocess.check_output([sys.executable, "-c", STOCK]))
    assert (stock_score, stock_info) == (pytest.approx(score), info)
    assert cli("doctor", "Column-Genesis", "--steps", 5)[0] == 0


@pytest.mark.slow
def test_sixteenths_a_hero_who_seldom_dies_and_ground_that_ends(cli):
    code, out, err = cli("integrate", build("Tough"), "--name", "Tough")
    assert code == 0, err
    found = findings(out)
    assert (found["x"], found["jump"], found["run"]) == (HOPPERS["Tough"].x, "B", "C")
    assert "0xFF0033 == 0" in found["death"] and found["goal"] == "x = 1376"  # The edge is at 1384.
    assert_agrees("Tough", *HOPPERS["Tough"][1:])
    with make_env("Tough-Genesis", variables=True) as env:
        right, nothing = action_pads([["RIGHT"], []], env.buttons)
        env.reset(seed=0)
        while env.step(right)[4]["x"] < 400:
            pass
        # It stands on the hazard, which takes one of nine points in every 201 frames.
        steps = next(step for step in range(1000) if env.step(nothing)[2])
    assert steps == pytest.approx(8 * 201 / 4, abs=3)


def test_a_game_that_does_not_scroll_gets_no_reward(cli, store):
    code, _, err = cli("integrate", build("Room"), "--name", "Room")
    assert (code, "does not seem to scroll sideways" in err) == (2, True), err
    assert list(store.iterdir()) == []


@pytest.mark.slow
def test_a_shooter_gets_no_reward(cli, store):
    Path("a.md").write_bytes(airstriker_rom())
    code, _, err = cli("integrate", "a.md", "--name", "Shooter")
    assert (code, "no integration was written" in err) == (2, True), err


@pytest.mark.slow
def test_dasher_from_its_rom_alone(cli):
    assert cli("integrate", Catalog().game("Dasher-Genesis").rom, "--name", "Mine")[0] == 0
    assert assert_agrees("Mine", "0xFF000A:>i2", "0xFF0008:>i2 falls").deaths > 3
