"""What a researcher might write. `own_code` puts it in the working folder, with the examples."""

PARTS = """
import torch
from torch import nn

class Normed(nn.Module):
    def __init__(self, shape):
        super().__init__()
        self.linear, self.norm = nn.Linear(shape[2], 8), nn.BatchNorm1d(8)
        nn.init.constant_(self.linear.bias, 0.25)

    def forward(self, frames):
        assert frames.dtype == torch.uint8
        return self.norm(self.linear(frames.float().mean((1, 2)) / 255))

class Plain(Normed):
    def __init__(self, shape):
        super().__init__(shape)
        self.norm = nn.LayerNorm(8)

class Flat(Plain):
    def forward(self, frames):
        return super().forward(frames).flatten()
"""

# Apart from the encoders, so that an emulator's process need not import torch.
WRAPS = """
import gymnasium as gym, numpy as np

class Crop(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = gym.spaces.Box(0, 255, (20, 24, 1), np.uint8)

    def observation(self, observation):
        return observation[:20, :24, :1]

class TwoActions(gym.ActionWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.action_space = gym.spaces.Discrete(2)

    def action(self, action):
        return [1, 0][int(action)]

class Undeclared(gym.ObservationWrapper):
    def observation(self, observation):
        return observation / 255

class Noise(gym.ObservationWrapper):
    def observation(self, observation):
        return np.random.randint(256, size=observation.shape, dtype=np.uint8)

class GivesUp(gym.Wrapper):
    def step(self, action):
        *step, truncated, info = self.env.step(action)
        return *step, truncated or info["length"] >= 4, info

class Floats(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.observation_space = gym.spaces.Box(0, 1, (4,), np.float32)
"""

# It has no torch. It learns each action's mean reward, which on any level favours RIGHT.
BANDIT = """
import random
import numpy as np
from sonic_agents import AgentConfig, AgentParams, AgentSpec

class Params(AgentParams):
    greed: float = 0.5

class Config(AgentConfig):
    train_params: Params = Params()

class Bandit:
    def __init__(self, config, setup):
        self.greed, self.table = config.train_params.greed, np.zeros((2, setup.actions))

    def reset(self):
        pass

    def act(self, observation):
        totals, counts = self.table
        if random.random() < self.greed:
            return np.argmax(totals / (counts + 1))
        return random.randrange(len(totals))

    def observe(self, step):
        self.table[:, step.action] += step.reward, 1
        return {"seen": self.table[1].sum()}

    def get_state(self):
        return {"weights": {"table": self.table}}

    def set_state(self, groups):
        self.table = groups["weights"]["table"].copy()

SPEC = AgentSpec(make=Bandit, config=Config, defaults={"log": {"video": False}})
"""
