"""The generation loop on a toy, with no workers."""

from statistics import fmean

from sonic_agents.algorithms.evolution.loop import play_generation
from sonic_agents.envs.wrappers import wrap
from sonic_agents.games.catalog import Level
from sonic_agents.loops.episode import play_episode
from sonic_agents.runs.checkpoints import to_bytes
from sonic_agents.workers.tasks import Result
from support.toys import Signs


class ToyPool:
    """Runs a task's function on `Signs`, in this process."""

    def __init__(self, function, config):
        self.function, self.config = function, config

    def run(self, tasks):
        arrays = (Result({}, task.payload.data, 0).arrays for task in tasks)
        pairs = (
            self.function(Signs(), self.config, a, t.arguments)
            for t, a in zip(tasks, arrays, strict=True)
        )
        return [Result(values, to_bytes(arrays), 0) for values, arrays in pairs]


def evolved(breeder, function, config, count):
    pool, levels = ToyPool(function, config), [Level("toy", "signs")]
    return [play_generation(breeder, pool, "", config, levels, number) for number in range(count)]


def final_score(breeder, config):
    env = wrap(Signs(), config.env_params)
    return fmean(play_episode(breeder, env, seed).score for seed in range(10))
