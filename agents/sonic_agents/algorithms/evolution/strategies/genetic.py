"""The genetic algorithm of Such et al. 2017, and random search, which is its baseline."""

import json
from collections.abc import Sequence
from statistics import fmean

import numpy as np

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.evolution.strategies.base import Candidate, Fitness
from sonic_agents.algorithms.evolution.strategies.config import GaSettings, RandomSettings
from sonic_agents.algorithms.evolution.strategies.noise import Genome, Space, draw_seeds
from sonic_agents.runs.checkpoints import json_array


class RandomSearch:
    """New weights for every offspring.

    One episode's best is mostly the luckiest. So the best few play again in the next generation,
    beside the elites, and the elites are those with the best means of such later episodes.
    """

    def __init__(self, settings: RandomSettings, space: Space, seed: int) -> None:
        self.settings, self._space = settings, space
        self.parent = space.first_weights(seed)
        self.elites: dict[Genome, list[float]] = {}  # Best first, with their scores.
        self.ranked: list[Genome] = []  # The last offspring, best first.

    def start_from(self, weights: np.ndarray) -> None:
        self.parent, self.elites, self.ranked = weights.copy(), {}, [Genome()]

    def ask(self, rng: np.random.Generator) -> list[Candidate]:
        settings = self.settings
        best = dict.fromkeys([*self.elites, *self.ranked[: settings.elite_candidates]])
        groups = range(1, settings.elite_episodes + 1)
        again = [Candidate(genome, "elite", group) for genome in best for group in groups]
        # Offspring share their level and seed, or on a list the selection would be of easy levels.
        return again + [Candidate(genome, "offspring", 0) for genome in self._offspring(rng)]

    def tell(self, candidates: Sequence[Candidate], results: Sequence[Fitness]) -> dict[str, float]:
        scores, offspring = dict(self.elites), []
        for candidate, result in zip(candidates, results, strict=True):
            if candidate.role == "elite":
                scores[candidate.genome] = [*scores.get(candidate.genome, ()), result.score]
            else:
                offspring.append((result.score, candidate.genome))
        best = sorted(scores, key=lambda genome: -fmean(scores[genome]))[: self.settings.elites]
        self.elites = {genome: scores[genome] for genome in best}
        self.ranked = [genome for _, genome in sorted(offspring, key=lambda pair: -pair[0])]
        return {"score_parent": fmean(scores[best[0]])} if best else {}

    def best(self) -> np.ndarray:
        return self._space.build([*self.elites, *self.ranked, Genome()][0], self.parent)

    def get_state(self) -> Arrays:
        kept = max(self.settings.elite_candidates, self._parents())
        genomes = json_array([list(self.elites.items()), self.ranked[:kept]])
        return {"parent": self.parent.copy(), "genomes": genomes}

    def set_state(self, state: Arrays) -> None:
        elites, ranked = json.loads(state["genomes"].tobytes())
        self.parent = state["parent"].copy()
        self.elites = {Genome.of(genome): scores for genome, scores in elites}
        self.ranked = [Genome.of(genome) for genome in ranked]

    def _parents(self) -> int:
        return 0

    def _offspring(self, rng: np.random.Generator) -> list[Genome]:
        return [Genome(seed) for seed in draw_seeds(rng, self.settings.population)]


class Ga(RandomSearch):
    """Truncation selection: each offspring is one mutation of an elite or of one of the best."""

    settings: GaSettings

    def _parents(self) -> int:
        return self.settings.n_parents

    def _offspring(self, rng: np.random.Generator) -> list[Genome]:
        parents = [*self.elites, *self.ranked][: self._parents()]
        if not parents:
            return super()._offspring(rng)
        return [
            parents[rng.integers(len(parents))].mutated(seed, self.settings.sigma)
            for seed in draw_seeds(rng, self.settings.population)
        ]
