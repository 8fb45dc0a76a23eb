"""JERK's config. The defaults are those of OpenAI's baseline."""

from sonic_agents.config.sections import Config, TrainParams
from sonic_agents.config.values import Count, NonNegative, Share, Whole


class JerkParams(TrainParams):
    exploit_bias: NonNegative = 0.25
    """The chance of a replay at the start of the budget."""
    right_steps: Count = 100
    """The length of a run to the right."""
    left_steps: Whole = 70
    """The length of the retreat after a run that earns nothing."""
    jump_prob: Share = 0.1
    """The chance of starting a jump on a step."""
    jump_steps: Count = 4
    """How long a jump is held."""


class JerkConfig(Config):
    train_params: JerkParams = JerkParams()
