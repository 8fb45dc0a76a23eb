"""Meta-training: each update waits for all of its tasks, so no result is stale."""

from statistics import fmean

from sonic_agents.envs.pool import Episode
from sonic_agents.meta.config import MetaConfig
from sonic_agents.meta.outer import MetaLearner
from sonic_agents.networks import device as hardware
from sonic_agents.networks.loop import train_until_done
from sonic_agents.ppo.policy import Actor
from sonic_agents.runs.run import Run
from sonic_agents.workers.pool import open_pool


def train(config: MetaConfig, run: Run) -> None:
    params, learner = config.train_params, MetaLearner(config)
    games = [level.game for level in run.levels]
    with open_pool(params, games, params.n_tasks) as pool, hardware.threads(1):
        pool.while_waiting = lambda: run.advance(0)

        def update() -> dict[str, float]:
            tasks = learner.tasks(run.levels, run.steps)
            results = pool.run(tasks)
            learner.step([result.arrays for result in results], run.steps / params.max_steps)
            reports = [result.values for result in results]
            for task, report in zip(tasks, reports, strict=True):
                episodes = [Episode(task.arguments["level"], *e) for e in report["episodes"]]
                run.advance(report["steps"], episodes)
            return {key: fmean(r[key] for r in reports) for key in ("score_before", "score_after")}

        train_until_done(run, params, update, learner, Actor(learner.policy))
