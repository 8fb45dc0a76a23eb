"""The default play at test time: an episode at a time, learning unless frozen."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym

from sonic_agents.agent import AgentSpec
from sonic_agents.config.learner import LearnerParams
from sonic_agents.config.sections import Config
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.agent_factory import make_agent, observer_of
from sonic_agents.loops.best_checkpoint import play_from_best
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.threads import threads


def play_by_episodes(
    spec: AgentSpec, env: gym.Env, config: Config, checkpoints: Sequence[Path]
) -> None:
    params = config.train_params
    assert isinstance(params, LearnerParams)
    env = wrap(env, config.env_params, Exploration(config.env_params.bonuses))
    with threads(params.threads or 1):
        agent = make_agent(spec, config, params.seed, threads=params.threads or 1)
    observe = None if params.frozen else observer_of(agent)
    params = params.model_copy(update={"frozen": observe is None})
    play_from_best(
        agent, checkpoints, params, lambda: play_episode(agent, env, observe=observe).score
    )
