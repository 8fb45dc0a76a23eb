"""Steps a second of `make_env` and `make_vec_env`, beside stock stable-retro on the same work."""

import logging
import subprocess
from statistics import harmonic_mean, median
from typing import Any

from sonic_agents.bench.stock import random_speed
from sonic_agents.bench.work import STACK, Work, medians, stock_command
from sonic_agents.config.env import EnvParams
from sonic_agents.envs.contest import make_env
from sonic_agents.envs.wrappers import DiscreteActions
from sonic_agents.errors import RunError
from sonic_agents.vector.gymnasium_env import make_vec_env

logger = logging.getLogger(__name__)

_TURNS = 6  # In a round. They are short, so that a machine's changing load falls on both sides.


def benchmark(work: Work, rounds: int) -> dict[str, Any]:
    steps, pipe = work.steps // _TURNS + 1, subprocess.PIPE
    command = stock_command(work, "step", steps=steps, seed=work.seed)
    frames = EnvParams(stack=STACK)  # Grey, 84x84, and no action repeat, as the baseline's are.
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as stock,
        DiscreteActions(make_env(*work.level)) as env,
        make_vec_env([work.level], work.envs, autoreset_mode="SameStep", env_params=frames) as envs,
    ):

        def stock_speed(kind: str) -> float:
            assert stock.stdin and stock.stdout
            print(kind, file=stock.stdin, flush=True)
            if not (line := stock.stdout.readline()):
                raise RunError("The stock baseline failed.")
            return float(line)

        def take_turn() -> dict[str, float]:
            return {
                "stock_env": stock_speed("one"),
                "make_env": random_speed(env, None, steps, work.seed),
                "stock_vector": stock_speed("vector"),
                "make_vec_env": random_speed(envs, work.envs, steps, work.seed),
            }

        env.reset(seed=work.seed)
        envs.reset(seed=work.seed)
        take_turn()
        results = []
        for index in range(rounds):
            turns = [take_turn() for _ in range(_TURNS)]
            results.append({name: harmonic_mean(t[name] for t in turns) for name in turns[0]})
            message = "Round %d: stock %.0f steps/s, ours %.0f; as vectors, %.0f and %.0f"
            logger.info(message, index + 1, *results[-1].values())
    return {
        "level": str(work.level),
        "steps_per_second": medians(results),
        "speedup": median(r["make_env"] / r["stock_env"] for r in results),
        "vector_speedup": median(r["make_vec_env"] / r["stock_vector"] for r in results),
        "rounds": results,
    }
