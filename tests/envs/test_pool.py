import os
import signal
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from sonic_agents.config.env import EnvParams
from sonic_agents.envs import pool as pools
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.pool import EnvPool
from sonic_agents.envs.wrappers import SampleLevels, wrap
from sonic_agents.errors import RunError
from sonic_agents.games.catalog import Level
from support.runs import is_gone, wait_for
from support.warm import children

AIRSTRIKER = Level("Airstriker-Genesis", "Level1")


def test_the_pool_equals_the_wrappers_in_one_process(stand_ins):
    levels = [AIRSTRIKER, Level("SonicTheHedgehog-Genesis", "GreenHillZone.Act1")]
    params = EnvParams(
        max_episode_steps=15, exp_type=["x", "obs"], exp_const=[0.1, 0.2], color=True
    )
    actions = np.random.default_rng(0).integers(7, size=120)
    with EnvPool(levels, params, 1) as pool:
        first = pool.reset(5)[0]
        steps = [pool.step([action]) for action in actions]
    assert {episode.level for step in steps for episode in step.episodes} == set(levels)

    game = SampleLevels(ContestEnv(AIRSTRIKER, 15), levels)
    with wrap(game, params, Exploration(params.bonuses)) as env:
        observation, start = env.reset(seed=int(np.random.default_rng(5).integers(2**63)))
        assert (observation == first).all()
        for action, step in zip(actions, steps, strict=True):
            observation, reward, terminated, truncated, info = env.step(action)
            assert (step.terminated[0], step.truncated[0]) == (terminated, truncated)
            assert step.rewards[0] == pytest.approx(reward)
            if truncated:
                assert (step.final_observations[0] == observation).all()
                assert step.episodes == [(start["level"], info["score"], 15)]
                observation, start = env.reset()
            assert (step.observations[0] == observation).all()


def test_processes_load_no_torch_and_end_with_the_pool():
    with EnvPool([AIRSTRIKER], EnvParams(), 2) as pool:
        pool.reset(0)
        pids = pool.pids
        for maps in (Path(f"/proc/{pid}/maps") for pid in pids if psutil.LINUX):
            assert "genesis_plus_gx" in maps.read_text()
            assert "libtorch" not in maps.read_text()
    assert not any(psutil.pid_exists(pid) for pid in pids)


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
def test_a_dead_or_frozen_process_is_replaced_and_its_episode_is_not_scored(fault, monkeypatch):
    monkeypatch.setattr(pools, "STEP_SECONDS", 2)
    with EnvPool([AIRSTRIKER], EnvParams(), 2) as pool:
        start = pool.reset(0)
        last = [pool.step([1, 1]) for _ in range(30)][-1]
        victim = pool.pids[0]
        os.kill(victim, fault)
        step = pool.step([1, 1])
        assert (list(step.truncated), step.episodes) == ([True, False], [])
        assert (step.final_observations[0] == last.observations[0]).all()
        assert (step.observations[0] == start[0]).all()
        assert not psutil.pid_exists(victim)
        assert not pool.step([1, 1]).truncated.any()


def test_a_process_that_keeps_dying_ends_the_pool():
    with EnvPool([AIRSTRIKER], EnvParams(), 1) as pool:
        pool.reset(0)
        with pytest.raises(RunError, match="sonic-agents doctor"):
            for _ in range(pools.MAX_FAILURES + 1):
                os.kill(pool.pids[0], signal.SIGKILL)
                pool.step([0])


def test_with_repeated_actions_it_counts_the_games_steps():
    with EnvPool([AIRSTRIKER], EnvParams(action_repeat=3, max_episode_steps=7), 1) as pool:
        pool.reset(0)
        steps = [pool.step([0]) for _ in range(4)]
    assert [step.steps[0] for step in steps] == [3, 3, 1, 3]
    assert [episode.length for step in steps for episode in step.episodes] == [7]


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux forks")
def test_the_pool_outlasts_the_process_that_its_emulators_are_forks_of():
    with EnvPool([AIRSTRIKER], EnvParams(), 2) as pool:
        pool.reset(0)
        forks = [psutil.Process(pid) for pid in pool.pids]
        assert forks[0].ppid() == forks[1].ppid() != os.getpid()
        forks[0].parent().kill()
        wait_for(lambda: all(map(is_gone, forks)))
        assert pool.step([1, 1]).truncated.all()
        assert not pool.step([1, 1]).truncated.any()
    assert not children()


def test_forks_play_as_separately_started_processes_do_and_unseeded_ones_differ(monkeypatch):
    levels = [Level("Dasher-Genesis", f"DuneZone.Seed{seed}") for seed in range(1000)]

    def play():
        with EnvPool(levels, EnvParams(), 3) as pool:
            pool.restart([None] * 3)
            assert len({start["level"] for start in pool.starts}) > 1
            pool.reset(0)
            return [pool.step([step % 2] * 3).observations for step in range(20)]

    forked = play()
    monkeypatch.setattr(sys, "platform", "darwin")
    assert np.array_equal(play(), forked)
