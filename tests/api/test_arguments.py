"""The Python API takes what people pass, or raises an error that names the argument."""

import inspect
import json
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import stable_retro

import sonic_agents
from sonic_agents.errors import ArgumentError, UserError
from sonic_agents.runs import provenance

GOOD = {
    "train": {"agent": "ppo"},
    "evaluate": {"agent": "jerk", "state": "DuneZone.Act1"},
    "load_agent": {"checkpoint": "practice"},
    "make_env": {"game": "Dasher-Genesis"},
    "make_vec_env": {"games": "Dasher-Genesis", "num_envs": 1},
    "make_sb3_vec_env": {"games": "Dasher-Genesis", "n_envs": 1},
}
FUNCTIONS = [name for name in sonic_agents.__all__ if name.islower()]


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("junk", [object(), [object()], -1.5], ids=["object", "list", "number"])
def test_every_argument_of_every_function_refuses_junk(name, junk):
    function = getattr(sonic_agents, name)
    for parameter in inspect.signature(function).parameters:
        with pytest.raises(UserError):
            function(**GOOD[name] | {parameter: junk})
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seeds": [0, 1]}, r"seeds should be a whole number, at least 1, not \[0, 1\]"),
        ({"seeds": True}, "seeds should be"),
        ({"seconds": float("nan")}, "seconds should be"),
        ({"run_dirs": "a"}, "Did you mean run_dir"),
    ],
)
def test_the_error_names_the_argument(arguments, message):
    with pytest.raises(ArgumentError, match=message):
        sonic_agents.evaluate(**GOOD["evaluate"], **arguments)


@pytest.mark.usefixtures("no_jobs")
@pytest.mark.parametrize("seeds", [2.0, "2", np.int64(2)])
def test_a_number_is_taken_in_any_plain_form(seeds):
    result = sonic_agents.evaluate(**GOOD["evaluate"], steps=2, seeds=seeds, seconds="50")
    assert [row.seed for row in result.rows] == [0, 1]


def test_stable_retros_default_state_is_the_default_level():
    with sonic_agents.make_env("Airstriker-Genesis", stable_retro.State.DEFAULT) as env:
        assert env.level.state == "Level1"


@pytest.mark.usefixtures("tiny")
def test_a_scripts_own_arguments_are_never_stored_but_a_commands_are(monkeypatch, cli):
    monkeypatch.setattr(sys, "argv", ["job.py", "--token", "PLANTED"])
    assert cli("evaluate", "jerk", "--games", "held.csv", "--steps", 2, "--run-dir", "c")[0] == 0
    run = sonic_agents.train("tiny:SPEC", games="train.csv", steps=3, run_dir="a")
    sonic_agents.train("tiny:SPEC", steps=6, run_dir="a", resume=True)
    sonic_agents.evaluate("tiny:SPEC", checkpoint=run, games="held.csv", steps=2, run_dir="b")
    assert not any(b"PLANTED" in path.read_bytes() for path in Path().rglob("*") if path.is_file())
    commands = [json.loads(Path(name, "evaluation.json").read_text())["command"] for name in "bc"]
    assert commands[0] is None and commands[1][:2] == ["evaluate", "jerk"]


def test_an_install_from_git_records_its_commit_and_not_its_address(monkeypatch, tmp_path):
    origin = {"url": "https://me:PLANTED@example.org/a.git", "vcs_info": {"commit_id": "abc123"}}
    installed = SimpleNamespace(read_text=lambda name: json.dumps(origin), version="1")
    monkeypatch.setattr(metadata, "distribution", lambda name: installed)
    monkeypatch.setattr("sonic_agents.machine.bundled.PACKAGE", tmp_path / "lib/site/sonic_agents")
    assert provenance.describe(0, [])["git"] == {"commit": "abc123", "diff": None}


def test_a_loaded_agent_repeats_for_a_seed_whatever_else_draws_numbers(one_thread):
    import torch

    frame = np.random.default_rng(0).integers(256, size=(224, 320, 3), dtype=np.uint8)

    def buttons(seed):
        agent, pads = sonic_agents.load_agent("practice", seed=seed), []
        for _ in range(80):
            torch.seed()
            pads.append(agent.act(frame).tolist())
        return pads

    assert buttons(1) == buttons(1) != buttons(2)
