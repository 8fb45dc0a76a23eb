"""The scripted agents' configs. JERK's defaults are those of OpenAI's baseline."""

from sonic_agents.config.ignoring import Reasons, because
from sonic_agents.config.sections import BareConfig, TrainParams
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


class JerkConfig(BareConfig):
    train_params: JerkParams = JerkParams()

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        if params.frozen:
            found |= because("a frozen JERK keeps no route to replay", "exploit_bias")
        if not params.jump_prob:
            found |= because("train_params.jump_prob is 0", "jump_steps")
        return found


class ButtonsConfig(BareConfig):
    def ignored(self, training: bool) -> Reasons:
        return super().ignored(training) | because("this agent never learns", "frozen")
