"""The configs of the agents that search by seeds, and the keys that all evolution shares."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

from sonic_agents.envs.params import Count, NonNegative, Share, Whole
from sonic_agents.evolution import config_2018
from sonic_agents.evolution.strategies import config as searches
from sonic_agents.networks.config import NetworkConfig, NetworkParams
from sonic_agents.runs.config import Config, Layer
from sonic_agents.workers.config import PoolParams


class GenerationParams(PoolParams):
    stall_steps: Whole
    behaviour_times: Annotated[tuple[Count, ...], Field(max_length=256)]


class BreedingParams(GenerationParams):
    """For a population of whole networks."""

    population: Annotated[Count, Field(ge=2, le=1024)]
    elites: Count
    tournament_size: Annotated[Count, Field(le=1024)]
    crossover_prob: Share

    @model_validator(mode="after")
    def _check_elites(self) -> "BreedingParams":
        if self.elites >= self.population:
            raise ValueError("elites should be fewer than population")
        return self


class PolicyParams(NetworkParams, GenerationParams):
    policy: Literal["cnn", "lstm"]
    lstm_size: Annotated[Count, Field(le=1024)]
    activation: Literal["relu", "elu"]
    action_temperature: NonNegative = 0.0
    virtual_batch: Annotated[Whole, Field(le=1024)]
    # A search starts with a new optimiser, and must give the same sums on every worker.
    adam_stats: Literal["none"] = "none"
    precision: Literal["auto", "float32"] = "auto"


class PolicyConfig(NetworkConfig):
    """What the six have in common."""

    train_params: PolicyParams

    agent: ClassVar[str]
    strategy: ClassVar[str]  # As `module:name` under `strategies`.
    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        "train_params": (
            "policy",
            "cnn",
            "lstm_size",
            "activation",
            "virtual_batch",
            "action_temperature",
        ),
        **Config.checkpoint_keys,
    }

    @classmethod
    def preset_for(cls, layer: Layer) -> str | None:
        return "evolution_2018.yaml" if layer.keys() >= {"config", "policy"} else None

    @classmethod
    def translate(cls, layer: Layer, test_time: bool) -> Layer:
        if "config" not in layer:
            return layer
        known = cls.model_fields["train_params"].annotation.model_fields  # type: ignore[union-attr]
        return config_2018.translate(layer, cls.agent, known)

    @model_validator(mode="after")
    def _check_use(self) -> "PolicyConfig":
        if self.env_params.bonuses or self.env_params.is_shaped:
            raise ValueError(
                f"{self.agent} is ranked by the game's score, and takes no exp_type, weight or cost"
            )
        if self.train_params.virtual_batch == 1:
            raise ValueError("train_params.virtual_batch should be 0, or at least 2")
        return self


class EsParams(PolicyParams, searches.EsSettings):
    pass


class ArsParams(PolicyParams, searches.ArsSettings):
    pass


class NoveltyParams(PolicyParams, searches.NoveltySettings):
    pass


class GaParams(PolicyParams, searches.GaSettings):
    pass


class RandomParams(PolicyParams, searches.RandomSettings):
    pass


class EsConfig(PolicyConfig):
    train_params: EsParams
    agent, strategy = "es", "es:Es"


class ArsConfig(PolicyConfig):
    train_params: ArsParams
    agent, strategy = "ars", "es:Ars"


class NsEsConfig(PolicyConfig):
    train_params: NoveltyParams
    agent, strategy = "ns-es", "novelty:NsEs"
    resume_keys = ("n_parents", "behaviour_times")


class NsrEsConfig(NsEsConfig):
    agent, strategy = "nsr-es", "novelty:NsrEs"


class GaConfig(PolicyConfig):
    train_params: GaParams
    agent, strategy = "ga", "genetic:Ga"


class RandomSearchConfig(PolicyConfig):
    train_params: RandomParams
    agent, strategy = "random-search", "genetic:RandomSearch"
