"""Reward evolution's config: PPO's for each individual's training, and its own."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import field_validator

from sonic_agents.config.values import Count, NonNegative, Share
from sonic_agents.evolution.config import BreedingParams
from sonic_agents.ppo.config import PPOConfig, PPOParams

Term = Literal["progress_weight", "retreat_cost", "x", "obs", "step_cost", "death_cost"]
_BONUSES = ("x", "obs")


class RewardParams(PPOParams, BreedingParams):
    term_limits: dict[Term, NonNegative]
    """The reward's terms that evolve, with the most that each can be."""
    rollouts: Count
    """A member's PPO rollouts in a generation."""
    evolved_reward: bool = True
    """At test time, fine-tune on the checkpoint's reward."""
    sbx_eta: NonNegative
    """How near to its parents a child's genes fall."""
    mutation_share: Share
    """The share of the genes that mutate."""
    mutation_strength: NonNegative
    """A mutation's deviation, relative to the term's limit."""

    @field_validator("term_limits")
    @classmethod
    def _sort_terms(cls, limits: dict[Term, float]) -> dict[Term, float]:
        if not limits:
            raise ValueError("should name at least one term")
        return dict(sorted(limits.items()))

    def terms(self, genes: Sequence[float]) -> dict[str, float]:
        """Each gene is a share of its term's limit."""
        pairs = zip(self.term_limits.items(), genes, strict=True)
        return {term: limit * gene for (term, limit), gene in pairs}


class RewardConfig(PPOConfig):
    train_params: RewardParams
    resume_keys = ("term_limits",)
    reads_2018 = None

    def paying(self, terms: Mapping[str, float]) -> "RewardConfig":
        """A copy whose reward has these terms. Any others stay as they are."""
        bonuses = self.env_params.bonuses | {k: v for k, v in terms.items() if k in _BONUSES}
        others = {key: value for key, value in terms.items() if key not in _BONUSES}
        kinds, constants = tuple(bonuses), tuple(bonuses.values())
        return self.changed("env_params", exp_type=kinds, exp_const=constants, **others)
