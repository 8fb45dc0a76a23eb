"""Behavioural cloning: PPO's network learns to press what was pressed in some movies."""

import logging
import math
from dataclasses import replace

import numpy as np

from sonic_agents.agent import Figures, MemoryNeeds
from sonic_agents.algorithms.imitation.config import ImitationConfig
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.errors import UserError
from sonic_agents.loops.held_out import play_episodes
from sonic_agents.loops.training import run_trainer
from sonic_agents.machine.memory import free_memory
from sonic_agents.machine.threads import threads
from sonic_agents.ppo import agent as ppo
from sonic_agents.ppo.policy import PolicyAgent
from sonic_agents.ppo.student import Examples, Student
from sonic_agents.runs.run import Run

logger = logging.getLogger(__name__)


class ImitationTrainer:
    """An example counts as `action_repeat` steps, each time that it is learnt from."""

    def __init__(self, config: ImitationConfig, run: Run) -> None:
        self._config, self._run, self._rng = config, run, np.random.default_rng(run.seed)
        self.state = Student(config, run.seed)
        self._examples = _examples(config, run)  # In the memory that is left.

    def update(self) -> Figures:
        run, params, env = self._run, self._config.train_params, self._config.env_params
        batch_steps = params.batch_size * env.action_repeat
        batches = min(params.round_batches, math.ceil(run.steps_left / batch_steps))
        figures = self.state.learn(self._examples, batches, run.progress)
        level = run.levels[self._rng.integers(len(run.levels))]
        seed = int(self._rng.integers(2**31))
        with threads(1):
            played = play_episodes(PolicyAgent(self.state.policy), [level], env, seed)
        run.advance(batches * batch_steps, played)
        return figures


def train(config: ImitationConfig, run: Run) -> None:
    run_trainer(run, ImitationTrainer(config, run))


def _examples(config: ImitationConfig, run: Run) -> Examples:
    from sonic_agents.algorithms.imitation.examples import (  # It needs the emulator.
        make_examples,
        most_examples,
    )

    movies = [each.movie for each in run.recordings]
    if spaces_of(config.env_params).actions != len(config.env_params.actions):
        raise UserError(
            "Imitation cannot name a movie's actions through a wrapper that changes them."
        )
    count = most_examples(movies, config.env_params.action_repeat)
    shape = (count, *spaces_of(config.env_params).observation_shape)
    examples = make_examples(movies, config, _room_for(shape))
    logger.info("Learning %s examples from %d movies.", f"{len(examples.returns):,}", len(movies))
    return examples


def _room_for(shape: tuple[int, ...]) -> np.ndarray:
    limit = "is free"
    if (size := math.prod(shape)) <= free_memory():
        try:
            return np.empty(shape, np.uint8)
        except MemoryError:
            limit = "this process may have (see ulimit -v)"
    raise UserError(
        f"These movies need {size / 2**30:,.1f} GiB as examples, which is more than {limit}. "
        "Give fewer, or lower env_params.frame_size."
    )


def memory(config: ImitationConfig, training: bool) -> MemoryNeeds:
    return MemoryNeeds(1) if training else ppo.rollout_memory(config, 1)


SPEC = replace(ppo.SPEC, config=ImitationConfig, train=train, memory=memory)
