"""`make_env`'s options, snapshots, and the Gymnasium ids."""

import copy
import subprocess
import sys
from contextlib import ExitStack
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest

from sonic_agents import make_env
from sonic_agents.contest.contestant import ContestantEnv
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import PLAIN_VARIABLE, Level
from sonic_agents.machine.processes import Child
from support.scenarios import lua_scenario
from support.warm import children

DASHER, SONIC = "Dasher-Genesis", "SonicTheHedgehog-Genesis"
RIGHT = np.eye(12, dtype=np.int8)[7]


def future(env, seed, steps=60):
    """What some random steps give, up to the episode's end."""
    chances, seen = [0.4, 0, 0, 0, 0, 0, 0.1, 0.9, 0, 0, 0, 0], []
    for action in np.random.default_rng(seed).random((steps, 12)) < chances:
        frame, *rest = env.step(action)
        seen.append((hash(frame.tobytes()), *rest))
        if any(rest[1:3]):
            break
    return seen


@pytest.fixture(params=["first", "later"])
def place(request):
    """The environments of a test are the process's first, or come after another."""
    with ExitStack() as stack:
        if request.param == "later":
            stack.enter_context(make_env("Airstriker-Genesis"))
        yield request.param


@pytest.mark.parametrize(
    ("game", "scenario"), [(DASHER, None), ("Airstriker-Genesis", None), (DASHER, "by_address")]
)
def test_a_snapshot_brings_back_the_same_future(place, game, scenario):
    scenario = scenario and lua_scenario(scenario)
    with make_env(game, variables=True, scenario=scenario, max_episode_steps=70) as env:
        assert len(children()) == (place == "later")  # A process holds one emulator at most.
        env.reset(seed=1)
        shown = future(env, 0, 20)[-1][0]
        snapshot = env.clone_state()
        expected, pads = future(env, 1), env.pads
        assert (len(expected), expected[-1][3]) == (50, True)
        assert game != DASHER or any(step[1] for step in expected)
        for _ in range(2):  # From the episode's end, and then from the middle of another.
            assert hash(env.restore_state(snapshot).tobytes()) == shown
            assert (future(env, 1), env.pads) == (expected, pads)
            env.reset(seed=5)
            future(env, 2, 10)


def test_a_snapshot_keeps_the_scripts_clock_and_so_the_finishing_bonus(stand_ins):
    with make_env("SonicAndKnuckles3-Genesis", "HiddenPalaceZone") as env:
        env.reset()
        before = sum(env.step(RIGHT)[1] for _ in range(100))
        snapshot = env.clone_state()
        env.reset(options={"level": (env.level.game, "IcecapZone.Act1")})
        env.restore_state(snapshot)
        assert env.level.state == "HiddenPalaceZone"
        steps = [env.step(RIGHT) for _ in range(66)]
    assert steps[-1][2]
    assert before + sum(step[1] for step in steps) == pytest.approx(9963.167, abs=0.01)


def test_a_snapshot_moves_to_another_environment_even_on_the_plain_path(monkeypatch):
    with make_env(DASHER, "DuneZone.Seed7") as env, make_env(DASHER, scenario="contest") as other:
        env.reset(seed=1)
        future(env, 0, 15)
        snapshot = copy.deepcopy(env.clone_state())
        assert len(snapshot.game.console) < 200_000
        expected = future(env, 1)
        other.restore_state(snapshot)
        assert future(other, 1) == expected
    monkeypatch.setenv(PLAIN_VARIABLE, "1")
    with make_env(DASHER) as plain:
        plain.restore_state(snapshot)
        assert future(plain, 1) == expected


def test_a_later_environment_recovers_from_an_interrupted_step(monkeypatch):
    with make_env(DASHER) as first, make_env(DASHER) as second:
        second.reset()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Child, "receive", Mock(side_effect=KeyboardInterrupt))
            second.step(RIGHT)
        assert (first.reset(seed=0)[0] == second.reset(seed=0)[0]).all()
        assert future(first, 0, 5) == future(second, 0, 5)


