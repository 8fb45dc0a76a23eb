"""AlphaZero: workers play by tree search, and the network learns its choices and returns."""

import math
import zlib
from dataclasses import replace

import numpy as np

from sonic_agents.agent import Arrays, Figures, MemoryNeeds
from sonic_agents.algorithms.alphazero.config import AlphaZeroConfig
from sonic_agents.envs.pool import Episode
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.loops.rounds import TaskMaker, open_workers
from sonic_agents.loops.training import run_trainer
from sonic_agents.networks.state import get_weights
from sonic_agents.ppo import agent as ppo
from sonic_agents.ppo.student import Examples, Student
from sonic_agents.runs.run import Run
from sonic_agents.workers.pool import Pool
from sonic_agents.workers.tasks import Payload


class Buffer:
    """The latest `size` examples. A checkpoint does not hold them."""

    def __init__(self, size: int, shape: tuple[int, ...], actions: int) -> None:
        self._all = Examples(
            np.empty((size, *shape), np.uint8),
            np.empty((size, actions), np.float32),
            np.empty(size, np.float32),
        )
        self._size, self._added = size, 0

    @property
    def examples(self) -> Examples:
        return self._all.rows(slice(min(self._added, self._size)))

    def add(self, examples: Examples) -> None:
        rows = (self._added + np.arange(len(examples.returns))) % self._size
        for column, new in zip(self._all, examples, strict=True):
            column[rows] = new
        self._added += len(rows)


class AlphaZeroTrainer:
    """Every step that the search plays counts. The logged scores are the search's."""

    def __init__(self, config: AlphaZeroConfig, run: Run, pool: Pool) -> None:
        self._params, self._run, self._pool = config.train_params, run, pool
        self._shape, actions = spaces_of(config.env_params)
        self.state = Student(config, run.seed)
        self._buffer = Buffer(self._params.buffer_size, self._shape, actions)

    def update(self) -> Figures:
        run, params = self._run, self._params
        weights = Payload.of(get_weights(self.state.policy))
        tasks = TaskMaker.of(run).round("search", params.round_episodes, run.steps, weights)
        progress, decisions = run.progress, 0
        for task, result in zip(tasks, self._pool.run(tasks), strict=True):
            self._buffer.add(examples := _unpacked(result.arrays, self._shape))
            decisions += len(examples.returns)
            report = result.values
            episode = Episode(task.arguments["level"], report["score"], report["length"])
            run.advance(report["steps"], [episode])
        batches = math.ceil(params.replay_ratio * decisions / params.batch_size)
        return self.state.learn(self._buffer.examples, batches, progress)


def train(config: AlphaZeroConfig, run: Run) -> None:
    with open_workers(run, config.train_params.round_episodes) as pool:
        run_trainer(run, AlphaZeroTrainer(config, run, pool))


def _unpacked(arrays: Arrays, shape: tuple[int, ...]) -> Examples:
    size = len(arrays["returns"]) * math.prod(shape)
    frames = zlib.decompressobj().decompress(arrays["observations"].tobytes(), size)
    observations = np.frombuffer(frames, np.uint8).reshape(-1, *shape)
    return Examples(observations, arrays["policies"], arrays["returns"])


def memory(config: AlphaZeroConfig, training: bool) -> MemoryNeeds:
    if not training:
        return ppo.rollout_memory(config, 1)
    params, shape = config.train_params, spaces_of(config.env_params).observation_shape
    workers = params.local_workers(params.round_episodes)
    return MemoryNeeds(0, workers, params.buffer_size * math.prod(shape), "buffer_size")


SPEC = replace(
    ppo.SPEC,
    config=AlphaZeroConfig,
    train=train,
    memory=memory,
    tasks={"search": "sonic_agents.algorithms.alphazero.self_play:play"},
)
