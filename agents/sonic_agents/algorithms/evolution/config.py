"""The configs of the agents that search by seeds, and the keys that all evolution shares."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import Field, model_validator

from sonic_agents.algorithms.evolution.strategies import config as searches
from sonic_agents.config.architectures import ARCHITECTURES
from sonic_agents.config.ignoring import ON_THE_CPU, REWARD_KEYS, Reasons, because
from sonic_agents.config.network import NetworkConfig, NetworkParams
from sonic_agents.config.sections import Config
from sonic_agents.config.values import Count, NonNegative, Share, Whole
from sonic_agents.config.workers import PoolParams


class GenerationParams(PoolParams):
    stall_steps: Whole
    """The decisions with no new ground that end an episode. With 0, none do."""
    behaviour_times: Annotated[tuple[Count, ...], Field(max_length=256)]
    """The decisions at which an episode's position is taken, to describe its behaviour."""


class BreedingParams(GenerationParams):
    """For a population of whole networks."""

    population: Annotated[Count, Field(ge=2, le=1024)]
    """The members in a generation."""
    elites: Count
    """The members that go on without crossover or mutation."""
    tournament_size: Annotated[Count, Field(le=1024)]
    """The entrants of the tournament for each parent."""
    crossover_prob: Share
    """The chance of a second parent."""

    @model_validator(mode="after")
    def _check_elites(self) -> "BreedingParams":
        if self.elites >= self.population:
            raise ValueError("elites should be fewer than population")
        return self


class PolicyParams(NetworkParams, GenerationParams):
    policy: Literal["cnn", "lstm"]
    """`cnn` or `lstm`."""
    lstm_size: Annotated[Count, Field(le=1024)]
    """The LSTM's width."""
    activation: Literal["relu", "elu"]
    """`relu` or `elu`."""
    action_temperature: NonNegative = 0.0
    """How freely the policy draws its actions. With 0, it always takes the best."""
    virtual_batch: Annotated[Whole, Field(le=1024)]
    """The reference frames for virtual batch normalisation, or 0 for none. An encoder of your own
    is not normalised."""
    # A search starts with a new optimiser, and must give the same sums on every worker.
    adam_stats: Literal["none"] = "none"
    precision: Literal["auto", "float32"] = "auto"

    learnt_groups = ("search",)  # Its `weights` are only the best so far.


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

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        found |= because(ON_THE_CPU, "device") | because("it is always float32", "precision")
        if not self.env_params.wrappers:  # One of those may show the agent its reward.
            found |= because("this agent is ranked by the game's score", REWARD_KEYS, "env_params")
        if params.policy != "lstm":
            found |= because("train_params.policy is not lstm", "lstm_size")
        if params.cnn not in ARCHITECTURES:
            found |= because("your own encoder is used as it is", "activation")
        if not training:
            found |= because("a contestant cannot end an episode", "stall_steps")
            if not isinstance(params, searches.NoveltySettings):
                found |= because("only the record of a generation has them", "behaviour_times")
        return found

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
    agent = reads_2018 = "es"
    strategy = "es:Es"


class ArsConfig(PolicyConfig):
    train_params: ArsParams
    agent = reads_2018 = "ars"
    strategy = "es:Ars"


class NsEsConfig(PolicyConfig):
    train_params: NoveltyParams
    agent = reads_2018 = "ns-es"
    strategy = "novelty:NsEs"
    resume_keys = ("n_parents", "behaviour_times")


class NsrEsConfig(NsEsConfig):
    agent = reads_2018 = "nsr-es"
    strategy = "novelty:NsrEs"


class GaConfig(PolicyConfig):
    train_params: GaParams
    agent = reads_2018 = "ga"
    strategy = "genetic:Ga"


class RandomSearchConfig(PolicyConfig):
    train_params: RandomParams
    agent = reads_2018 = "random-search"
    strategy = "genetic:RandomSearch"
