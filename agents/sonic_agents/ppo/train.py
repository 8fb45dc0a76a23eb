"""Joint training: one policy, on a pool of emulators that draw their levels from a list."""

from sonic_agents.envs.pool import EnvPool
from sonic_agents.networks.loop import train_until_done
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.model import make_learner
from sonic_agents.ppo.policy import Actor
from sonic_agents.ppo.vec_env import PoolVecEnv
from sonic_agents.runs.run import Run


def train(config: PPOConfig, run: Run) -> None:
    params = config.train_params
    with EnvPool(run.levels, config.env_params, params.n_envs) as pool:
        learner = make_learner(PoolVecEnv(pool, run.advance), params, run.seed)
        learner.between_chunks = run.stop_request.check

        def update() -> dict[str, float]:
            learner.set_progress(run.steps / params.max_steps)
            learner.collect(config.rollout_steps(run.steps_left))
            learner.train()
            return learner.statistics

        learner.reset_envs()
        train_until_done(run, params, update, learner, Actor(learner.policy), pool.exploration)
