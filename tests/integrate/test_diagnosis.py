"""`doctor GAME` names each thing that would spoil a score."""

import json

import pytest

from sonic_agents.integrate import diagnosis
from support.hopper_games import hopper_game

RECORDED = {"controls": {"jump": "A"}}


@pytest.fixture(autouse=True)
def less_play(monkeypatch):
    monkeypatch.setattr(diagnosis, "STEPS", 700)


@pytest.mark.parametrize(
    ("name", "changes", "fault"),
    [
        ("Column", RECORDED, None),
        ("Column", {"pays_for": "unused_x"}, "the reward never comes"),
        ("Column", {"pays_for": "scroll_x"}, "a death takes the reward back"),
        ("Column", {"done": ("mode", "equal", 1)}, "every episode ends at once"),
        ("Column", {"done": None}, "never ends"),
        ("Column", {"done": ("mode", "equal", 9)}, "the pad stops working"),
        ("Split", {"done": ("lives", "equal", 9)}, "the score falls back"),
        ("Column", {"controls": {"jump": "B"}}, "presses B, but A jumps"),
        ("Column", {"controls": {"jump": "Q"}}, "has no button 'Q'"),
    ],
)
def test_a_fault_is_named_and_nothing_else(cli, own_games, name, changes, fault):
    code, out, _ = cli("doctor", hopper_game(own_games, name, **changes), "--steps", 5)
    faults = [line for line in out.splitlines() if line.startswith("FAIL")]
    assert (code, [fault in line for line in faults]) == ((1, [True]) if fault else (0, [])), out


def test_a_jump_that_the_scenario_drops_does_nothing(cli, own_games):
    game = hopper_game(own_games, "Column", **RECORDED)
    path = own_games / game / "scenario.json"
    path.write_text('{"actions": [[[], ["LEFT"], ["RIGHT"]]], ' + path.read_text()[1:])
    assert "presses A, which does nothing" in cli("doctor", game, "--steps", 5)[1]


def test_the_jump_is_not_blamed_for_a_script_that_ends_at_once_or_a_missing_state(cli, own_games):
    game = hopper_game(own_games, "Column", default_state="Level1", **RECORDED)
    folder = own_games / game
    (folder / "script.lua").write_text("function done() return true end")
    rules = {"scripts": ["script.lua"], "done": {"script": "lua:done"}}
    (folder / "scenario.json").write_text(json.dumps(rules))
    out = cli("doctor", game, "--steps", 5)[1]
    assert (out.count("FAIL"), "ends at once" in out, "not tried" in out) == (1, True, True), out
    (folder / "Level1.state").unlink()
    code, out, _ = cli("doctor", game, "--steps", 5)
    assert (code, out.count("FAIL"), "has no Level1.state" in out) == (1, 1, True), out


def test_an_unknown_game_or_a_level_with_no_game_is_refused(cli):
    assert cli("doctor", "Dashr-Genesis")[0] == cli("doctor", "--state", "Level1")[0] == 2
