"""The keys of each search."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from sonic_agents.envs.params import Count, NonNegative, Positive, Section, Share

Population = Annotated[Count, Field(ge=2, le=100_000)]
_Decay = Annotated[Share, Field(lt=1)]


def _even(count: int) -> int:
    if count % 2:
        raise ValueError("should be even, since offspring come in mirrored pairs")
    return count


class MirroredSettings(Section):
    population: Annotated[Population, AfterValidator(_even)]
    sigma: Positive
    lr: NonNegative
    eval_prob: Share


class EsSettings(MirroredSettings):
    optimizer: Literal["adam", "sgd"]
    momentum: _Decay = 0.9
    weight_decay: NonNegative


class ArsSettings(MirroredSettings):
    top_directions: Count

    @model_validator(mode="after")
    def _check_directions(self) -> "ArsSettings":
        if self.top_directions > self.population // 2:
            raise ValueError("top_directions should be at most half of population")
        return self


class NoveltySettings(EsSettings):
    n_parents: Annotated[Count, Field(le=100)]
    neighbours: Count
    behaviour_episodes: Count
    selection: Literal["novelty_prob", "round_robin"]


class RandomSettings(Section):
    population: Population
    elites: Count
    elite_candidates: Count
    elite_episodes: Count


class GaSettings(RandomSettings):
    sigma: Positive
    n_parents: Count

    @model_validator(mode="after")
    def _check_parents(self) -> "GaSettings":
        if not self.elites <= self.n_parents <= self.population:
            raise ValueError("n_parents should be from elites to population")
        return self
