"""Meta-training: each update waits for all of its tasks, so no result is stale."""

from dataclasses import replace
from statistics import fmean

from sonic_agents.agent import MemoryNeeds
from sonic_agents.envs.pool import Episode
from sonic_agents.loops.training import train_until_done
from sonic_agents.machine import device as hardware
from sonic_agents.meta.config import MamlConfig, MetaConfig, ReptileConfig
from sonic_agents.meta.outer import MetaLearner
from sonic_agents.networks.encoders import refuse_buffers
from sonic_agents.ppo import agent as ppo
from sonic_agents.runs.run import Run
from sonic_agents.workers.opening import open_pool


def train(config: MetaConfig, run: Run) -> None:
    params, learner = config.train_params, MetaLearner(config, run.agent)
    games = [level.game for level in run.levels]
    with open_pool(params, games, params.n_tasks) as pool, hardware.threads(1):
        pool.while_waiting = lambda: run.advance(0)

        def update() -> dict[str, float]:
            tasks = learner.tasks(run.levels, run.steps)
            results = pool.run(tasks)
            learner.step([result.arrays for result in results], run.progress)
            reports = [result.values for result in results]
            for task, report in zip(tasks, reports, strict=True):
                episodes = [Episode(task.arguments["level"], *e) for e in report["episodes"]]
                run.advance(report["steps"], episodes)
            scores = {k: fmean(r[k] for r in reports) for k in ("score_before", "score_after")}
            return scores | {"learning_rate": learner.policy.optimizer.param_groups[0]["lr"]}

        train_until_done(run, update, learner)


def memory(config: MetaConfig, training: bool) -> MemoryNeeds:
    params = config.train_params
    workers = params.local_workers(params.n_tasks) if training else 0
    return ppo.rollout_memory(config, 1)._replace(workers=workers)


MAML = replace(
    ppo.SPEC,
    config=MamlConfig,
    train=train,
    memory=memory,
    check=refuse_buffers,
    tasks={"adapt": "sonic_agents.meta.task:adapt"},
)
REPTILE = replace(MAML, config=ReptileConfig)
