"""A3C's config."""

from sonic_agents.config.ignoring import TRAINING_ONLY, Reasons, because
from sonic_agents.config.network import GradientParams, NetworkConfig
from sonic_agents.config.values import Count, NonNegative, Positive
from sonic_agents.config.workers import PoolParams


class A3CParams(GradientParams, PoolParams):
    n_steps: Count
    """The decisions in a rollout, which gives one gradient. An episode's end cuts it short."""
    vf_coef: NonNegative
    """The weight of the value loss."""
    ent_coef: NonNegative
    """The weight of the entropy bonus."""
    max_grad_norm: Positive
    """The gradient's largest norm."""
    round_gradients: Count
    """The gradients in a training iteration, which `log_interval` and `save_interval` count."""


class A3CConfig(NetworkConfig):
    train_params: A3CParams

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        if training:
            return found | because("each of --workers has one thread", "threads")
        return found | because(TRAINING_ONLY, "round_gradients")
