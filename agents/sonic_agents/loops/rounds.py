"""A round on workers: tasks that each play a level with a seed, and the pool that runs them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from sonic_agents.config.sections import Config
from sonic_agents.config.workers import PoolParams
from sonic_agents.games.catalog import Level
from sonic_agents.runs.run import Run
from sonic_agents.workers.back_ends import open_pool
from sonic_agents.workers.pool import Pool
from sonic_agents.workers.tasks import Payload, Task


class Start(NamedTuple):
    level: Level
    seed: int


class TaskMaker:
    """Every task is given the agent's name, its config, and a start."""

    def __init__(self, agent: str, config: Config, levels: Sequence[Level]) -> None:
        self._shared = {"agent": agent, "config": config.model_dump(mode="json")}
        self._levels, self.seed = levels, config.train_params.seed

    @classmethod
    def of(cls, run: Run) -> "TaskMaker":
        return cls(run.agent, run.config, run.levels)

    def draw(self, rng: np.random.Generator, count: int) -> list[Start]:
        draws = rng.integers([len(self._levels), 2**31], size=(count, 2))
        return [Start(self._levels[index], seed) for index, seed in draws.tolist()]

    def task(self, name: str, start: Start, payload: Payload, /, **arguments: Any) -> Task:
        return Task(name, self._shared | start._asdict() | arguments, payload)

    def round(
        self, name: str, count: int, steps: int, payload: Payload, /, **arguments: Any
    ) -> list[Task]:
        """Its starts depend only on the seed and the steps so far, so a resume has the same."""
        starts = self.draw(np.random.default_rng([self.seed, steps]), count)
        return [self.task(name, start, payload, **arguments) for start in starts]


def open_workers(run: Run, most_tasks: int) -> Pool:
    """The pool that the run's config names. The run can be stopped while it waits for tasks."""
    params = run.config.train_params
    assert isinstance(params, PoolParams)
    pool = open_pool(params, {level.game for level in run.levels}, most_tasks)
    pool.while_waiting = lambda: run.advance(0)
    return pool
