"""REINFORCE with a learnt baseline (Sutton and Barto 2018, section 13.4).

Play an episode. Then make each action more likely if what followed it was better than the critic
expected, and less likely if it was worse. Move the critic towards what followed.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.distributions import Categorical
from torch.nn import functional

from sonic_agents.actor_critic.config import ActorCriticConfig
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.wrappers import wrap
from sonic_agents.networks import device as hardware
from sonic_agents.networks import state
from sonic_agents.networks.choice import play_from_best
from sonic_agents.networks.config import AdamStats
from sonic_agents.networks.encoders import Encoder
from sonic_agents.networks.gradients import clip_gradient, require_finite
from sonic_agents.runs.checkpoints import Groups


class Trajectory(NamedTuple):
    """An episode, as bytes and numbers. It holds no graph: `learn` runs the network again."""

    observations: list[np.ndarray]
    actions: list[int]
    rewards: list[float]
    score: float


def normalized_returns(rewards: Sequence[float], gamma: float) -> Tensor:
    """G_t = r_t + gamma G_(t+1), shifted and scaled to a mean of 0 and a deviation of 1."""
    returns, later = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        returns[t] = later = rewards[t] + gamma * later
    return torch.tensor((returns - returns.mean()) / (returns.std() + 1e-8), dtype=torch.float32)


def episode_loss(logits: Tensor, values: Tensor, actions: Tensor, returns: Tensor) -> Tensor:
    """The sum over steps of -log pi(a) (G - V) + huber(V - G). `logits` is (steps, actions)."""
    advantages = returns - values.detach()  # The actor's loss must not move the critic.
    actor = -(Categorical(logits=logits).log_prob(actions) * advantages).sum()
    return actor + functional.huber_loss(values, returns, reduction="sum")


class ActorCritic(nn.Module):
    def __init__(self, config: ActorCriticConfig, seed: int) -> None:
        super().__init__()
        self.params = params = config.train_params
        self.device = hardware.choose_device(params.device)
        bfloat16 = hardware.use_bfloat16(params.precision, self.device)
        torch.manual_seed(seed)
        self.encoder = Encoder(params.cnn, config.env_params.observation_shape, bfloat16)
        self.actor = nn.Linear(self.encoder.architecture.features, len(config.env_params.actions))
        self.critic = nn.Linear(self.encoder.architecture.features, 1)
        hardware.place(self, self.device)
        self.adam = torch.optim.Adam(self.parameters(), params.lr, fused=True)

    def forward(self, observations: np.ndarray) -> tuple[Tensor, Tensor]:
        features = self.encoder(torch.as_tensor(observations, device=self.device))
        return self.actor(features), self.critic(features)[:, 0]

    @torch.no_grad()
    def act(self, observation: np.ndarray) -> int:
        logits, _ = self(observation[None])
        return int(require_finite(logits).softmax(1).multinomial(1))

    def play_episode(self, env: gym.Env) -> Trajectory:
        observations, actions, rewards = [], [], []
        observation, info = env.reset()
        terminated = truncated = False
        while not (terminated or truncated):
            observations.append(observation)
            actions.append(self.act(observation))
            observation, reward, terminated, truncated, info = env.step(actions[-1])
            rewards.append(float(reward))
        return Trajectory(observations, actions, rewards, info["score"])

    def learn(self, episode: Trajectory) -> float:
        """One Adam step, whose gradient is summed in chunks. Returns the loss for each step."""
        returns = normalized_returns(episode.rewards, self.params.gamma).to(self.device)
        actions, total = torch.tensor(episode.actions, device=self.device), 0.0
        self.adam.zero_grad()
        for start in range(0, len(actions), self.params.chunk_size):
            chunk = slice(start, start + self.params.chunk_size)
            logits, values = self(np.stack(episode.observations[chunk]))
            loss = episode_loss(logits, values, actions[chunk], returns[chunk])
            loss.backward()
            total += loss.item()
        clip_gradient(self)
        self.adam.step()
        return total / len(actions)

    def reset(self) -> None:
        """It remembers nothing between steps, so a new episode needs no preparing."""

    def get_state(self) -> Groups:
        return state.get_groups(self, self.adam)

    def set_state(self, groups: Groups, adam_stats: AdamStats) -> None:
        state.set_groups(self, self.adam, groups, adam_stats)


def play(env: gym.Env, config: ActorCriticConfig, checkpoints: Sequence[Path]) -> None:
    params = config.train_params
    env = wrap(env, config.env_params, Exploration(config.env_params.bonuses))
    agent = ActorCritic(config, params.seed)

    def play_and_learn() -> float:
        episode = agent.play_episode(env)
        if not params.frozen:
            agent.learn(episode)
        return episode.score

    play_from_best(agent, checkpoints, params, play_and_learn)
