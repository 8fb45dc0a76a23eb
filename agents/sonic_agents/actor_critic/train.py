"""Training the actor-critic in one environment, with an update after each episode."""

from statistics import fmean
from typing import Any

import gymnasium as gym

from sonic_agents.actor_critic.agent import ActorCritic
from sonic_agents.actor_critic.config import ActorCriticConfig
from sonic_agents.envs.pool import EnvPool
from sonic_agents.envs.wrappers import Reset, Step
from sonic_agents.networks import device as hardware
from sonic_agents.networks.loop import train_until_done
from sonic_agents.runs.run import Run

BEST_OF_EPISODES = 10  # One episode's score is mostly luck.


class _RunEnv(gym.Env):
    """A pool of one as a plain environment that counts its steps, and stops at the run's last."""

    def __init__(self, pool: EnvPool, run: Run) -> None:
        self._pool, self._run = pool, run
        self._observation = pool.reset(run.seed)[0]

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        return self._observation, {}  # The pool has begun the next episode already.

    def step(self, action: Any) -> Step:
        step = self._pool.step([action])
        self._run.advance(int(step.steps[0]), step.episodes)
        self._observation = step.observations[0]
        info = {"score": step.episodes[0].score if step.episodes else 0.0}
        truncated = step.truncated[0] or not self._run.steps_left
        return self._observation, step.rewards[0], step.terminated[0], truncated, info


def train(config: ActorCriticConfig, run: Run) -> None:
    params = config.train_params
    agent = ActorCritic(config, run.seed)
    with EnvPool(run.levels, config.env_params, 1) as pool:
        env = _RunEnv(pool, run)

        def update() -> dict[str, float]:
            with hardware.threads(1):
                episode = agent.play_episode(env)
            with hardware.threads(hardware.usable_cores(params.threads)):
                loss = agent.learn(episode)
            scores = run.logs.recent_scores[-BEST_OF_EPISODES:]
            ready = len(scores) == BEST_OF_EPISODES or (scores and not run.steps_left)
            if ready and not run.eval_levels:
                run.offer_best(fmean(scores))
            return {"loss": loss}

        train_until_done(run, params, update, agent, agent, pool.exploration)
