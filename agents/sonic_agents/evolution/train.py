"""Training by seeds: workers are sent one parent a generation, and genomes."""

from collections.abc import Sequence

import numpy as np

from sonic_agents.envs.episodes import play_episodes
from sonic_agents.evolution.config import PolicyConfig
from sonic_agents.evolution.loop import Entry, Verdict, evolve
from sonic_agents.evolution.search import Search, Wanderer
from sonic_agents.evolution.strategies.base import Outcome
from sonic_agents.games.catalog import Level
from sonic_agents.runs.run import Run
from sonic_agents.workers.config import MAX_LOCAL_WORKERS
from sonic_agents.workers.tasks import Payload, Result

_REFERENCE_EPISODES, _REFERENCE_STEPS = 4, 128


class SeedBreeder(Search):
    task = "genome"

    def find_reference(self, config: PolicyConfig, levels: Sequence[Level]) -> int:
        """Gather the virtual batch in a few short episodes. Returns the steps that took."""
        params, env = config.train_params, config.env_params
        wanderer = Wanderer(len(env.actions), params.virtual_batch, params.seed)
        limit = min(env.max_episode_steps, _REFERENCE_STEPS)
        short, rng = (
            env.model_copy(update={"max_episode_steps": limit}),
            np.random.default_rng(params.seed),
        )
        count = max(_REFERENCE_EPISODES, params.virtual_batch * env.action_repeat // limit + 1)
        drawn = [levels[index] for index in rng.integers(len(levels), size=count)]
        episodes = play_episodes(wanderer, drawn, short, params.seed)
        self.reference = wanderer.sample()
        return sum(episode.length for episode in episodes)

    def ask(self, generation: int, rng: np.random.Generator) -> list[Entry]:
        self._trials = self.strategy.ask(rng)
        payload = Payload.of({"parent": self.strategy.parent, **self.shared})
        return [
            Entry(role, luck, payload, {"genome": genome}, {"genome": genome})
            for genome, role, luck in self._trials
        ]

    def tell(self, results: Sequence[Result], levels: Sequence[Level]) -> Verdict:
        ranked = [result.values["ranked"] for result in results]
        parent = self.strategy.parent
        figures = self.strategy.tell(
            self._trials, [Outcome(r["score"], r["behaviour"]) for r in ranked]
        )
        needs_parent = any(trial.genome.start is None for trial in self._trials)
        return Verdict(figures, arrays={"parent": parent} if needs_parent else {})


def train(config: PolicyConfig, run: Run) -> None:
    breeder = SeedBreeder(config)
    if breeder.lacks_reference and not (run.resumed or run.initial):
        run.advance(breeder.find_reference(config, run.levels))
    evolve(breeder, config, run, MAX_LOCAL_WORKERS)
