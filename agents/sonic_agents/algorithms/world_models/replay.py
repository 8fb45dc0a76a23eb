"""The latest steps, in the order in which they were played."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from sonic_agents.agent import Setup, Transition
from sonic_agents.algorithms.world_models.config import ModelParams


class Sequences(NamedTuple):
    """Each is (length, batch, ...). One episode may end within a sequence, and another begin."""

    observations: Tensor
    actions: Tensor  # The one that led to the observation.
    rewards: Tensor  # What that action earned.
    is_first: Tensor  # Of its episode. No action led to it.
    is_terminal: Tensor


class SequenceReplay:
    def __init__(self, params: ModelParams, setup: Setup, action_repeat: int = 1) -> None:
        self._params, size = params, 0 if params.frozen else params.buffer_size
        # The system gives these memory only as they fill.
        self._columns = [np.zeros((size, *setup.observation_shape), np.uint8)] + [
            np.zeros(size, kind) for kind in (np.int64, np.float32, bool, bool)
        ]
        self._rng = np.random.default_rng(setup.seed)
        # A resumed run's buffer is empty, but its updates fall due as if it had not stopped.
        self._added, self._earlier = 0, setup.steps // action_repeat
        self._decisions = self._earlier
        self._is_first = True

    def __len__(self) -> int:
        return min(self._added, self._params.buffer_size)

    @property
    def is_update_due(self) -> bool:
        params = self._params
        has_begun = self._earlier + self._added >= params.learning_starts
        has_enough = has_begun and len(self) >= params.sequence_length
        return has_enough and self._decisions % params.decisions_per_update == 0

    def begin_episode(self) -> None:
        self._is_first = True

    def add(self, step: Transition) -> None:
        if self._is_first:
            self._append(step.observation, 0, 0.0, True, False)
        self._append(step.next_observation, step.action, step.reward, False, step.terminated)
        self._is_first, self._decisions = False, self._decisions + 1

    def sample(self, device: torch.device) -> Sequences:
        length, batch = self._params.sequence_length, self._params.batch_size
        starts = self._rng.integers(self._added - len(self), self._added - length + 1, batch)
        rows = (starts + np.arange(length)[:, None]) % self._params.buffer_size
        return Sequences(*(torch.as_tensor(each[rows], device=device) for each in self._columns))

    def _append(self, *values: np.ndarray | float) -> None:
        for column, value in zip(self._columns, values, strict=True):
            column[self._added % len(column)] = value
        self._added += 1
