"""Joint training: collect, update, log, score and save until the steps are spent."""

import itertools
import math

import numpy as np
import torch

from sonic_agents.envs.episodes import play_episodes
from sonic_agents.envs.pool import EnvPool
from sonic_agents.networks import device as hardware
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.model import Learner, make_learner
from sonic_agents.ppo.policy import Actor
from sonic_agents.ppo.vec_env import PoolVecEnv
from sonic_agents.runs.run import Run


def train(config: PPOConfig, run: Run) -> None:
    params = config.train_params
    # A resumed run must not replay the levels and the luck that it began with.
    seed = int(np.random.SeedSequence([params.seed, run.steps]).generate_state(1)[0])
    with EnvPool(run.levels, config.env_params, params.n_envs) as pool:
        learner = make_learner(PoolVecEnv(pool, run.advance), params, seed)
        learner.between_chunks = run.stop_request.check
        if run.resumed:
            learner.set_state(run.resumed.groups, "all")
            pool.exploration.set_state(run.resumed.group("counts"))
        elif run.initial:
            learner.set_state(run.initial.groups, params.adam_stats)

        def commit() -> None:
            run.commit({**learner.get_state(), "counts": pool.exploration.get_state()})

        commit()
        try:
            learner.reset_envs()
            run.start_clock()
            for update in itertools.count(1):
                if run.steps_left:
                    _update(learner, run)
                    if update % params.log_interval == 0 or not run.steps_left:
                        run.log_progress(learner.statistics)
                    commit()
                if scored := run.evaluation_due:
                    _evaluate(learner, config, run)
                    commit()
                if not run.steps_left:
                    return
                if scored or (params.save_interval and update % params.save_interval == 0):
                    run.save()
        finally:
            run.save()


def _update(learner: Learner, run: Run) -> None:
    params = learner.params
    learner.set_progress(run.steps / params.max_steps)
    learner.collect(min(params.n_steps, math.ceil(run.steps_left / params.n_envs)))
    learner.train()


def _evaluate(learner: Learner, config: PPOConfig, run: Run) -> None:
    """Score the frozen policy on the second list, leaving training's random numbers alone."""
    devices = [learner.device] if learner.device.type == "cuda" else []
    with torch.random.fork_rng(devices), hardware.threads(1):
        torch.manual_seed(config.train_params.seed)
        episodes = play_episodes(
            Actor(learner.policy),
            run.eval_levels * config.log.eval_episodes,
            config.env_params,
            config.train_params.seed,
            lambda _: run.stop_request.check(),
        )
    run.log_evaluation(episodes)
