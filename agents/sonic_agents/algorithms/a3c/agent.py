"""A3C (Mnih et al. 2016): workers play at the same time, so a gradient may be of older weights.

Local workers' gradients are applied in turn, which makes a run repeat.
"""

import logging
import uuid
from contextlib import closing
from statistics import fmean

import numpy as np

from sonic_agents import registry
from sonic_agents.agent import AgentSpec, Figures, MemoryNeeds
from sonic_agents.algorithms.a3c.config import A3CConfig
from sonic_agents.algorithms.a3c.learner import A3CAgent
from sonic_agents.config.workers import MAX_LOCAL_WORKERS
from sonic_agents.envs.pool import Episode
from sonic_agents.games.catalog import Level
from sonic_agents.loops.agent_factory import make_agent
from sonic_agents.loops.rounds import TaskMaker, open_workers
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.networks.encoders import refuse_buffers
from sonic_agents.runs.run import Run
from sonic_agents.workers.pool import Pool
from sonic_agents.workers.tasks import Payload, Task

logger = logging.getLogger(__name__)


class A3CTrainer:
    def __init__(self, config: A3CConfig, run: Run, agent: A3CAgent, pool: Pool) -> None:
        self._run, self._gradients, self.state = run, config.train_params.round_gradients, agent
        self._tasks, self._rng = TaskMaker.of(run), np.random.default_rng(run.seed)
        self._id, self._applied = uuid.uuid4().hex, 0
        self.results = pool.stream(self._next_task)

    def update(self) -> Figures:
        """A gradient's staleness is how many others were applied since its weights were sent."""
        rows: list[dict[str, float]] = []
        while len(rows) < self._gradients and (self._run.steps_left or not rows):
            task, result = next(self.results)
            report, staleness = result.values, self._applied - task.arguments["applied"]
            rows.append(report["figures"] | {"staleness": staleness})
            state.set_gradient(self.state, result.arrays)
            self.state.step()
            self._applied += 1
            episodes = [Episode(Level(*level), *rest) for level, *rest in report["episodes"]]
            self._run.advance(report["steps"], episodes)
        means = {name: fmean(row[name] for row in rows) for name in rows[0]}
        return means | {"max_staleness": max(row["staleness"] for row in rows)}

    def _next_task(self) -> Task:
        (start,), weights = self._tasks.draw(self._rng, 1), state.get_weights(self.state)
        return self._tasks.task(
            "rollout", start, Payload.of(weights), run=self._id, applied=self._applied
        )


def train(config: A3CConfig, run: Run) -> None:
    agent = make_agent(registry.find_agent(run.agent), config, run.seed)
    assert isinstance(agent, A3CAgent)
    if not config.train_params.local_workers(MAX_LOCAL_WORKERS):
        logger.warning(
            "Remote workers' gradients are applied as they arrive, so the same seed will not "
            "repeat this run."
        )
    with open_workers(run, MAX_LOCAL_WORKERS) as pool, threads(1):
        trainer = A3CTrainer(config, run, agent, pool)
        with closing(trainer.results):
            run_trainer(run, trainer)


def memory(config: A3CConfig, training: bool) -> MemoryNeeds:
    return MemoryNeeds(workers=config.train_params.local_workers(MAX_LOCAL_WORKERS) * training)


SPEC = AgentSpec(
    make=A3CAgent,
    config=A3CConfig,
    train=train,
    memory=memory,
    check=refuse_buffers,
    tasks={"rollout": "sonic_agents.algorithms.a3c.worker:rollout"},
    kind="learner",
)
