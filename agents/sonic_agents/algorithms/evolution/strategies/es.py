"""Searches that step along mirrored noise: ES (Salimans et al. 2017), ARS (Mania et al. 2018)."""

import math
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.evolution.strategies.base import Candidate, Fitness, with_role
from sonic_agents.algorithms.evolution.strategies.config import (
    ArsSettings,
    EsSettings,
    MirroredSettings,
)
from sonic_agents.algorithms.evolution.strategies.noise import Genome, Space, draw_seeds


def centred_ranks(values: Sequence[float] | np.ndarray) -> np.ndarray:
    """From -0.5 for the least to 0.5. Equal values share a rank, so a tie pulls neither way."""
    ordered = np.sort(values)
    ranks = (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right") - 1) / 2
    return ranks / (len(ordered) - 1) - 0.5


class Mirrored:
    """A parent, and offspring in pairs: the parent plus and minus `sigma` times some noise."""

    def __init__(self, settings: MirroredSettings, space: Space, seed: int) -> None:
        self.settings, self.space = settings, space
        self.start_from(space.first_weights(draw_seeds(np.random.default_rng(seed), 1)[0]))

    def start_from(self, weights: np.ndarray) -> None:
        self.parent = weights.copy()

    def ask(self, rng: np.random.Generator) -> list[Candidate]:
        pairs, sigma = self.settings.population // 2, self.settings.sigma
        plain = [Candidate(Genome(), "parent", pairs + n) for n in range(self._parent_episodes())]
        return plain + [
            Candidate(Genome().mutated(seed, scale), "offspring", pair)
            for pair, seed in enumerate(draw_seeds(rng, pairs))
            for scale in (sigma, -sigma)
        ]

    def tell(self, candidates: Sequence[Candidate], results: Sequence[Fitness]) -> dict[str, float]:
        seeds = [
            candidate.genome.mutations[0][0]
            for candidate in candidates
            if candidate.role == "offspring"
        ]
        self._move(seeds[::2], with_role("offspring", candidates, results))
        scores = [result.score for result in with_role("parent", candidates, results)]
        return {"score_parent": fmean(scores)} if scores else {}

    def best(self) -> np.ndarray:
        return self.parent.copy()

    def get_state(self) -> Arrays:
        return {"parent": self.parent.copy()}

    def set_state(self, state: Arrays) -> None:
        self.parent = state["parent"].copy()

    def _parent_episodes(self) -> int:
        return math.ceil(round(self.settings.eval_prob * self.settings.population, 6))

    def _move(self, seeds: list[int], offspring: list[Fitness]) -> None:
        """`offspring` has the plus and then the minus of each seed."""
        raise NotImplementedError

    def _combine(self, seeds: Sequence[int], weights: np.ndarray) -> np.ndarray:
        total = np.zeros(self.space.size, np.float32)
        for seed, weight in zip(seeds, weights.astype(np.float32), strict=True):
            total += weight * self.space.noise(seed)
        return total


class Es(Mirrored):
    """g = sum((rank+ - rank-) noise) / population - weight_decay parent, then Adam or SGD."""

    settings: EsSettings

    def start_from(self, weights: np.ndarray) -> None:
        super().start_from(weights)
        self._moments, self._steps = np.zeros((2, len(weights)), np.float32), 0

    def get_state(self) -> Arrays:
        adam = {"moments": self._moments.copy(), "steps": np.array(self._steps)}
        return {**super().get_state(), **adam}

    def set_state(self, state: Arrays) -> None:
        super().set_state(state)
        self._moments, self._steps = state["moments"].copy(), int(state["steps"])

    def _utilities(self, offspring: list[Fitness]) -> np.ndarray:
        return centred_ranks([result.score for result in offspring])

    def _move(self, seeds: list[int], offspring: list[Fitness]) -> None:
        settings, utilities = self.settings, self._utilities(offspring)
        uphill = self._combine(seeds, (utilities[::2] - utilities[1::2]) / len(offspring))
        uphill -= settings.weight_decay * self.parent
        mean, square = self._moments
        mean += (1 - settings.momentum) * (uphill - mean)
        square += 0.001 * (uphill * uphill - square)
        self._steps += 1
        step = mean
        if settings.optimizer == "adam":
            deviation = np.sqrt(square / (1 - 0.999**self._steps))
            step = mean / (1 - settings.momentum**self._steps) / (deviation + 1e-8)
        self.parent = self.parent + settings.lr * step


class Ars(Mirrored):
    """step = lr sum((score+ - score-) noise) / (b std), over the b pairs with the best score."""

    settings: ArsSettings

    def _move(self, seeds: list[int], offspring: list[Fitness]) -> None:
        pairs = np.reshape([result.score for result in offspring], (-1, 2))
        top = np.argsort(-pairs.max(1), kind="stable")[: self.settings.top_directions]
        if deviation := pairs[top].std():
            weights = self.settings.lr * (pairs[top, 0] - pairs[top, 1]) / (len(top) * deviation)
            self.parent = self.parent + self._combine([seeds[pair] for pair in top], weights)
