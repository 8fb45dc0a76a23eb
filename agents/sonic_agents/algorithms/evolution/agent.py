"""Training by seeds: workers are sent one parent a generation, and genomes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sonic_agents.agent import AgentSpec, MemoryNeeds, Setup
from sonic_agents.algorithms.evolution.config import (
    ArsConfig,
    EsConfig,
    GaConfig,
    NsEsConfig,
    NsrEsConfig,
    PolicyConfig,
    RandomSearchConfig,
)
from sonic_agents.algorithms.evolution.loop import Entry, GenerationSummary, evolve
from sonic_agents.algorithms.evolution.play import play
from sonic_agents.algorithms.evolution.search import ReferenceSampler, Search
from sonic_agents.algorithms.evolution.strategies.base import Fitness
from sonic_agents.config.workers import MAX_LOCAL_WORKERS
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.games.catalog import Level
from sonic_agents.loops.held_out import play_episodes
from sonic_agents.networks.encoders import refuse_buffers
from sonic_agents.runs.run import Run
from sonic_agents.workers.tasks import Payload, Result

_REFERENCE_EPISODES, _REFERENCE_STEPS = 4, 128


class SeedBreeder(Search):
    task = "genome"

    def find_reference(self, config: PolicyConfig, levels: Sequence[Level]) -> int:
        """Gather the virtual batch in a few short episodes. Returns the steps that took."""
        params, env = config.train_params, config.env_params
        sampler = ReferenceSampler(spaces_of(env).actions, params.virtual_batch, params.seed)
        limit = min(env.max_episode_steps, _REFERENCE_STEPS)
        short, rng = (
            env.model_copy(update={"max_episode_steps": limit}),
            np.random.default_rng(params.seed),
        )
        count = max(_REFERENCE_EPISODES, params.virtual_batch * env.action_repeat // limit + 1)
        drawn = [levels[index] for index in rng.integers(len(levels), size=count)]
        episodes = play_episodes(sampler, drawn, short, params.seed)
        self.reference = sampler.sample()
        return sum(episode.length for episode in episodes)

    def ask(self, generation: int, rng: np.random.Generator) -> list[Entry]:
        self._candidates = self.strategy.ask(rng)
        payload = Payload.of({"parent": self.strategy.parent, **self.shared})
        return [
            Entry(role, seed_group, payload, {"genome": genome}, {"genome": genome})
            for genome, role, seed_group in self._candidates
        ]

    def tell(self, results: Sequence[Result], levels: Sequence[Level]) -> GenerationSummary:
        ranked = [result.values["ranked"] for result in results]
        parent = self.strategy.parent
        figures = self.strategy.tell(
            self._candidates, [Fitness(r["score"], r["behaviour"]) for r in ranked]
        )
        needs_parent = any(candidate.genome.start is None for candidate in self._candidates)
        return GenerationSummary(figures, arrays={"parent": parent} if needs_parent else {})


def train(config: PolicyConfig, run: Run) -> None:
    breeder = SeedBreeder(config)
    if breeder.lacks_reference and not (run.resumed or run.initial):
        run.advance(breeder.find_reference(config, run.levels))
    evolve(breeder, config, run, MAX_LOCAL_WORKERS)


def make(config: PolicyConfig, setup: Setup) -> Search:
    return Search(config.changed("train_params", seed=setup.seed))


def memory(config: PolicyConfig, training: bool) -> MemoryNeeds:
    return MemoryNeeds(workers=config.train_params.local_workers(MAX_LOCAL_WORKERS) * training)


def check(config: PolicyConfig) -> None:
    refuse_buffers(config)
    Search(config)  # It refuses a network too large for the noise table, and makes that table.


ES = AgentSpec(
    make,
    EsConfig,
    train=train,
    play=play,
    memory=memory,
    check=check,
    tasks={"genome": "sonic_agents.algorithms.evolution.task:play_genome"},
    family="evolution",
    kind="learner",
)
ARS = replace(ES, config=ArsConfig)
GA = replace(ES, config=GaConfig)
RANDOM_SEARCH = replace(ES, config=RandomSearchConfig)
NS_ES = replace(ES, config=NsEsConfig)
NSR_ES = replace(ES, config=NsrEsConfig)
