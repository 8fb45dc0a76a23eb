"""A3C (Mnih et al. 2016): workers play at the same time, so a gradient may be of older weights.

Local workers' gradients are applied in turn, which makes a run repeat.
"""

import logging
import uuid
from contextlib import closing
from statistics import fmean

import numpy as np

from sonic_agents import registry
from sonic_agents.a3c.config import A3CConfig
from sonic_agents.a3c.learner import A3CAgent
from sonic_agents.agent import AgentSpec, Figures, MemoryNeeds
from sonic_agents.config.workers import MAX_LOCAL_WORKERS
from sonic_agents.envs.pool import Episode
from sonic_agents.games.catalog import Level
from sonic_agents.loops.making import make_agent
from sonic_agents.loops.training import train_until_done
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.networks.encoders import refuse_buffers
from sonic_agents.runs.run import Run
from sonic_agents.workers.opening import open_pool
from sonic_agents.workers.tasks import Payload, Task

logger = logging.getLogger(__name__)


def train(config: A3CConfig, run: Run) -> None:
    params, rng = config.train_params, np.random.default_rng(run.seed)
    agent = make_agent(registry.find_agent(run.agent), config, run.seed)
    assert isinstance(agent, A3CAgent)
    shared = {"agent": run.agent, "config": config.model_dump(mode="json"), "run": uuid.uuid4().hex}
    applied = 0
    if not params.local_workers(MAX_LOCAL_WORKERS):
        logger.warning(
            "Remote workers' gradients are applied as they arrive, so the same seed will not "
            "repeat this run."
        )

    def next_task() -> Task:
        index, seed = rng.integers([len(run.levels), 2**31]).tolist()
        arguments = shared | {"level": run.levels[index], "seed": seed, "applied": applied}
        return Task("rollout", arguments, Payload.of(state.get_weights(agent)))

    def update() -> Figures:
        """A gradient's staleness is how many others were applied since its weights were sent."""
        nonlocal applied
        rows: list[dict[str, float]] = []
        while len(rows) < params.round_gradients and (run.steps_left or not rows):
            task, result = next(results)
            report = result.values
            rows.append(report["figures"] | {"staleness": applied - task.arguments["applied"]})
            state.set_gradient(agent, result.arrays)
            agent.step()
            applied += 1
            episodes = [Episode(Level(*level), *rest) for level, *rest in report["episodes"]]
            run.advance(report["steps"], episodes)
        means = {name: fmean(row[name] for row in rows) for name in rows[0]}
        return means | {"max_staleness": max(row["staleness"] for row in rows)}

    with (
        open_pool(params, [level.game for level in run.levels], MAX_LOCAL_WORKERS) as pool,
        closing(pool.stream(next_task)) as results,
        threads(1),
    ):
        pool.while_waiting = lambda: run.advance(0)
        train_until_done(run, update, agent)


def memory(config: A3CConfig, training: bool) -> MemoryNeeds:
    return MemoryNeeds(workers=config.train_params.local_workers(MAX_LOCAL_WORKERS) * training)


SPEC = AgentSpec(
    make=A3CAgent,
    config=A3CConfig,
    train=train,
    memory=memory,
    check=refuse_buffers,
    tasks={"rollout": "sonic_agents.a3c.worker:rollout"},
)
