import re
from pathlib import Path

import numpy as np
import pytest
import yaml

from sonic_agents.algorithms.rainbow.agent import Collector
from sonic_agents.envs.pool import EnvPool
from sonic_agents.games.level_lists import read_levels
from sonic_agents.machine import memory
from support.configs import configured
from support.runs import settings

pytestmark = pytest.mark.usefixtures("one_thread")


def test_the_buffer_holds_what_each_emulator_showed_and_paid():
    env = {"max_episode_steps": 5, "exp_type": ["x"], "exp_const": [1]}
    config = configured("rainbow", env, n_envs=2, n_step=1, buffer_size=100, learning_starts=99)
    with EnvPool(read_levels("practice_small"), config.env_params, 2) as pool:
        collector = Collector(pool, config, seed=0)
        steps = [collector.step() for _ in range(12)]
    batch = collector.replay.read(collector.replay.slots, 0.5)
    in_order = [(step, lane) for lane in range(2) for step in steps]
    reached = [step.final_observations.get(n, step.observations[n]) for step, n in in_order]
    assert (batch.next_observations == np.stack(reached)).all()
    assert (batch.observations[1:12] == np.stack([s.observations[0] for s in steps[:-1]])).all()
    assert batch.returns.tolist() == [step.rewards[lane] for step, lane in in_order]
    assert batch.returns[0] > 9  # The bonus for a first visit.
    assert set(batch.discounts) == {0.5}  # Time limits bootstrap.


@pytest.mark.parametrize(
    "command", ["train rainbow", "evaluate rainbow --games practice_small --jobs 3 --steps 5"]
)
@pytest.mark.usefixtures("no_jobs")
def test_a_buffer_that_cannot_fit_is_refused_with_a_size_that_does(cli, monkeypatch, command):
    monkeypatch.setattr(memory, "free_memory", lambda: 2 << 30)
    command = [*command.split(), "--steps", 8, "--run-dir", "run", "--set", "log.video=false"]
    code, _, err = cli(*command, *settings(buffer_size="500k"))
    assert (code, "at 500,000, this agent needs" in err, Path("run").exists()) == (
        2,
        True,
        False,
    )
    fits = int(re.search(r"buffer_size to (\d+)", err)[1])
    assert cli(*command, *settings(buffer_size=fits * 11 // 10 + 1))[0] == 2
    assert cli(*command, *settings(buffer_size=fits))[0] == 0


@pytest.mark.parametrize(
    ("values", "message"),
    [({"v_min": 5, "v_max": 5}, "below v_max"), ({"buffer_size": 10}, "at least")],
)
def test_bad_configs(cli, values, message):
    code, _, err = cli("config", "rainbow", *settings(**values))
    assert (code, message in err) == (2, True)


def test_the_2018_preset_trains_and_its_checkpoint_keeps_its_units(cli, stand_ins):
    preset = yaml.safe_load(cli("config", "rainbow", "--config", "rainbow_2018")[1])
    assert preset["train_params"].items() >= {
        *{"atoms": 51, "v_min": -200, "v_max": 200, "n_step": 3, "buffer_size": 500_000}.items(),
        *{"priority_alpha": 0.5, "priority_beta": 0.4, "priority_epsilon": 0.1, "lr": 1e-4}.items(),
        *{"batch_size": 32, "steps_per_update": 1, "learning_starts": 20_000}.items(),
        ("target_interval", 8192),
    }
    small = settings(buffer_size=99, n_envs=2, learning_starts=10)
    for steps in (10, 12):
        code, _, err = cli("train", "rainbow", "--config", "rainbow_2018", *small, "--steps", steps)
        assert (code, "Nothing will be learnt" in err) == (0, steps == 10)
    start = ("--checkpoint", next(Path("runs").glob("*/checkpoints/last.*")))
    config = yaml.safe_load(cli("config", "rainbow", "--test-time", *start)[1])
    assert (config["train_params"]["v_max"], config["env_params"]["scale_rew"]) == (200, False)
    assert (config["train_params"]["gamma"], config["train_params"]["n_step"]) == (0.99, 3)
    assert "gamma: 0.5" in cli("config", "rainbow", *start, *settings(gamma=0.5))[1]
    assert cli("config", "rainbow", *start, *settings(v_max=5))[0] == 2
