"""Dreamer and MB-MPO at a size that learns the dial in seconds."""

from statistics import fmean

import cv2
import numpy as np

from sonic_agents import registry
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.agent_factory import make_agent
from sonic_agents.loops.episode import play_episode
from support.configs import configured
from support.toys import Dial

ENV = {
    **{"frame_size": [16, 16], "color": False, "stack": 1, "action_repeat": 1},
    **{"actions": ["LEFT", "RIGHT"], "backtracking": False, "reward_scale": 0.01},
}
_SHARED = {
    **{"units": 32, "layers": 1, "decoder_channels": 4, "imagined_starts": 32, "horizon": 3},
    **{"buffer_size": 1000, "learning_starts": 32, "decisions_per_update": 2, "gamma": 0.5},
    **{"lr": 0.003, "sequence_length": 4, "batch_size": 8, "precision": "float32"},
    "cnn": "openai1",
}
SMALL = {
    "dreamer": {**_SHARED, "recurrent_size": 32, "latents": 4, "actor_lr": 0.003},
    "mb-mpo": {
        **_SHARED,
        **{"units": 128, "batch_size": 16, "sequence_length": 3},
        **{"models": 2, "features": 8, "lr_meta": 0.003},
    },
}


def small(name, seed=0, **params):
    config = configured(name, ENV, **SMALL[name] | params)
    return make_agent(registry.find_agent(name), config, seed), wrap(Dial(), config.env_params)


def trained(name, episodes, seed=0, **params):
    agent, env = small(name, seed, **params)
    for number in range(episodes):
        play_episode(agent, env, None if number else seed, observe=agent.observe)
    return agent, env


def frozen_score(agent, env):
    return fmean(play_episode(agent, env).score for _ in range(20))


def held_out_errors(agent, env):
    """Of the next three pictures under random actions: the model's, and that of no change."""
    rng, errors = np.random.default_rng(0), []
    for _ in range(20):
        actions = rng.integers(2, size=4).tolist()
        frames = np.stack([env.reset()[0], *(env.step(action)[0] for action in actions)])
        real = np.float32([cv2.resize(frame, (8, 8)) for frame in frames])[..., None]
        guesses = agent.imagine(frames[:2], actions), real[1]
        errors.append([np.square(guess - real[2:]).mean() for guess in guesses])
    return np.mean(errors, 0)
