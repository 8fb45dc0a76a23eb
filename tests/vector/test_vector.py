import os
import signal
import subprocess
import sys
from contextlib import closing
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest

from sonic_agents import make_env, make_sb3_vec_env, make_vec_env
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.wrappers import SampleLevels, wrap
from sonic_agents.errors import UserError
from sonic_agents.games.level_lists import read_levels
from sonic_agents.machine import processes
from sonic_agents.runs.resolving import resolve
from support.scenarios import lua_scenario

EXAMPLES = Path(__file__).parents[2] / "examples"
PPO_PARAMS = resolve("ppo", []).env_params


def single(limit):
    """One of the vector's environments, built by hand. Under a wrapper, it draws every step."""
    game = gym.Wrapper(make_env("Dasher-Genesis", max_episode_steps=limit))
    return wrap(SampleLevels(game, read_levels("practice_small")), PPO_PARAMS)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_it_equals_gymnasiums_own_vector_of_the_same_environments(mode):
    actions = np.random.default_rng(0).choice([1, 1, 1, 3], size=(150, 2))
    theirs = gym.vector.SyncVectorEnv([partial(single, 101)] * 2, autoreset_mode=mode)
    ours = make_vec_env("practice_small", 2, autoreset_mode=mode, max_episode_steps=101)
    with closing(theirs), ours:
        assert ours.metadata["autoreset_mode"] == theirs.metadata["autoreset_mode"]
        assert (ours.observation_space, ours.action_space) == (
            theirs.observation_space,
            theirs.action_space,
        )
        assert (ours.reset(seed=4)[0] == theirs.reset(seed=4)[0]).all()
        ends = np.zeros(2, int)
        for row in actions:
            (*mine, info), (*expected, their_info) = ours.step(row), theirs.step(row)
            assert all(np.allclose(a, b) for a, b in zip(mine, expected, strict=True))
            ends += mine[2].sum(), mine[3].sum()
            done = mine[2] | mine[3]
            assert (info.get("_episode", done & False) == done).all()
            for index in np.flatnonzero(done):
                last = their_info.get("final_info", their_info)
                assert info["episode"]["r"][index] == last["score"][index]
                assert info["episode"]["l"][index] == last["length"][index]
                if mode == "SameStep":
                    assert (info["final_obs"][index] == their_info["final_obs"][index]).all()
        assert ends.all()  # Both deaths and time limits were compared.
        assert (ours.reset()[0] == theirs.reset()[0]).all()  # With no seed, the streams go on.


def test_settings_variables_rendering_and_misuse():
    Path("my list.csv").write_text("game;state\nDasher-Genesis;DuneZone.Seed7\n")
    settings = {"color": False, "actions": ["LEFT", "RIGHT"], "action_repeat": 1}
    bonus = {"exp_type": "x", "exp_const": 1, "sticky_probability": 0, "frames_per_step": 10}
    envs = make_vec_env(
        Path("my list.csv"),
        2,
        env_params=settings,
        stack=3,
        variables=True,
        render_mode="rgb_array",
        **bonus,
    )
    with envs:
        with pytest.raises(gym.error.ResetNeeded):
            envs.step([0, 1])
        rewards = []
        for _ in range(2):
            frames, info = envs.reset(seed=[3, 9])
            _, reward, _, _, after = envs.step([0, 1])
            rewards.append(list(reward))
        assert rewards[0] == rewards[1] and rewards[0][0] == pytest.approx(10)
        assert frames.shape == (2, 56, 80, 3) and frames in envs.observation_space
        assert list(info["level"]) == ["Dasher-Genesis/DuneZone.Seed7"] * 2
        assert after["x"][0] < info["x"][0] < after["x"][1]
        assert list(after["frame"] - info["frame"]) == [10, 10]
        assert [frame.shape for frame in envs.render()] == [(224, 320, 3)] * 2
        for wrong in ([0, 2], [-1, 0], [0], [0.5, 1]):
            with pytest.raises(ValueError, match="2 whole numbers from 0 to 1"):
                envs.step(wrong)
        with pytest.raises(ValueError, match="list of 2"):
            envs.reset(seed=[1])
    with pytest.raises(gym.error.ClosedEnvironmentError):
        envs.reset()


def test_a_variable_called_score_is_the_games_own_and_the_statistics_can_be_left_out():
    envs = make_vec_env(
        "airstriker", 1, variables=True, episode_statistics=False, seed=0, max_episode_steps=2
    )
    with closing(gym.wrappers.vector.RecordEpisodeStatistics(envs)) as counted:
        counted.reset()
        info = counted.step(np.array([0]))[4]
    assert (info["score"].dtype.kind, info["lives"][0], info["episode"]["l"][0]) == ("i", 3, 1)


