"""Imitation's config: PPO's for the network and for test time, and its own."""

from collections.abc import Sequence
from typing import ClassVar, Literal

from sonic_agents.config.ignoring import Reasons, because
from sonic_agents.config.starts import Paths
from sonic_agents.config.values import Count, Share
from sonic_agents.ppo.config import PPOParams, StudentConfig


class ImitationParams(PPOParams):
    policy: Literal["cnn"]
    movies: Paths = ()
    """The .bk2 files to learn from, or folders of them, as `--movies` gives them."""
    label_smoothing: Share
    """The share of each example's probability that is spread over all the actions. It keeps the
    policy from growing so sure that PPO cannot go on from it."""
    round_batches: Count
    """The minibatches in an update. After each, the policy plays one episode for the logs."""


class ImitationConfig(StudentConfig):
    train_params: ImitationParams

    needs_movies: ClassVar[bool] = True

    @property
    def movies(self) -> Sequence[str]:
        return self.train_params.movies

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        if training:
            found |= because("this agent learns a movie's whole returns", "lam")
        return found
