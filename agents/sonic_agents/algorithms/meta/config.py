"""The meta-learners' config: PPO's for the inner loop, and their own."""

from typing import Annotated, ClassVar

from pydantic import Field

from sonic_agents.config.ignoring import Reasons, because
from sonic_agents.config.values import Count, NonNegative, Whole
from sonic_agents.config.workers import PoolParams
from sonic_agents.ppo.config import PPOConfig, PPOParams


class MetaParams(PPOParams, PoolParams):
    lr_meta: NonNegative
    """The learning rate of the Adam step that follows the tasks."""
    n_tasks: Annotated[Count, Field(le=1024)]
    """The tasks in an update."""
    n_traj1: Count
    """A task's rollouts to adapt on."""
    n_traj2: Whole
    """A task's rollouts after adapting."""


class MetaConfig(PPOConfig):
    train_params: MetaParams

    algorithm: ClassVar[str]

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        if training:
            found |= because("each of --workers has one emulator and one thread", "n_envs threads")
        return found


class MamlParams(MetaParams):
    n_traj2: Count


class MamlConfig(MetaConfig):
    train_params: MamlParams
    algorithm = reads_2018 = "maml"


class ReptileConfig(MetaConfig):
    algorithm = reads_2018 = "reptile"

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        if training and self.train_params.n_traj2 > 1:
            found |= because("Reptile plays one rollout at most after adapting", "n_traj2")
        return found
