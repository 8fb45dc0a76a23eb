"""How much of ES's time its workers spend on episodes."""

import time
from typing import Any

from sonic_agents.algorithms.evolution.agent import SeedBreeder
from sonic_agents.algorithms.evolution.config import EsConfig
from sonic_agents.algorithms.evolution.loop import play_generation
from sonic_agents.bench.work import Work, configured, medians
from sonic_agents.machine.threads import threads, usable_cores
from sonic_agents.workers.back_ends import open_pool

_MOST_WORKERS = 4  # The default generation is sized for a laptop.


def benchmark(work: Work, rounds: int) -> dict[str, Any]:
    """A round is a generation of the default preset, after an untimed one. Few `steps` shrink it.

    All else counts against the share: building networks, messages, the update, and waiting for
    the generation's last episode.
    """
    workers = min(usable_cores(), _MOST_WORKERS)
    config = configured(EsConfig, "es", seed=work.seed, workers=workers)
    population = min(config.train_params.population, 2 * (1 + work.steps // 64))
    config = config.changed("train_params", population=population)
    breeder, measured = SeedBreeder(config), []
    breeder.find_reference(config, [work.level])
    with open_pool(config.train_params, [work.level.game], workers) as pool, threads(1):
        for number in range(rounds + 1):
            start = time.perf_counter()
            individuals, results, _ = play_generation(
                breeder, pool, "es", config, [work.level], number
            )
            seconds = time.perf_counter() - start
            playing = sum(result.values["episode_seconds"] for result in results)
            steps = sum(individual.length for individual in individuals)
            measured.append(
                {
                    "episode_share": playing / (workers * seconds),
                    "steps_per_second": steps / seconds,
                }
            )
    return {"workers": workers, **medians(measured[1:]), "rounds": measured[1:]}
