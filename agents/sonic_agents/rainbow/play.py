"""Rainbow on one unseen level, from a checkpoint or from scratch."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym

from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import wrap
from sonic_agents.networks.choice import play_from_best
from sonic_agents.rainbow.config import RainbowConfig
from sonic_agents.rainbow.learner import Learner, warn_if_too_short
from sonic_agents.rainbow.replay import Replay


def play(env: gym.Env, config: RainbowConfig, checkpoints: Sequence[Path]) -> None:
    params, settings = config.train_params, config.env_params
    env = wrap(env, settings, Exploration(settings.bonuses))
    learner = Learner(params, settings, params.seed)
    replay = None if params.frozen else Replay(params, settings, 1, params.seed)
    if replay:
        warn_if_too_short(params, settings.budget, settings.action_repeat)

    def play_episode(learning: bool = True) -> float:
        observation, info = env.reset()
        if replay:
            replay.begin(0, observation)
        terminated = truncated = False
        while not (terminated or truncated):
            action = learner.choose(observation[None])[0]
            observation, reward, terminated, truncated, info = env.step(action)
            if replay:
                replay.add(0, action, float(reward), observation, terminated)
            learner.advance(1, replay if learning else None)
        return float(info["score"])

    # The checkpoints only fill the buffer in their turns, or the last would have the most to go on.
    play_from_best(learner, checkpoints, params, play_episode, lambda: play_episode(learning=False))
