"""Behavioural cloning: PPO's network learns to press what was pressed in some movies."""

import logging
import math
from dataclasses import replace

import numpy as np

from sonic_agents.agent import Figures, MemoryNeeds
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.errors import UserError
from sonic_agents.imitation.config import ImitationConfig
from sonic_agents.loops.held_out import play_episodes
from sonic_agents.loops.training import train_until_done
from sonic_agents.machine.memory import free_memory
from sonic_agents.machine.threads import threads
from sonic_agents.ppo import agent as ppo
from sonic_agents.ppo.policy import PolicyAgent
from sonic_agents.ppo.student import Examples, Student
from sonic_agents.runs.run import Run

logger = logging.getLogger(__name__)


def train(config: ImitationConfig, run: Run) -> None:
    """An example counts as `action_repeat` steps, each time that it is learnt from."""
    student, rng = Student(config, run.seed), np.random.default_rng(run.seed)
    params, examples = config.train_params, _examples(config, run)  # In the memory that is left.
    batch_steps = params.batch_size * config.env_params.action_repeat

    def update() -> Figures:
        batches = min(params.round_batches, math.ceil(run.steps_left / batch_steps))
        figures = student.learn(examples, batches, run.progress)
        level, seed = run.levels[rng.integers(len(run.levels))], int(rng.integers(2**31))
        with threads(1):
            played = play_episodes(PolicyAgent(student.policy), [level], config.env_params, seed)
        run.advance(batches * batch_steps, played)
        return figures

    train_until_done(run, update, student)


def _examples(config: ImitationConfig, run: Run) -> Examples:
    from sonic_agents.imitation.examples import (  # It needs the emulator.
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
