"""PPO's learner. stable-baselines3 holds the rollout and its advantages; the update is ours."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from sb3_contrib import RecurrentPPO
from sb3_contrib.common.recurrent.type_aliases import RNNStates
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from sonic_agents.agent import Arrays, Groups
from sonic_agents.envs.mixup import Mixup
from sonic_agents.machine import device as hardware
from sonic_agents.machine.threads import threads, usable_cores
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient
from sonic_agents.ppo.collection import collect_in_halves
from sonic_agents.ppo.config import PPOParams
from sonic_agents.ppo.loss import Loss, Prediction, Targets, explained_variance, normalize, ppo_loss
from sonic_agents.ppo.policy import FeedForwardPolicy, LstmPolicy, policy_arguments
from sonic_agents.ppo.samples import Samples, sequences, split
from sonic_agents.vector.pool_vec_env import PoolVecEnv

PREPARED_BYTES = 64 << 20  # A rollout up to this size is prepared once, and not in each epoch.


class EndRollout(Exception):
    """Raised by an environment in place of an episode's first step, to keep the rollout so far."""


class PPOLearner(OnPolicyAlgorithm):
    """What the feed-forward and LSTM learners share. Call `collect` and `train` in turn.

    Attributes:
        between_chunks: called all through an update, and may raise to end it.
        before_step: called when a minibatch's gradient is whole, and may change it.
        cores: torch's threads in an update.
        statistics: the last update's losses, learning rate and explained variance.
    """

    policy_type: Any

    def __init__(
        self, env: VecEnv, params: PPOParams, seed: int, weights: Arrays | None = None
    ) -> None:
        device = hardware.choose_device(params.device)
        bfloat16 = hardware.use_bfloat16(params.precision, device)
        hardware.reuse_freed_memory()
        arguments: dict[str, Any] = {
            "learning_rate": params.lr,
            "n_steps": params.n_steps,
            "batch_size": max(2, params.n_steps * env.num_envs),  # Only its own `train` uses these.
            "normalize_advantage": False,
            "gamma": params.gamma,
            "gae_lambda": params.lam,
            "policy_kwargs": {**policy_arguments(params, bfloat16), "ortho_init": weights is None},
            "seed": seed,
            "device": device,
        }
        with threads(1):  # The starting weights must not depend on the thread count.
            super().__init__(self.policy_type, env, **arguments)
        if weights is not None:
            state.set_weights(self.policy, weights)
        self.set_logger(Logger(None, []))
        self.params = params
        self.curriculum = env.pool.curriculum if isinstance(env, PoolVecEnv) else None
        self.between_chunks: Callable[[], None] = lambda: None
        self.before_step: Callable[[], None] = lambda: None
        self.statistics: dict[str, float] = {}
        self._rng = np.random.default_rng(seed)
        self.cores = usable_cores(params.threads)
        self._callback: Any = None

    @staticmethod
    def _wrap_env(env: Any, verbose: int = 0, monitor_wrapper: bool = True) -> VecEnv:
        return env  # Left alone, it would transpose every frame to channels-first.

    def reset_envs(self) -> None:
        _, self._callback = self._setup_learn(0)

    def collect(self, steps: int | None = None) -> None:
        """Gather a rollout of `steps` in each environment, by default `n_steps`."""
        if self._callback is None:
            self.reset_envs()
        buffer = self.rollout_buffer
        buffer.buffer_size = steps or self.params.n_steps
        try:
            # torch's idle threads spin, and would take the cores from the emulators.
            with threads(self.cores - self.n_envs):
                self._fill_buffer()
        except EndRollout:
            buffer.buffer_size = buffer.pos
            buffer.compute_returns_and_advantage(torch.zeros(self.n_envs), np.ones(self.n_envs))
        if self.curriculum:
            steps = buffer.buffer_size
            self.curriculum.score_rollout(buffer.advantages[:steps], buffer.episode_starts[:steps])

    def get_state(self) -> dict[str, Arrays]:
        starts = {"starts": self.curriculum.get_state()} if self.curriculum else {}
        return state.get_groups(self.policy, self.policy.optimizer) | starts

    def set_state(self, groups: Groups) -> None:
        state.set_groups(self.policy, self.policy.optimizer, groups)

    def set_progress(self, share: float) -> None:
        """Set the learning rate for the point at which `share` of the steps have been taken."""
        for group in self.policy.optimizer.param_groups:
            group["lr"] = self.params.lr * self.params.lr_scale(share)

    def train(self) -> None:
        """Update the policy on the last rollout."""
        self.policy.set_training_mode(True)
        with threads(self.cores):
            samples, rows = self._samples()
            if samples.frames.nbytes + samples.mixed_frames.nbytes <= PREPARED_BYTES:
                samples = replace(samples, prepared=self._prepare(samples))
            losses = [
                self._step(samples, minibatch)
                for _ in range(self.params.n_opt_epochs)
                for minibatch in split(self._rng.permutation(rows), self.params.batch_size)
            ]
        self.statistics = dict(zip(Loss._fields, torch.stack(losses).mean(0).tolist(), strict=True))
        self.statistics["learning_rate"] = self.policy.optimizer.param_groups[0]["lr"]
        self.statistics["explained_variance"] = explained_variance(samples.values, samples.returns)

    def gradient(self) -> Arrays:
        """The loss's gradient on the whole of the last rollout. The weights stay as they are."""
        self.policy.set_training_mode(True)
        with threads(self.cores):
            self._backward(*self._samples())
        return state.get_gradient(self.policy)

    def _fill_buffer(self) -> None:
        assert self.env is not None
        buffer = self.rollout_buffer
        self.collect_rollouts(self.env, self._callback, buffer, buffer.buffer_size)

    def _step(self, samples: Samples, rows: np.ndarray) -> Tensor:
        losses = self._backward(samples, rows)
        self.before_step()
        clip_gradient(self.policy, self.params.max_grad_norm)
        self.policy.optimizer.step()
        return losses

    def _backward(self, samples: Samples, rows: np.ndarray) -> Tensor:
        """A minibatch's losses. Its gradient is summed in chunks, to bound the memory."""
        params, flat = self.params, rows.ravel()
        columns = (samples.values, samples.log_probs, samples.returns)
        values, log_probs, returns = (self._tensor(column[flat]) for column in columns)
        targets = Targets(values, log_probs, normalize(returns - values), returns)
        self.policy.optimizer.zero_grad()
        totals, start = torch.zeros(len(Loss._fields), device=self.device), 0
        for chunk in split(rows, params.chunk_size):
            self.between_chunks()
            loss = ppo_loss(
                self._predict(samples, chunk),
                Targets(*(column[start : start + chunk.size] for column in targets)),
                cliprange=params.cliprange,
                vf_coef=params.vf_coef,
                ent_coef=params.ent_coef,
                clip_value=params.clip_value,
            )
            share = chunk.size / rows.size
            (loss.loss * share).backward()
            totals += torch.stack(loss).detach() * share
            start += chunk.size
        return totals

    def _predict(self, samples: Samples, rows: np.ndarray) -> Prediction:
        flat = rows.ravel()
        if samples.prepared is None:
            frames = self._tensor(samples.observations(flat))
        else:
            frames = samples.prepared.index_select(0, self._tensor(flat))
        actions = self._tensor(samples.actions[flat])
        values, log_probs, entropies = self.policy.evaluate_actions(
            frames, actions, *self._context(rows)
        )
        assert entropies is not None
        return Prediction(values.flatten(), log_probs, entropies)

    def _prepare(self, samples: Samples) -> Tensor:
        encoder: Any = self.policy.features_extractor.encoder
        frames = samples.frames
        if len(samples.mixed_frames):
            frames = np.concatenate([frames, samples.mixed_frames])
        prepared: Tensor = encoder.prepare(self._tensor(frames))
        return prepared

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.device)

    def _samples(self) -> tuple[Samples, np.ndarray]:
        """The samples, and their rows as (sequences, length)."""
        raise NotImplementedError

    def _context(self, rows: np.ndarray) -> tuple[Any, ...]:
        """What the policy needs for these rows, beyond their frames and actions."""
        return ()


