"""Jobs, workers and ranks on a real GPU, each in a process of its own."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

import sonic_agents
from support.fleet import torchrun
from support.runs import TINY, rows, settings

pytestmark = pytest.mark.cold_children
SHORT = settings("env_params", max_episode_steps=20)


def test_jobs_score_the_bundled_policy_on_the_gpu(cli):
    levels = ("--games", "practice_easy", "--seeds", 2, "--jobs", 2)
    code, _, err = cli("evaluate", "ppo", *levels, "--steps", 300, "--run-dir", "out", *SHORT)
    assert code == 0, err
    assert json.loads(Path("out/evaluation.json").read_text())["devices"][0] == "cuda:0"
    assert [float(row["score"]) > 0 for row in rows(Path("out/scores.csv"))] == [True, True]


def test_workers_find_room_on_the_gpu(cli):
    small = [*settings(n_steps=16, n_tasks=2, batch_size=16), "--set", "log.video=false", *SHORT]
    code, _, err = cli("train", "maml", "--workers", 2, "--steps", 300, "--device", "cuda", *small)
    assert (code, "uses the CPU" in err) == (0, False), err


def test_ranks_share_one_gpu():
    train = ("-m", "sonic_agents", "train", "ppo", *TINY, "--games", "practice_easy")
    with torchrun(*train, "--device", "cuda:0", "--steps", 256) as process:
        output = process.communicate()[0]
    digests = re.findall(r"ends with weights (\w+)", output)
    assert (process.returncode, len(digests), len(set(digests))) == (0, 2, 1), output


@pytest.mark.parametrize("device", ["cuda", "cpu"])
def test_a_loaded_agent_repeats_its_buttons(device):
    frames = np.random.default_rng(0).integers(0, 256, (30, 224, 320, 3), np.uint8)
    agents = [sonic_agents.load_agent("practice", device=device) for _ in range(2)]
    first, second = ([agent.act(frame).tolist() for frame in frames] for agent in agents)
    assert first == second
