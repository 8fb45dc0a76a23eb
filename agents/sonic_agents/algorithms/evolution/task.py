"""The task of ES and its kin: rebuild a genome's weights, and play one episode."""

import time
from typing import Any

import gymnasium as gym

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.evolution.config import PolicyConfig
from sonic_agents.algorithms.evolution.policy import Policy
from sonic_agents.algorithms.evolution.strategies.noise import Genome, Space
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.threads import threads
from sonic_agents.workers.emulator import Arguments, Output, on_emulator


def policy_of(config: PolicyConfig, genome: Any, arrays: Arrays, seed: int) -> Policy:
    policy = Policy(config.train_params, config.env_params, seed)
    weights = Space(policy.scales()).build(Genome.of(genome), arrays.get("parent"))
    policy.load(weights, arrays.get("reference"))
    return policy


def play_on(game: gym.Env, config: PolicyConfig, arrays: Arrays, arguments: Arguments) -> Output:
    params, env = config.train_params, wrap(game, config.env_params)
    with threads(1):
        policy = policy_of(config, arguments["genome"], arrays, arguments["seed"])
        start = time.perf_counter()
        played = play_episode(policy, env, arguments["seed"], params.stall_steps)
    seconds = time.perf_counter() - start
    return {"ranked": played.report(params.behaviour_times), "episode_seconds": seconds}, {}


play_genome = on_emulator(play_on)
