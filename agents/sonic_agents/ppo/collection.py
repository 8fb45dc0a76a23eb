"""A rollout in two halves: one half's emulators run while the other's actions are chosen.

It gathers what stable-baselines3's loop does, in which the emulators and the network take turns.
"""

import numpy as np
import torch
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.policies import ActorCriticPolicy

from sonic_agents.envs.pool import SKIP, Episode
from sonic_agents.vector.pool_vec_env import PoolVecEnv


@torch.inference_mode()
def collect_in_halves(
    env: PoolVecEnv,
    policy: ActorCriticPolicy,
    buffer: RolloutBuffer,
    frames: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Fill `buffer`, with its advantages.

    `frames` and `starts` are each environment's observation, and whether it is an episode's
    first. They are kept up to date, for the next rollout to go on from.
    """
    pool, device = env.pool, policy.device
    halves = slice(0, pool.size // 2), slice(pool.size // 2, pool.size)

    def values_of(observations: np.ndarray) -> torch.Tensor:
        return policy.predict_values(torch.as_tensor(observations, device=device))

    def act(t: int, half: slice) -> None:
        actions, values, log_probs = policy(torch.as_tensor(frames[half], device=device))
        orders = np.full(pool.size, SKIP)
        orders[half] = actions.cpu().numpy()
        pool.send(orders)
        buffer.observations[t, half], buffer.episode_starts[t, half] = frames[half], starts[half]
        buffer.actions[t, half, 0] = orders[half]
        buffer.values[t, half] = values.cpu().numpy()[:, 0]
        buffer.log_probs[t, half] = log_probs.cpu().numpy()

    if len(buffer.rewards) != buffer.buffer_size:  # Else every entry is overwritten.
        buffer.reset()
    for half in halves:
        act(0, half)
    for t in range(buffer.buffer_size):
        steps, episodes = 0, list[Episode]()
        for half in halves:
            step = pool.receive()
            frames[half], starts[half] = (
                step.observations[half],
                (step.terminated | step.truncated)[half],
            )
            if t + 1 < buffer.buffer_size:
                act(t + 1, half)
            buffer.rewards[t, half] = step.rewards[half]
            for index, last in step.final_observations.items():
                if step.truncated[index]:  # The game did not end, so its future has a value.
                    buffer.rewards[t, index] += buffer.gamma * values_of(last[None]).item()
            steps, episodes = steps + int(step.steps.sum()), episodes + step.episodes
        if env.on_step:
            env.on_step(steps, episodes)
    buffer.pos, buffer.full = buffer.buffer_size, True
    buffer.compute_returns_and_advantage(values_of(frames), starts)
