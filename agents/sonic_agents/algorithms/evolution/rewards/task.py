"""Reward evolution's task: train briefly with PPO on some reward, then play for a score."""

import gymnasium as gym
from stable_baselines3.common.vec_env import DummyVecEnv

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.evolution.rewards.config import RewardConfig
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import Tally, wrap
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.ppo.model import make_learner
from sonic_agents.ppo.policy import PolicyAgent
from sonic_agents.workers.emulator import Arguments, Output, on_emulator


def train_on(game: gym.Env, config: RewardConfig, weights: Arrays, arguments: Arguments) -> Output:
    config, seed = (
        config.paying(arguments["terms"]).changed("train_params", threads=1),
        arguments["seed"],
    )
    params, settings = config.train_params, config.env_params
    env = Tally(wrap(game, settings, Exploration(settings.bonuses)))
    with threads(1):
        learner = make_learner(DummyVecEnv([lambda: env]), params, seed, weights)
        for _ in range(params.rollouts):
            learner.collect()
            learner.train()
        played = play_episode(
            PolicyAgent(learner.policy), wrap(game, settings), seed + 1, params.stall_steps
        )
    ranked = {**played.report(params.behaviour_times), "actions": played.actions, "seed": seed + 1}
    report = {"ranked": ranked, "steps": env.steps, "episodes": env.episodes}
    return report, state.get_weights(learner.policy)


train_and_score = on_emulator(train_on, uses_device=True)
