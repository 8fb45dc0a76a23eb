"""CERL's config: Rainbow's for the learners and the buffer, and its own."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from sonic_agents.algorithms.evolution.config import BreedingParams
from sonic_agents.algorithms.rainbow.config import RainbowConfig, RainbowParams
from sonic_agents.config.ignoring import TRAINING_ONLY, Reasons, because
from sonic_agents.config.values import Count, NonNegative, Positive, Share


class CerlParams(RainbowParams, BreedingParams):
    gammas: Annotated[tuple[Share, ...], Field(min_length=1, max_length=32)]
    """A discount for each learner."""
    rollouts: Annotated[Count, Field(le=1024)]
    """The learners' episodes in a generation."""
    allocation: Literal["ucb", "annealing"]
    """How those episodes are shared among the learners: `ucb` or `annealing`."""
    ucb_coef: NonNegative
    """With `ucb`, the coefficient of the exploration term, which favours learners with few
    episodes."""
    temperature: Positive
    """With `annealing`, the first temperature. It falls to 0 at `max_steps`."""
    value_rate: Annotated[Share, Field(gt=0)]
    """The weight of a learner's newest score in its running mean."""
    sync_interval: Count
    """The generations between copies of the learners into the population."""
    mutation_share: Share
    """The share of the weights that mutate."""
    mutation_strength: NonNegative
    """A mutation's deviation, relative to the weight."""

    # One is of training and one of test time. Its `weights` change with its choice of a champion.
    learnt_groups = ("learner0", "adam")

    @model_validator(mode="after")
    def _check_room(self) -> "CerlParams":
        if self.elites + len(self.gammas) > self.population:
            raise ValueError(
                "population should have room for the elites and a copy of each learner"
            )
        return self


class CerlConfig(RainbowConfig):
    train_params: CerlParams
    resume_keys = ("gammas",)

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        found |= because("CERL trains in generations, on --workers", "n_envs round_steps")
        if not training:
            own = CerlParams.model_fields.keys() - RainbowParams.model_fields.keys()
            return found | because(TRAINING_ONLY, own)
        allocation = self.train_params.allocation
        unused = "temperature" if allocation == "ucb" else "ucb_coef"
        found |= because(f"train_params.allocation is {allocation}", unused)
        return found | because("the learners' discounts are train_params.gammas", "gamma")