def test_reset_recovers_from_a_scripts_error_and_from_being_cut_short(monkeypatch):
    with make_vec_env("practice_train", 2, scenario=lua_scenario("fails_late")) as envs:
        expected = list(envs.reset(seed=5)[1]["level"])
        with pytest.raises(UserError, match="fails_late"):
            for _ in range(30):
                envs.step([0, 0])
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(processes.Child, "receive", Mock(side_effect=KeyboardInterrupt))
            envs.reset(seed=6)
        assert list(envs.reset(seed=5)[1]["level"]) == expected
        assert not envs.step([0, 0])[2].any()


def test_it_outlasts_an_interrupted_step_and_a_lost_process():
    with make_vec_env("Airstriker-Genesis", 2, env_params=EnvParams(stack=1)) as envs:
        start = envs.reset(seed=0)[0]
        assert start.shape == (2, 84, 84, 1)
        envs.pool.send([1, 1])  # What Ctrl-C in the middle of `step` leaves.
        with pytest.raises(RuntimeError, match="call reset"):
            envs.step([1, 1])
        assert (envs.reset(seed=0)[0] == start).all()
        os.kill(envs.pool.pids[1], signal.SIGKILL)
        *_, truncated, info = envs.step([1, 1])
        assert (list(truncated), "episode" in info) == ([False, True], False)
        assert (envs.step([1, 1])[0][1] == start[1]).all()


@pytest.mark.parametrize("make", [make_vec_env, make_sb3_vec_env])
@pytest.mark.parametrize(
    ("games", "size", "arguments", "message"),
    [
        ("practice_trian.csv", 2, {}, "Did you mean practice_train.csv?"),
        ("train_small.csv", 2, {}, "No ROM for SonicTheHedgehog"),
        ([("Dasher-Genesis", "DuneZone.Act9")], 2, {}, "has no level"),
        ([], 2, {}, "games must be"),
        (7, 2, {}, "games must be"),
        ("practice_easy", 0, {}, "1 to 256"),
        ("practice_easy", "2", {}, "1 to 256"),
        ("practice_easy", 2, {"stak": 2}, "Did you mean env_params.stack?"),
        ("practice_easy", 2, {"env_params": {"stack": 0}}, "env_params.stack is 0"),
        ("practice_easy", 2, {"env_params": "ppo"}, "must be a dictionary"),
        ("practice_easy", 2, {"actions": ["FIRE", "LEFT"]}, "no button FIRE"),
        ("practice_easy", 2, {"scenario": 3}, "scenario should be a path"),
        ("practice_easy", 2, {"state": "DuneZone.Act1"}, "first argument"),
        ("practice_easy", 2, {"seed": -1}, "whole number from 0"),
        ("practice_easy", 2, {"budget": 5}, "not for a vector"),
        ("practice_easy", 2, {"scenario": "xpos"}, "nor a scenario"),
        ("practice_easy", 2, {"sticky_probability": -1}, "from 0 to 1"),
        ("practice_easy", 2, {"render_mode": "human"}, "None or 'rgb_array'"),
    ],
)
def test_a_wrong_argument_starts_no_process(monkeypatch, make, games, size, arguments, message):
    monkeypatch.setattr(processes.subprocess, "Popen", lambda *_, **__: pytest.fail("it started"))
    with pytest.raises(UserError, match=message):
        make(games, size, **arguments)


def test_the_sb3_door_equals_sb3s_own_vector_and_reports_the_games_score(one_thread):
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy
    from stable_baselines3.common.vec_env import DummyVecEnv

    ours = make_sb3_vec_env(
        "practice_small", 2, seed=4, max_episode_steps=20, render_mode="rgb_array"
    )
    with closing(ours), closing(DummyVecEnv([partial(single, 20)] * 2)) as theirs:
        theirs.seed(4)
        assert (ours.reset() == theirs.reset()).all()
        for _ in range(20):
            (*mine, infos), (*expected, their_infos) = (
                e.step(np.array([1, 3])) for e in (ours, theirs)
            )
            assert all(np.allclose(a, b) for a, b in zip(mine, expected, strict=True))
        for info, their_info in zip(infos, their_infos, strict=True):
            assert (info["terminal_observation"] == their_info["terminal_observation"]).all()
            assert (info["episode"]["r"], info["episode"]["l"]) == (their_info["score"], 20)
            assert info["TimeLimit.truncated"] and info["episode"]["r"] > 50
        assert ours.render().shape == (448, 320, 3)
        model = PPO("CnnPolicy", ours, n_steps=4, batch_size=8)
        assert evaluate_policy(model, ours, 2, return_episode_rewards=True)[1] == [20, 20]
        assert ours.reset_infos[0]["level"].startswith("Dasher-Genesis/")
    with pytest.raises(gym.error.ClosedEnvironmentError):
        ours.step(np.array([1, 3]))


@pytest.mark.parametrize(("name", "word"), [("sb3_ppo", "ep_rew_mean"), ("torch_loop", ": score")])
def test_the_examples_run_and_report_scores(name, word):
    assert word in subprocess.check_output(
        [sys.executable, EXAMPLES / f"{name}.py", "2000"], text=True
    )
