"""Reward evolution's config: PPO's for each individual's training, and its own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from pydantic import field_validator

from sonic_agents.algorithms.evolution.config import BreedingParams
from sonic_agents.config.ignoring import BONUS_KEYS, TEST_TIME_ONLY, Reasons, because
from sonic_agents.config.values import Count, NonNegative, Share
from sonic_agents.ppo.config import PPOConfig, PPOParams
from sonic_agents.runs.checkpoints import load_checkpoint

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
    test_time_keys = ("evolved_reward",)

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        if training:
            found |= because(TEST_TIME_ONLY, "evolved_reward")
            found |= because("each of --workers has one emulator", "n_envs")
            reason = "a member starts a new Adam, at a constant rate, in each generation"
            found |= because(reason, "adam_stats lr_schedule")
            return found | self._overridden(params.term_limits, "train_params.term_limits has it")
        if not params.checkpoints:
            return found | because("there is no --checkpoint", "evolved_reward")
        if params.frozen or not all(path.is_file() for path in params.checkpoints):
            return found
        checkpoints = [load_checkpoint(path) for path in params.checkpoints]
        if not any(each.group("adam") for each in checkpoints):
            found |= because("the checkpoint holds no state of Adam", "adam_stats")
        if params.evolved_reward:
            terms = checkpoints[0].group("reward")
            found |= self._overridden(terms, "train_params.evolved_reward is true")
        return found

    def _overridden(self, terms: Iterable[str], cause: str) -> Reasons:
        keys = [term for term in terms if term not in _BONUSES]
        if self.env_params.exp_type and set(self.env_params.exp_type) <= set(terms):
            keys += BONUS_KEYS.split()
        return because(f"evolution sets it, since {cause}", keys, "env_params")

    def paying(self, terms: Mapping[str, float]) -> "RewardConfig":
        """A copy whose reward has these terms. Any others stay as they are."""
        bonuses = self.env_params.bonuses | {k: v for k, v in terms.items() if k in _BONUSES}
        others = {key: value for key, value in terms.items() if key not in _BONUSES}
        kinds, constants = tuple(bonuses), tuple(bonuses.values())
        return self.changed("env_params", exp_type=kinds, exp_const=constants, **others)
