"""The keys of each search."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, model_validator

from sonic_agents.config.values import Count, NonNegative, Positive, Section, Share

Population = Annotated[Count, Field(ge=2, le=100_000)]
_Decay = Annotated[Share, Field(lt=1)]


def _even(count: int) -> int:
    if count % 2:
        raise ValueError("should be even, since offspring come in mirrored pairs")
    return count


class MirroredSettings(Section):
    population: Annotated[Population, AfterValidator(_even)]
    """The offspring in a generation, which come in mirrored pairs."""
    sigma: Positive
    """The noise's deviation."""
    lr: NonNegative
    """The step size."""
    eval_prob: Share
    """The episodes without noise, as a share of `population`."""


class EsSettings(MirroredSettings):
    optimizer: Literal["adam", "sgd"]
    """`adam` or `sgd`."""
    momentum: _Decay = 0.9
    """The decay of the gradient's running mean."""
    weight_decay: NonNegative
    """The pull of the weights towards 0."""


class ArsSettings(MirroredSettings):
    top_directions: Count
    """The best pairs, which alone make the step."""

    @model_validator(mode="after")
    def _check_directions(self) -> "ArsSettings":
        if self.top_directions > self.population // 2:
            raise ValueError("top_directions should be at most half of population")
        return self


class NoveltySettings(EsSettings):
    n_parents: Annotated[Count, Field(le=100)]
    """The parents that take turns."""
    neighbours: Count
    """The k of the k nearest behaviours."""
    behaviour_episodes: Count
    """The minimum number of episodes over which a parent's behaviour is averaged."""
    selection: Literal["novelty_prob", "round_robin"]
    """How the next parent is picked: `novelty_prob` or `round_robin`."""


class RandomSettings(Section):
    population: Population
    """The offspring in a generation."""
    elites: Count
    """The best genomes, which go on unchanged."""
    elite_candidates: Count
    """The best offspring, which play again to become elites."""
    elite_episodes: Count
    """How often each of those plays again."""


class GaSettings(RandomSettings):
    sigma: Positive
    """The deviation of a mutation."""
    n_parents: Count
    """The best genomes, which breed."""

    @model_validator(mode="after")
    def _check_parents(self) -> "GaSettings":
        if not self.elites <= self.n_parents <= self.population:
            raise ValueError("n_parents should be from elites to population")
        return self
