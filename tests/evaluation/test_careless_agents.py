"""A user's agent that hangs, exits, leaves a process behind, or sends what is no action."""

import sys
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import psutil
import pytest

from sonic_agents import make_env
from sonic_agents.contest import watchdog
from sonic_agents.contest.channels import fold
from sonic_agents.envs.wrappers import DiscreteActions
from support.runs import is_gone, start, wait_for
from support.toys import Scripted

AGENT = """
import os, subprocess, sys, time
from sonic_agents.contest.contestant import BudgetSpent

def note(pid):
    with open("pids", "a") as file:
        print(pid, file=file)

def spawn():
    for is_apart in (False, True):
        note(subprocess.Popen(["sleep", "100"], start_new_session=is_apart).pid)

def fork():
    if not (pid := os.fork()):
        time.sleep(100)
        os._exit(0)
    note(pid)

def spend(env):
    try:
        while True:
            if any(env.step([0] * 12)[2:4]):
                env.reset()
    except BudgetSpent:
        pass

def play(env, config, checkpoints):
    env.reset()
    exec(config.agent_params["do"])
"""
EVALUATE = ("evaluate", "rash:play", "--games", "practice_easy.csv", "--run-dir", "out")
RECORD = ("record", "rash:play", "--out", "a.bk2", "--set", "env_params.max_episode_steps=5")


@pytest.fixture(autouse=True)
def agent(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("rash.py").write_text(AGENT)
    yield
    sys.modules.pop("rash", None)


def doing(code):
    return "--set", f'agent_params.do="{code}"', "--set", "env_params.budget=9"


def none_is_left():
    pids = [int(pid) for pid in Path("pids").read_text().split()]
    return all(not psutil.pid_exists(pid) or is_gone(psutil.Process(pid)) for pid in pids)


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("spawn(); sys.exit(0)", 0, "The agent exited before the budget was spent"),
        ("spawn(); sys.exit('no GPU')", 1, "rash:play on Dasher-Genesis/MeadowZone.Act1 exited"),
        ("fork(); spawn(); os._exit(3)", 1, "exited (3)"),
        ("fork(); spend(env); sys.exit(0)", 0, ""),
    ],
)
def test_an_exit_is_called_one_and_no_process_lives_on(cli, code, status, message):
    found, _, err = cli(*EVALUATE, *doing(code), "--quiet")
    assert (found, message in err, bool(err)) == (status, True, bool(message)), err
    wait_for(none_is_left, 10)


def test_record_ends_the_agents_processes_too(cli):
    assert cli(*RECORD, *doing("spawn(); spend(env)"))[0] == 0
    wait_for(none_is_left, 10)


def test_killing_evaluate_ends_the_agents_processes():
    with start(*EVALUATE, *doing("fork(); time.sleep(100)")) as process:
        wait_for(lambda: Path("pids").exists() and Path("pids").read_text())
        process.kill()
    wait_for(none_is_left, 10)


def test_an_agent_that_hangs_is_named_with_its_line(cli, monkeypatch):
    monkeypatch.setattr(watchdog, "SILENCE_SECONDS", 0.2)
    _, _, err = cli(*RECORD, *doing("import threading; threading.Event().wait(2); spend(env)"))
    assert "rash:play has taken no step for 0.2 s. It is at <string>, line 1" in err


def test_an_agent_that_steps_is_left_in_peace(monkeypatch, caplog):
    monkeypatch.setattr(watchdog, "SILENCE_SECONDS", 0.05)
    with watchdog.warning_of_silence("busy", time.monotonic_ns):
        time.sleep(0.3)
    assert not caplog.text


def test_a_module_that_exits_as_it_is_imported(cli):
    Path("rash.py").write_text("raise SystemExit(0)")
    code, _, err = cli(*EVALUATE)
    assert (code, "exited as it was imported" in err) == (2, True)


def test_only_zero_and_one_are_buttons_in_process_and_on_the_socket():
    with make_env("Dasher-Genesis") as env:
        env.reset()
        for value in (0.01, 1e-20, np.nan, -1, 2, "1", None, [1]):
            for send in (env.step, lambda action: fold(action, env.action_space)):
                with pytest.raises(ValueError, match="12 buttons, each 0 or 1"):
                    send([value] + [0] * 11)
        assert not env.pads
        for kind in (bool, np.int8, np.float32):
            action = np.array([1, 0, 1] + [0] * 9, kind)
            env.step(action)
            assert env.pads[-1] == fold(action, env.action_space) == 0b101


@pytest.mark.parametrize("action", [-1, 7, 0.9, np.nan, "1", [1, 2], np.array([1, 2])])
def test_only_a_whole_number_in_range_is_a_choice(action):
    env = DiscreteActions(Scripted([0]))
    assert env.action(np.array([6]))[0] == env.action(6.0)[0] == 1
    for send in (env.action, lambda action: fold(action, gym.spaces.Discrete(7))):
        with pytest.raises(ValueError, match="a whole number below 7"):
            send(action)


def test_float_buttons_are_one_line_under_evaluate(cli):
    code, _, err = cli(*EVALUATE, *doing("env.step([0.01] * 12)"), "--quiet")
    assert (code, "each 0 or 1" in err, err.count("\n")) == (2, True, 1), err
