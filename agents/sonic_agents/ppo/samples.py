"""A rollout as training samples: flat rows, with mixup's rows after the real ones."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from stable_baselines3.common.buffers import RolloutBuffer
from torch import Tensor

from sonic_agents.envs.mixup import Mixup


@dataclass(frozen=True)
class Samples:
    """Row `t * envs + e` is step `t` of environment `e`."""

    frames: np.ndarray
    mixed_frames: np.ndarray  # Kept apart, because joining them would copy the whole rollout.
    actions: np.ndarray
    values: np.ndarray
    log_probs: np.ndarray
    returns: np.ndarray
    prepared: Tensor | None = None  # Every row's frames on the device, after `Encoder.prepare`.

    @classmethod
    def of(cls, buffer: RolloutBuffer) -> "Samples":
        steps = buffer.buffer_size  # Fewer than the arrays hold, if the rollout ended early.
        frames = buffer.observations[:steps].reshape(-1, *buffer.observations.shape[2:])
        columns = (buffer.actions, buffer.values, buffer.log_probs, buffer.returns)
        actions, values, log_probs, returns = (column[:steps].ravel() for column in columns)
        return cls(frames, frames[:0], actions, values, log_probs, returns)

    def __len__(self) -> int:
        return len(self.actions)

    def observations(self, rows: np.ndarray) -> np.ndarray:
        real = len(self.frames)
        frames = self.frames.take(np.minimum(rows, real - 1), axis=0)
        frames[rows >= real] = self.mixed_frames[rows[rows >= real] - real]
        return frames

    def with_mixup(
        self, mixup: Mixup, log_probs_of: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> "Samples":
        """Add blended rows. `log_probs_of(frames, actions)` asks the policy that collected.

        The two rows' own log-probabilities belong to other frames and actions, so blending them
        would start the probability ratio away from 1.
        """
        frames, actions = mixup.blend(self.frames), mixup.choose(self.actions)
        return replace(
            self,
            mixed_frames=frames,
            actions=np.concatenate([self.actions, actions]),
            values=np.concatenate([self.values, mixup.blend(self.values)]),
            log_probs=np.concatenate([self.log_probs, log_probs_of(frames, actions)]),
            returns=np.concatenate([self.returns, mixup.blend(self.returns)]),
        )


def sequences(steps: int, envs: int, length: int) -> np.ndarray:
    """(sequences, length) rows that cover a rollout. An environment's last two may overlap."""
    length = min(length, steps)
    starts = np.minimum(np.arange(0, steps, length), steps - length)
    times = starts[:, None, None] + np.arange(length)
    return (times * envs + np.arange(envs)[:, None]).reshape(-1, length)


def split(rows: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Groups of whole sequences, of at most `size` rows if one sequence is no longer."""
    count = max(1, size // rows.shape[1])
    return (rows[start : start + count] for start in range(0, len(rows), count))
