"""Meta-training: each update waits for all of its tasks, so no result is stale."""

from dataclasses import dataclass, replace
from statistics import fmean

from sonic_agents.agent import Figures, MemoryNeeds
from sonic_agents.algorithms.meta.config import MamlConfig, MetaConfig, ReptileConfig
from sonic_agents.algorithms.meta.outer import MetaLearner
from sonic_agents.envs.pool import Episode
from sonic_agents.loops.rounds import open_workers
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.threads import threads
from sonic_agents.networks.encoders import refuse_buffers
from sonic_agents.ppo import agent as ppo
from sonic_agents.runs.run import Run
from sonic_agents.workers.pool import Pool


@dataclass
class MetaTrainer:
    run: Run
    state: MetaLearner
    pool: Pool

    def update(self) -> Figures:
        run, learner = self.run, self.state
        tasks = learner.tasks(run.levels, run.steps)
        results = self.pool.run(tasks)
        learner.step([result.arrays for result in results], run.progress)
        reports = [result.values for result in results]
        for task, report in zip(tasks, reports, strict=True):
            episodes = [Episode(task.arguments["level"], *each) for each in report["episodes"]]
            run.advance(report["steps"], episodes)
        scores = {key: fmean(r[key] for r in reports) for key in ("score_before", "score_after")}
        return scores | {"learning_rate": learner.policy.optimizer.param_groups[0]["lr"]}


def train(config: MetaConfig, run: Run) -> None:
    learner = MetaLearner(config, run.agent)
    with open_workers(run, config.train_params.n_tasks) as pool, threads(1):
        run_trainer(run, MetaTrainer(run, learner, pool))


def memory(config: MetaConfig, training: bool) -> MemoryNeeds:
    params = config.train_params
    workers = params.local_workers(params.n_tasks) if training else 0
    return ppo.rollout_memory(config, 1)._replace(workers=workers, workers_use_device=training)


MAML = replace(
    ppo.SPEC,
    config=MamlConfig,
    train=train,
    memory=memory,
    check=refuse_buffers,
    tasks={"adapt": "sonic_agents.algorithms.meta.task:adapt"},
)
REPTILE = replace(MAML, config=ReptileConfig)
