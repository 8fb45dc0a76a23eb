"""Reward evolution's generation: each trains on its own reward, and is ranked by the game's."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.agent import Groups
from sonic_agents.algorithms.evolution import operators, population
from sonic_agents.algorithms.evolution.loop import Entry, GenerationSummary
from sonic_agents.algorithms.evolution.population import Member
from sonic_agents.algorithms.evolution.rewards.config import RewardConfig
from sonic_agents.games.catalog import Level
from sonic_agents.networks import state
from sonic_agents.ppo.policy import PolicyAgent, make_policy
from sonic_agents.workers.tasks import Payload, Result


class RewardEvolution:
    """All begin with the same weights, without which a crossover of two would be noise."""

    task = "shaped_ppo"

    def __init__(self, config: RewardConfig) -> None:
        self._params = params = config.train_params
        self._policy = make_policy(params, config.env_params, params.seed)
        self._actor = PolicyAgent(self._policy)
        self.start_from({"weights": state.get_weights(self._policy)})

    def start_from(self, groups: Groups) -> None:
        params = self._params
        state.set_weights(self._policy, groups.get("weights", {}))
        genes = np.random.default_rng(params.seed).random(
            (params.population, len(params.term_limits))
        )
        self.members = [
            Member(f"0.{n}", groups["weights"], genes=row) for n, row in enumerate(genes.tolist())
        ]

    def ask(self, generation: int, rng: np.random.Generator) -> list[Entry]:
        params = self._params

        def mate(name: str, first: Member, second: Member) -> Member:
            count = len(first.genes)
            genes, _ = operators.sbx(
                np.array(first.genes), np.array(second.genes), params.sbx_eta, rng.random(count)
            )
            mutates = rng.random(count) < params.mutation_share
            genes += mutates * params.mutation_strength * rng.standard_normal(count)
            weights = operators.single_point_crossover(first.weights, second.weights, rng)
            return Member(name, weights, genes=genes.clip(0, 1).tolist())

        if generation:
            self.members = population.breed(self.members, params, generation, mate, rng)
        entries = []
        for member in self.members:
            terms = {"terms": params.terms(member.genes)}
            entries.append(
                Entry("member", 0, Payload.of(member.weights), terms, member.facts | terms)
            )
        return entries

    def tell(self, results: Sequence[Result], levels: Sequence[Level]) -> GenerationSummary:
        for member, result in zip(self.members, results, strict=True):
            # Its weights have changed, so its earlier scores no longer count.
            member.weights, member.scores = result.arrays, [result.values["ranked"]["score"]]
        return GenerationSummary(self._params.terms(self._champion().genes))

    def get_state(self) -> Groups:
        champion = self._champion()
        terms = self._params.terms(champion.genes)
        return {
            "weights": champion.weights,
            "reward": {term: np.array(value) for term, value in terms.items()},
            **population.to_groups(self.members),
        }

    def restore(self, groups: Groups) -> None:
        self.members = population.from_groups(groups)

    def reset(self) -> None:
        state.set_weights(self._policy, self._champion().weights)
        self._actor.reset()

    def act(self, observation: np.ndarray) -> int:
        return self._actor.act(observation)

    def _champion(self) -> Member:
        return max(self.members, key=lambda member: member.fitness)
