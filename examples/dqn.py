"""A whole learning agent in one file: DQN (Mnih et al. 2015), with a buffer and a target network.

From this folder:
    sonic-agents train dqn:SPEC --games practice_easy.csv --steps 50k --run-dir runs/dqn
    sonic-agents evaluate dqn:SPEC --checkpoint runs/dqn --games practice_holdout.csv --steps 6k
    sonic-agents image dqn:SPEC --checkpoint runs/dqn --out image
"""

import copy
import random
from collections import deque

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sonic_agents import AgentConfig, AgentParams, AgentSpec, Setup, Transition
from sonic_agents.agent import Figures, Groups, MemoryNeeds
from sonic_agents.networks import state
from sonic_agents.networks.encoders import make_encoder


class DqnParams(AgentParams):
    """Each is a config key, as in `--set train_params.lr=1e-4`."""

    cnn: str = "compact"
    lr: float = 3e-4
    gamma: float = 0.9
    epsilon: float = 0.05  # The chance of a random action.
    buffer_size: int = 10_000
    batch_size: int = 32
    learning_starts: int = 200
    steps_per_update: int = 4
    target_interval: int = 200


class DqnConfig(AgentConfig):
    train_params: DqnParams = DqnParams()


class Dqn:
    def __init__(self, config: DqnConfig, setup: Setup) -> None:
        self.params, self.actions = config.train_params, setup.actions
        encoder = make_encoder(self.params.cnn, setup.observation_shape)
        self.online = nn.Sequential(encoder, nn.Linear(encoder.features, setup.actions))
        self.target = copy.deepcopy(self.online)
        self.adam = torch.optim.Adam(self.online.parameters(), self.params.lr)
        self.buffer: deque[Transition] = deque(maxlen=self.params.buffer_size)
        self.observed = 0

    def reset(self) -> None:
        """An episode begins. This agent remembers nothing from step to step."""

    @torch.no_grad()
    def act(self, observation: np.ndarray) -> int:
        if random.random() < self.params.epsilon:
            return random.randrange(self.actions)
        return int(self.online(torch.from_numpy(observation[None])).argmax())

    def observe(self, transition: Transition) -> Figures | None:
        self.buffer.append(transition)
        self.observed += 1
        params = self.params
        if self.observed % params.target_interval == 0:
            self.target.load_state_dict(self.online.state_dict())
        if self.observed < params.learning_starts or self.observed % params.steps_per_update:
            return None
        loss = self.loss(random.choices(self.buffer, k=params.batch_size))
        self.adam.zero_grad()
        loss.backward()
        self.adam.step()
        return {"loss": loss.item()}  # It becomes a column of progress.csv.

    def loss(self, batch: list[Transition]) -> Tensor:
        """huber(Q(s, a) - (r + gamma max Q_target(s'))), with no future after a death."""
        columns = (torch.from_numpy(np.array(column)) for column in zip(*batch, strict=True))
        observations, actions, rewards, reached, terminated, _ = columns
        with torch.no_grad():
            future = self.target(reached).max(1).values * ~terminated
        values = self.online(observations).gather(1, actions[:, None])[:, 0]
        return functional.huber_loss(values, rewards.float() + self.params.gamma * future)

    def get_state(self) -> Groups:
        """What a checkpoint holds. The buffer is left out, so a resumed run fills it again."""
        return state.get_groups(self.online, self.adam)

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self.online, self.adam, groups)
        self.target.load_state_dict(self.online.state_dict())


def memory(config: DqnConfig, training: bool) -> MemoryNeeds:
    size = config.train_params.buffer_size * int(np.prod(config.env_params.observation_shape))
    return MemoryNeeds(emulators=1, buffer_bytes=size, buffer_key="buffer_size")


SPEC = AgentSpec(make=Dqn, config=DqnConfig, memory=memory)
