"""`jump` and `run` press each game's own buttons, for every agent and checkpoint."""

import json
from pathlib import Path

import numpy as np
import pytest

import sonic_agents
from sonic_agents import make_env, make_vec_env
from sonic_agents.config.env import EnvParams
from sonic_agents.contest import channels
from sonic_agents.envs.pads import true_buttons
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, Level, known_consoles
from sonic_agents.games.controls import controls_of_game, measure_controls
from sonic_agents.games.movies import read_bk2
from sonic_agents.games.rules import BUTTONS, Controls
from sonic_agents.machine import processes
from sonic_agents.runs.checkpoints import Description
from sonic_agents.runs.fingerprints import changed_settings, differing, of_levels
from support.hopper_games import hopper_game
from support.runs import settings

pytestmark = pytest.mark.usefixtures("one_thread")


def pressed(pads):
    return {name for bit, name in enumerate(BUTTONS) if any(pad >> bit & 1 for pad in pads)}


def test_a_role_is_the_games_button_and_a_name_is_that_button():
    actions = EnvParams(actions=["right+Run+JUMP", "b", "RUN"]).actions
    nes, engine = (known_consoles()[name].buttons for name in ("Nes", "PCEngine"))
    assert [true_buttons(action, nes, Controls("A", "B")) for action in actions] == [
        *(("RIGHT", "B", "A"), ("B",), ("B",))
    ]
    assert [true_buttons(action, engine, Controls("I")) for action in actions] == [
        *(("RIGHT", "I"), ("II",), ("RUN",))
    ]


@pytest.mark.parametrize(
    ("name", "measured", "used"),
    [
        ("Tough", (["B"], "C"), ("B", "C")),
        ("Column", (["A"], None), ("A", None)),
        ("Split", (["C"], "A"), ("C", None)),  # The contest's filter would drop A with C.
    ],
)
def test_they_are_measured_once(own_games, monkeypatch, name, measured, used):
    name = hopper_game(own_games, name)
    game = Catalog().game(name)
    assert tuple(measure_controls(game)) == measured
    monkeypatch.setattr(processes, "subprocess", None)
    assert controls_of_game(game) == used


@pytest.mark.parametrize(
    "player",
    [
        ("jerk",),
        ("ppo",),  # The bundled policy's file says B.
        ("ppo", "--set", "env_params.actions=[LEFT,RIGHT,LEFT+jump,RIGHT+jump,DOWN,DOWN+jump]"),
    ],
    ids=" ".join,
)
def test_each_agent_jumps_with_the_measured_button_and_the_movie_holds_it(cli, own_games, player):
    short = settings("env_params", max_episode_steps=80)
    game = hopper_game(own_games, "Column")
    code, _, err = cli("record", *player, "--game", game, "--episodes", 1, *short, "-o", "a.bk2")
    assert (code, "measured: A jumps, and no button runs" in err) == (0, True), err
    assert pressed(read_bk2(Path("a.bk2")).pads) & {*"ABC"} == {"A"}


def test_solve_and_a_loaded_agent_use_them_too(cli, own_games):
    game = hopper_game(own_games, "Column", controls={"jump": "a", "run": "X"})
    assert cli("solve", "--game", game, "--seconds", 0.01, "--workers", 1, "-o", "a.bk2")[0] == 0
    assert pressed(read_bk2(Path("a.bk2")).pads) & {*"ABCX"} == {"A", "X"}
    agent = sonic_agents.load_agent("practice", game=game)
    with make_env(game) as env:
        frame = env.reset()[0]
        assert np.any([agent.act(frame) for _ in range(60)], axis=0)[:2].tolist() == [False, True]


def test_each_episode_of_a_list_has_its_own_games_buttons_and_b_stays_b(own_games):
    games = [hopper_game(own_games, name) for name in ("Column", "Tough")]
    Path("both.csv").write_text("".join(f"{game},Level1\n" for game in games))
    envs = make_vec_env("both.csv", 1, actions=["jump", "B"], variables=True)
    jumped = []
    for game in games:
        for action in (0, 1):
            envs.reset(options={"level": (game, "Level1")})
            jumped.append(bool(envs.step([action])[4]["y"][0] < 176 * 16))
    envs.close()
    assert jumped == [True, False, True, True]


def test_a_referee_names_them_and_one_of_2018_has_sonics():
    with make_env("Dasher-Genesis") as env:
        spaces = env.observation_space, env.action_space
    for controls in (Controls("A", "B"), Controls("C"), Controls()):
        description = json.loads(json.dumps(channels.describe(*spaces, controls=controls)))
        assert channels.read_controls(description) == controls
    assert description["ac"][2] == {"n": "12", "type": "MultiBinary"}


@pytest.mark.parametrize(("game", "name"), [("Dasher-Genesis", "jump"), ("Mine-Nes", "B")])
def test_a_checkpoints_b_is_a_jump_only_if_it_trained_where_b_jumps(game, name):
    stored = {"env_params": {"actions": [["RIGHT", "B"]]}}
    description = Description(agent="ppo", steps=1, settings=stored, levels=[Level(game, "A")])
    assert description.settings_by_role["env_params"]["actions"] == [["RIGHT", name]]


def test_results_under_other_buttons_are_other_results(own_games):
    game = hopper_game(own_games, "Column", controls={"jump": "A"})
    old = {"env_params.actions": [["RIGHT", "B"]], "train_params.moves.jump.pads": "LEFT+B*2"}
    new = {"env_params.actions": [["RIGHT", "run", "jump"]]}
    new["train_params.moves.jump.pads"] = "LEFT+run+jump*2"
    assert [len(changed_settings(old, new, [name])) for name in ("Dasher-Genesis", game)] == [0, 2]
    before = of_levels([Level(game, "Level1")])
    (own_games / game / "metadata.json").write_text('{"controls": {"jump": "B"}}')
    assert len(differing(before, of_levels([Level(game, "Level1")]))) == 1


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ("A", "write them as"),
        ({"run": "A"}, "write them as"),
        ({"jump": "A", "runn": "B"}, "Did you mean run"),
        ({"jump": 3}, "no button '3'"),
        ({"jump": "A", "run": "a"}, "both A"),
    ],
)
def test_wrong_controls_are_named(own_games, controls, message):
    with pytest.raises(UserError, match=message):
        make_env(hopper_game(own_games, "Column", controls=controls))
