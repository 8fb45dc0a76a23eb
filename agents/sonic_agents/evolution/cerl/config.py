"""CERL's config: Rainbow's for the learners and the buffer, and its own."""

from typing import Annotated, Literal

from pydantic import Field, model_validator

from sonic_agents.envs.params import Count, NonNegative, Positive, Share
from sonic_agents.evolution.config import BreedingParams
from sonic_agents.rainbow.config import RainbowConfig, RainbowParams


class CerlParams(RainbowParams, BreedingParams):
    gammas: Annotated[tuple[Share, ...], Field(min_length=1, max_length=32)]
    rollouts: Annotated[Count, Field(le=1024)]
    allocation: Literal["ucb", "annealing"]
    ucb_coef: NonNegative
    temperature: Positive
    value_rate: Annotated[Share, Field(gt=0)]
    sync_interval: Count
    mutation_share: Share
    mutation_strength: NonNegative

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