class FeedForwardLearner(PPOLearner, PPO):
    policy_type = FeedForwardPolicy

    def _fill_buffer(self) -> None:
        if not isinstance(self.env, PoolVecEnv) or self.n_envs < 2:
            return super()._fill_buffer()
        frames, starts = self._last_obs, self._last_episode_starts
        assert isinstance(frames, np.ndarray) and starts is not None
        self.policy.set_training_mode(False)
        collect_in_halves(self.env, self.policy, self.rollout_buffer, frames, starts)

    def _samples(self) -> tuple[Samples, np.ndarray]:
        samples = Samples.of(self.rollout_buffer)
        if count := self.params.nmixup * self.rollout_buffer.buffer_size:
            samples = samples.with_mixup(
                Mixup.draw(len(samples), count, self._rng), self._log_probs
            )
        return samples, np.arange(len(samples))[:, None]

    @torch.no_grad()
    def _log_probs(self, frames: np.ndarray, actions: np.ndarray) -> np.ndarray:
        size = self.params.chunk_size
        chunks = (slice(start, start + size) for start in range(0, len(frames), size))
        evaluate = self.policy.evaluate_actions
        parts = [evaluate(self._tensor(frames[c]), self._tensor(actions[c]))[1] for c in chunks]
        return torch.cat(parts).cpu().numpy()


class LstmLearner(PPOLearner, RecurrentPPO):
    """Trains on sequences, each from the hidden state that was recorded at its first step."""

    policy_type = LstmPolicy

    def _samples(self) -> tuple[Samples, np.ndarray]:
        buffer = self.rollout_buffer
        length = min(self.params.lstm_sequence, self.params.batch_size)
        return Samples.of(buffer), sequences(buffer.buffer_size, self.n_envs, length)

    def _context(self, rows: np.ndarray) -> tuple[Any, ...]:
        buffer: Any = self.rollout_buffer
        times, envs = np.divmod(rows[:, 0], self.n_envs)

        def recorded(*states: np.ndarray) -> tuple[Tensor, ...]:  # each (1, sequences, size)
            return tuple(self._tensor(state[times, 0, envs])[None] for state in states)

        memory = RNNStates(
            recorded(buffer.hidden_states_pi, buffer.cell_states_pi),
            recorded(buffer.hidden_states_vf, buffer.cell_states_vf),
        )
        return memory, self._tensor(buffer.episode_starts.ravel()[rows.ravel()])


LEARNERS: dict[str, type[PPOLearner]] = {"cnn": FeedForwardLearner, "lstm": LstmLearner}


def make_learner(
    env: VecEnv, params: PPOParams, seed: int, weights: Arrays | None = None
) -> PPOLearner:
    return LEARNERS[params.policy](env, params, seed, weights)
