"""Adding a level to a folder in which the user has worked."""

import pytest

from sonic_agents import make_env
from sonic_agents.envs.pads import action_pads
from sonic_agents.integrate.levels import LevelWork
from support.hoppers import HOPPERS, build

START = ("--press", "WAIT START*2")
LATER = ("--press", "WAIT START*2 RIGHT:0.5")
TOLD = (
    *("--jump", "C", "--run", "none", "--x", HOPPERS["Split"].x),
    *("--y", "0xFF0062:>u2 / 16", "--death", "0xFF0031 falls"),
)


@pytest.fixture
def integrate(cli):
    command = ("integrate", build("Split"), "--name", "Mine")
    assert cli(*command, *START, *TOLD, "--goal", 240)[0] == 0
    return lambda state, *flags: cli(*command, "--state", state, *flags)


@pytest.fixture
def folder(store):
    return store / "Mine-Genesis"


def finishes_at(state):
    with make_env("Mine-Genesis", state, variables=True) as env:
        (right,) = action_pads([["RIGHT"]], env.buttons)
        env.reset(seed=0)
        while not (step := env.step(right))[2]:
            pass
        return step[4]["x"]


def test_a_function_on_one_line_takes_a_level(integrate, folder):
    (folder / "levels.lua").write_text("function start_and_goal() return 40, 240 end\n")
    assert integrate("Two", *LATER, "--goal", 300)[0] == 0
    assert (finishes_at("Level1"), finishes_at("Two")) == (240, 300)


def test_a_level_whose_comment_is_gone_keeps_its_goal(integrate, folder):
    assert integrate("Two", *LATER, "--goal", 300)[0] == 0
    lua = folder / "levels.lua"
    lua.write_text(lua.read_text().replace("-- Level1", "-- The meadow"))
    integrate("Three", "--start", folder / "Level1.state", "--goal", 200)
    assert finishes_at("Level1") == 240


def test_the_users_files_are_kept_and_an_editors_lock_is_passed_over(integrate, folder):
    (folder / "Two.png").write_text("My map")
    (folder / ".#script.lua").symlink_to("nowhere")
    code, _, err = integrate("Two", *LATER, "--goal", 300)
    assert code == 0, err
    (kept,) = folder.glob(".replaced*")
    assert (kept.read_text(), kept.name in err) == ("My map", True)
    assert (folder / "Two.png").read_bytes().startswith(b"\x89PNG")


def test_a_damaged_or_missing_state_is_named(integrate, folder):
    (folder / "Level1.state").write_text("x")
    code, _, err = integrate("Two", *LATER, "--goal", 300)
    assert (code, "Level1.state" in err) == (2, True), err
    (folder / "Level1.state").unlink()
    code, _, err = integrate("Two", *LATER, "--goal", 300)
    assert (code, "has no save state" in err) == (2, True), err


def test_a_game_that_begins_again_is_not_sure_to_have_a_new_level(integrate, monkeypatch):
    def again(self, name, start):
        self._rig.load(start)
        self._rig.run([self._rig.pad("RIGHT")] * 2)
        return self._rig.save()

    monkeypatch.setattr(LevelWork, "next_start", again)
    code, out, err = integrate("Two", "--goal", 300)
    assert (code, "unsure  it looks like the start of Level1" in out) == (0, True), out + err
