"""CERL's task: play one episode by a Q-network, and bring back its transitions."""

import gymnasium as gym
import numpy as np
import torch

from sonic_agents.agent import Arrays, Transition
from sonic_agents.algorithms.evolution.cerl.config import CerlConfig
from sonic_agents.algorithms.rainbow.network import QActor, QNetwork
from sonic_agents.algorithms.rainbow.replay import stored_frames
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.workers.emulator import Arguments, Output, on_emulator


def play_on(game: gym.Env, config: CerlConfig, weights: Arrays, arguments: Arguments) -> Output:
    params, env = config.train_params, config.env_params
    frames: list[np.ndarray] = []
    rewards, channels = [], stored_frames(env)[0][2]

    def keep(step: Transition) -> None:
        seen = [step.next_observation] if frames else [step.observation, step.next_observation]
        frames.extend(observation[..., -channels:].copy() for observation in seen)
        rewards.append(step.reward)

    with threads(1):
        torch.manual_seed(arguments["seed"] + arguments["player"])  # Rivals must not explore alike.
        network = QNetwork(params, *spaces_of(env))
        state.set_weights(network, weights)
        actor = QActor(network, params.model_copy(update={"epsilon_end": arguments["epsilon"]}))
        played = play_episode(actor, wrap(game, env), arguments["seed"], params.stall_steps, keep)
    episode = {"frames": frames, "rewards": rewards, **played._asdict()}
    ranked = {**played.report(params.behaviour_times), "actions": played.actions}
    return {"ranked": ranked}, {name: np.array(column) for name, column in episode.items()}


play_q_network = on_emulator(play_on)
