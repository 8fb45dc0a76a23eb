"""The generation loop: ask for individuals, have workers play them, tell, and keep a record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple, Protocol

import numpy as np

from sonic_agents.agent import Actor, Figures, Groups
from sonic_agents.config.network import NetworkConfig
from sonic_agents.envs.exploration import Exploration
from sonic_agents.envs.pool import Episode
from sonic_agents.games.catalog import Level
from sonic_agents.loops.rounds import TaskMaker, open_workers
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.threads import threads
from sonic_agents.runs.generations import Generation, Generations, Individual
from sonic_agents.runs.run import Run
from sonic_agents.workers.pool import Pool
from sonic_agents.workers.tasks import Payload, Result


class Entry(NamedTuple):
    """An individual that is to play."""

    role: str
    seed_group: int  # A generation's entries in one group play the same level and seed.
    payload: Payload
    arguments: Mapping[str, Any]  # For the task, beside the config, the level and the seed.
    facts: Mapping[str, Any] = {}  # For the generation's record.


class GenerationSummary(NamedTuple):
    figures: Mapping[str, float]  # For progress.csv.
    allocation: Mapping[str, int] = {}  # For the generation's record.
    arrays: Mapping[str, np.ndarray] = {}  # What it takes to rebuild the individuals.


class Breeder(Actor, Protocol):
    """An evolutionary agent. As an `Actor`, it plays its best so far.

    Attributes:
        task: the name of the task that plays an entry.
    """

    task: str

    def ask(self, generation: int, rng: np.random.Generator) -> list[Entry]: ...

    def tell(self, results: Sequence[Result], levels: Sequence[Level]) -> GenerationSummary: ...

    def start_from(self, groups: Groups) -> None:
        """Begin at the weights of any checkpoint of its family."""

    def get_state(self) -> Groups: ...

    def restore(self, groups: Groups) -> None: ...


def play_generation(
    breeder: Breeder,
    pool: Pool,
    agent: str,
    config: NetworkConfig,
    levels: Sequence[Level],
    number: int,
) -> tuple[list[Individual], list[Result], GenerationSummary]:
    """All of its chance comes from the seed and the generation's number, so a resume repeats it."""
    rng = np.random.default_rng([config.train_params.seed, number, 1])  # [seed, 0] is [seed].
    entries = breeder.ask(number, rng)
    maker = TaskMaker(agent, config, levels)
    starts = maker.draw(rng, 1 + max(entry.seed_group for entry in entries))
    results = pool.run(
        [maker.task(breeder.task, starts[e.seed_group], e.payload, **e.arguments) for e in entries]
    )
    individuals = [
        Individual(
            role=entry.role,
            **entry.facts,
            **starts[entry.seed_group]._asdict() | result.values["ranked"],
        )
        for entry, result in zip(entries, results, strict=True)
    ]
    return individuals, results, breeder.tell(results, [each.level for each in individuals])


class _Counted:
    """A breeder and its count of generations, as a checkpoint holds them."""

    def __init__(self, breeder: Breeder, resuming: bool) -> None:
        self.breeder, self._resuming, self.generation = breeder, resuming, 0

    def get_state(self) -> Groups:
        return {**self.breeder.get_state(), "loop": {"generation": np.array(self.generation)}}

    def set_state(self, groups: Groups) -> None:
        if self._resuming:
            self.breeder.restore(groups)
            self.generation = int(groups["loop"]["generation"])
        else:
            self.breeder.start_from(groups)


@dataclass
class GenerationTrainer:
    config: NetworkConfig
    run: Run
    state: _Counted
    pool: Pool

    def update(self) -> Figures:
        run, number = self.run, self.state.generation
        individuals, results, told = play_generation(
            self.state.breeder, self.pool, run.agent, self.config, run.levels, number
        )
        for each, result in zip(individuals, results, strict=True):
            episodes = [*result.values.get("episodes", ()), (each.score, each.length)]
            steps = result.values.get("steps", 0) + each.length
            run.advance(steps, [Episode(each.level, *episode) for episode in episodes])
        record = Generation(
            number=number, steps=run.steps, individuals=individuals, allocation=told.allocation
        )
        Generations(run.locate()).write(record, told.arrays)
        self.state.generation += 1
        scores = [each.score for each in individuals]
        summary = {"score_generation": fmean(scores), "score_max": max(scores)}
        return {"generation": number, **summary, **told.figures}


def evolve(
    breeder: Breeder,
    config: NetworkConfig,
    run: Run,
    most_tasks: int,
    exploration: Exploration | None = None,
) -> None:
    counted = _Counted(breeder, run.resumed is not None)
    Generations(run.locate()).drop_after(run.resumed.description.steps if run.resumed else 0)
    with open_workers(run, most_tasks) as pool, threads(config.train_params.threads or 1):
        run_trainer(run, GenerationTrainer(config, run, counted, pool), exploration)
