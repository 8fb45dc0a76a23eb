"""What a pool adds to a meta-update, how it scales, and how many workers a learner can feed."""

import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from statistics import fmean, median
from typing import Any

from sonic_agents.algorithms.meta.config import MetaConfig
from sonic_agents.algorithms.meta.outer import MetaLearner
from sonic_agents.bench.work import Work, configured, medians
from sonic_agents.errors import RunError
from sonic_agents.machine.processes import module_command
from sonic_agents.machine.threads import threads
from sonic_agents.workers.back_ends import open_pool
from sonic_agents.workers.pool import Pool
from sonic_agents.workers.tasks import Task

_WARM_UPS = 2  # A worker that registers late misses the first.
_SPARE = 0.1  # The share of its time that a worker may spend waiting for the learner.


def benchmark(work: Work, rounds: int) -> dict[str, Any]:
    """Default MAML updates, with one worker and with two in turn. Fewer `steps` shorten them."""
    preset = configured(MetaConfig, "maml").train_params
    n_steps = max(2, min(preset.n_steps, work.steps // 8))
    config = configured(MetaConfig, "maml", n_steps=n_steps, device="cpu")
    learner, pools = MetaLearner(config.changed("train_params", seed=work.seed)), {}
    for name, workers in (("Local", _local_workers), ("Pyro5", pyro_workers)):
        with ExitStack() as stack, threads(1):
            one, two = (_open(stack, config, work, workers(count)) for count in (1, 2))
            for pool in (one, *[two] * _WARM_UPS):
                pool.run(_short(learner.tasks([work.level], 0)))
            pairs = [
                [_update(learner, pool, work, index) for pool in (one, two)]
                for index in range(rounds)
            ]
        alone = medians([pair[0] for pair in pairs])
        pools[name] = {
            "overhead": alone["overhead"],
            "two_workers": median(first["seconds"] / second["seconds"] for first, second in pairs),
        }
    return {
        "pools": pools,
        **{key: alone[key] for key in ("task_seconds", "learner_seconds", "bytes_each_way")},
        "workers_fed": int(_SPARE * alone["task_seconds"] / alone["learner_seconds"]),
    }


def _open(stack: ExitStack, config: MetaConfig, work: Work, workers: Any) -> Pool:
    params = config.train_params.model_copy(update={"workers": stack.enter_context(workers)})
    return stack.enter_context(open_pool(params, [work.level.game], params.n_tasks))


def _short(tasks: list[Task]) -> list[Task]:
    """The same tasks with few steps, to load torch and the emulator."""
    for task in tasks:
        task.arguments["config"]["train_params"]["n_steps"] = 16
    return tasks


def _update(learner: MetaLearner, pool: Pool, work: Work, index: int) -> dict[str, float]:
    """`overhead` is right for one worker: all the time that is neither a task nor the Adam step."""
    start, busy = time.perf_counter(), time.process_time()
    tasks = learner.tasks([work.level], index)
    results = pool.run(tasks)
    arrays, returned = [result.arrays for result in results], time.perf_counter()
    learner.step(arrays)
    seconds, inside = time.perf_counter() - start, [result.seconds for result in results]
    return {
        "seconds": seconds,
        "overhead": (returned - start - sum(inside)) / seconds,
        "task_seconds": fmean(inside),
        "learner_seconds": (time.process_time() - busy) / len(tasks),
        "bytes_each_way": len(tasks[0].payload.data),
    }


@contextmanager
def _local_workers(count: int) -> Iterator[str]:
    yield str(count)


@contextmanager
def pyro_workers(count: int) -> Iterator[str]:
    """A name server and its workers, on loopback."""
    with ExitStack() as stack:

        def start(*arguments: str) -> str:
            command = [*module_command("sonic_agents"), *arguments, "--quiet"]
            # Kept off the terminal, where each would announce that it was stopped.
            errors = stack.enter_context(tempfile.TemporaryFile("w+"))
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors)
            stack.callback(stack.enter_context(process).terminate)
            if not (address := process.stdout and process.stdout.readline()):
                errors.seek(0)
                raise RunError(f"The benchmark's {arguments[0]} did not start.\n{errors.read()}")
            return address.decode().strip()

        url = start("nameserver", "--port", "0")
        for _ in range(count):
            start("worker", "--ns-port", url.rpartition(":")[2], "--stop-with", str(os.getpid()))
        yield url
