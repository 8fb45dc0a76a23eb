"""JERK's config. The defaults are those of OpenAI's baseline."""

from sonic_agents.envs.params import Count, NonNegative, Share, Whole
from sonic_agents.runs.config import Config, TrainParams


class JerkParams(TrainParams):
    exploit_bias: NonNegative = 0.25
    right_steps: Count = 100
    left_steps: Whole = 70
    jump_prob: Share = 0.1
    jump_steps: Count = 4


class JerkConfig(Config):
    train_params: JerkParams = JerkParams()