def test_misused_snapshots_are_errors():
    with make_env(DASHER) as env:
        with pytest.raises(gym.error.ResetNeeded):
            env.clone_state()
        env.reset()
        snapshot = env.clone_state()
        with pytest.raises(ValueError, match="not bytes"):
            env.restore_state(b"state")
    with pytest.raises(gym.error.ClosedEnvironmentError):
        env.restore_state(snapshot)
    with make_env("Airstriker-Genesis") as env, pytest.raises(ValueError, match="is of Dasher"):
        env.restore_state(snapshot)


def test_variables_are_the_games_own_and_only_on_request(place, stand_ins):
    with make_env(SONIC, variables=True) as env:
        assert env.level == Level(SONIC, "GreenHillZone.Act1")
        start = env.reset()[1]
        assert (start["lives"], "prev_lives" in start) == (3, False)
        assert env.step(RIGHT)[4]["x"] == start["x"] + 4 * 6
    with make_env(DASHER) as env:
        assert (env.level.state, env.reset()[1], env.step(RIGHT)[4]) == ("MeadowZone.Act1", {}, {})


def test_the_scenario_and_the_frames_in_a_step(place, stand_ins):
    with make_env(SONIC, scenario="xpos", frames_per_step=7) as env:
        env.reset()
        assert env.step(RIGHT)[1] == 7 * 6  # That scenario pays for each pixel.
        assert env.metadata["render_fps"] == 60 / 7


@pytest.mark.parametrize(("chance", "expected"), [(0, [128, 0, 0]), (1, [128, 128, 0])])
def test_the_sticky_probability(chance, expected):
    with make_env(DASHER, frames_per_step=2, sticky_probability=chance) as env:
        for seed in range(20):
            env.reset(seed=seed)
            env.step(RIGHT)
            env.step(0 * RIGHT)
            assert env.pads[1:] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"scenario": "contets"}, "Did you mean contest?"),
        ({"scenario": "nowhere/mine.json"}, "neither a file nor a scenario"),
        ({"frames_per_step": 0}, "from 1 to 600"),
        ({"frames_per_step": 2.5}, "whole number"),
        ({"sticky_probability": 25}, "from 0 to 1"),
        ({"sticky_probability": float("nan")}, "from 0 to 1"),
        ({"max_episode_steps": 0}, "at least 1"),
        ({"render_mode": "ansi"}, "'human' or 'rgb_array'"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(UserError, match=message):
        make_env(DASHER, **arguments)


def test_a_contestant_gets_none_of_this():
    game = make_env(DASHER, variables=True)
    with ContestantEnv(Referee(game, Budget(10))) as env:
        assert (env.reset()[1], env.step(RIGHT)[4]) == ({}, {})
        assert not hasattr(env.unwrapped, "clone_state")


def test_an_id_works_with_no_import_and_loads_no_torch():
    script = (
        "import sys, gymnasium as gym; env = gym.make('sonic_agents:SonicAgents/Dasher-Genesis-v0',"
        " state='DuneZone.Act1', episode_steps=1); env.reset();"
        "print(env.unwrapped.level, env.step(env.action_space.sample())[3], 'torch' in sys.modules)"
    )
    out = subprocess.check_output([sys.executable, "-W", "error", "-c", script], text=True)
    assert out.split() == ["Dasher-Genesis/DuneZone.Act1", "True", "False"]


@pytest.mark.parametrize(
    "name", ["Dasher", "Airstriker", "SonicTheHedgehog", "SonicTheHedgehog2", "SonicAndKnuckles3"]
)
def test_both_checkers_pass_on_each_id(stand_ins, name, monkeypatch):
    from gymnasium.utils.env_checker import check_env
    from stable_baselines3.common import env_checker

    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    with gym.make(f"SonicAgents/{name}-Genesis-v0", variables=True) as env:
        check_env(env.unwrapped, skip_render_check=name != "Dasher")
        env_checker.check_env(env)


def test_a_sonic_id_with_no_rom_says_how_to_import_one():
    with pytest.raises(UserError, match="roms import"):
        gym.make("SonicAgents/SonicTheHedgehog-Genesis-v0")
