"""What every part of the benchmark is given, and how it is timed."""

import json
import math
import subprocess
import time
from collections.abc import Callable, Sequence
from statistics import median
from typing import Any, NamedTuple

from sonic_agents.config.layers import Source, read_file
from sonic_agents.config.sections import ConfigT
from sonic_agents.errors import RunError
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_roms
from sonic_agents.machine.processes import module_command
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.runs.resolving import resolve

STACK = 4


class Work(NamedTuple):
    """With 84x84 frames, 4 stacked, the Nature CNN, batch 256, 3 epochs, no bonus and no mixup."""

    level: Level
    steps: int = 6144
    envs: int = 8
    seed: int = 0
    device: str = "auto"

    def config(self) -> PPOConfig:
        values = {
            "train_params": {
                "n_envs": self.envs,
                "n_steps": max(2, min(256, self.steps // self.envs)),
                "batch_size": 256,
                "nmixup": 0,
                "seed": self.seed,
                "device": self.device,
            },
            "env_params": {"stack": STACK, "exp_type": []},
        }
        return configured(PPOConfig, "ppo", [read_file("ppo_2018.yaml"), Source("bench", values)])


def configured(
    kind: type[ConfigT], agent: str, sources: Sequence[Source] = (), **params: Any
) -> ConfigT:
    """The agent's config, with `params` over its `train_params`."""
    config = resolve(
        agent, [*sources, Source("bench", {"train_params": params})], purpose="unchecked"
    )
    assert isinstance(config, kind)
    return config


def speed(action: Callable[[], object], steps_each: int, steps: int, warm_up: bool = True) -> float:
    """Steps a second. To warm up is to make one untimed call first."""
    if warm_up:
        action()
    repeats, start = math.ceil(steps / steps_each), time.perf_counter()
    for _ in range(repeats):
        action()
    return repeats * steps_each / (time.perf_counter() - start)


def medians(rounds: list[dict[str, float]]) -> dict[str, float]:
    return {name: median(result[name] for result in rounds) for name in rounds[0]}


def stock_training(work: Work, algorithm: str, untimed_steps: int, **arguments: Any) -> float:
    """The steps a second of one of stable-baselines3's algorithms, with these arguments."""
    return float(run_stock(work, algorithm, arguments, untimed_steps=untimed_steps)[-1])


def stock_ppo_arguments(work: Work) -> dict[str, int]:
    """What gives stable-baselines3's PPO the same work as `work.config()`."""
    params = work.config().train_params
    sizes = {"n_steps": params.n_steps, "batch_size": params.batch_size}
    return {"n_epochs": params.n_opt_epochs, **sizes}


def run_stock(work: Work, algorithm: str, arguments: dict[str, Any], **changes: Any) -> list[Any]:
    """The lines that `stock.train` prints, parsed. `changes` go over its job."""
    arguments = {**arguments, "seed": work.seed, "device": work.device}
    job = {"untimed_steps": 0, "seconds": math.inf, "algorithm": algorithm, "arguments": arguments}
    command = stock_command(work, "train", **{**job, **changes})
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise RunError(f"The stock baseline failed:\n{result.stderr[-2000:]}")
    return [json.loads(line) for line in result.stdout.splitlines()]


def stock_command(work: Work, function: str, **changes: Any) -> list[str]:
    """The command that runs `stock.train` or `stock.step`. `changes` go over its job."""
    (game,) = require_roms([work.level.game])
    job = {
        "game": game.folders[-1].name,
        "states": [work.level.state],
        "scenario": str(game.scenario),
        "integrations": [str(folder.parent) for folder in game.folders],
        "envs": work.envs,
        "stack": STACK,
        "steps": work.steps,
        **changes,
    }
    return [*module_command("sonic_agents.bench.stock"), function, json.dumps(job)]
