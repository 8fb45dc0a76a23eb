"""The baseline: unmodified stable-retro and stable-baselines3, joined as their manuals suggest.

It runs in an interpreter of its own, so that none of our thread or allocator settings reach it.
"""

import json
import math
import sys
import time
from contextlib import closing
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import stable_retro

from sonic_agents.config.env import SONIC_ACTIONS
from sonic_agents.envs.wrappers import DiscreteActions, Reset, Step
from sonic_agents.games.rules import FRAMES_PER_STEP, MAX_EPISODE_STEPS, STICKY_PROBABILITY


class StickyFrames(gym.Wrapper):
    """The contest's step as a plain loop over stable-retro's one-frame `step`."""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        self._previous: Any = None
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        sticks = self._previous is not None and self.np_random.random() < STICKY_PROBABILITY
        frames = [self._previous if sticks else action] + [action] * (FRAMES_PER_STEP - 1)
        self._previous, total = action, 0.0
        for buttons in frames:
            observation, reward, terminated, truncated, info = self.env.step(buttons)
            total += float(reward)
            if terminated or truncated:
                break
        return observation, total, terminated, truncated, info


class DrawStates(gym.Wrapper):
    """Plays each episode from one of `states`, and puts what it came to in `info`."""

    def __init__(self, env: gym.Env, states: list[str]) -> None:
        super().__init__(env)
        self._states = states

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        if seed is not None:
            self._rng = np.random.default_rng(seed)
        self._state, self._score = str(self._rng.choice(self._states)), 0.0
        game: Any = self.unwrapped
        game.load_state(self._state, stable_retro.data.Integrations.ALL)
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Step:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self._score += float(reward)
        if terminated or truncated:
            info["ended"] = (self._state, self._score)
        return observation, reward, terminated, truncated, info


def stock_game(job: dict[str, Any]) -> gym.Env:
    for root in job["integrations"]:
        stable_retro.data.Integrations.add_custom_path(root)
    game = stable_retro.make(
        job["game"],
        job["states"][0],
        scenario=job["scenario"],
        inttype=stable_retro.data.Integrations.ALL,
        render_mode="rgb_array",
    )
    return gym.wrappers.TimeLimit(DiscreteActions(StickyFrames(game)), MAX_EPISODE_STEPS)


def stock_env(job: dict[str, Any]) -> gym.Env:
    from stable_baselines3.common.atari_wrappers import WarpFrame

    env = WarpFrame(DrawStates(stock_game(job), job["states"]))
    # Unscaled, a reward in thousands swamps the policy's gradient, and PPO unlearns running.
    return gym.wrappers.TransformReward(env, lambda reward: float(reward) * 0.01)


def stock_vector(job: dict[str, Any]) -> Any:
    from stable_baselines3.common.vec_env import SubprocVecEnv, VecFrameStack

    return VecFrameStack(SubprocVecEnv([partial(stock_env, job)] * job["envs"]), job["stack"])


def random_speed(env: Any, size: int | None, steps: int, seed: int) -> float:
    """Steps a second with random actions, of one environment or of a vector of `size`."""
    count = math.ceil(steps / (size or 1))
    actions = np.random.default_rng(seed).integers(len(SONIC_ACTIONS), size=(count, size or 1))
    start = time.perf_counter()
    for row in actions:
        if size:
            env.step(row)
        elif any(env.step(row[0])[2:4]):
            env.reset()
    return actions.size / (time.perf_counter() - start)


def step(job: dict[str, Any]) -> None:
    """For each line of input, "one" or "vector", print the speed of a turn of random steps."""
    with closing(stock_vector(job)) as envs, stock_game(job) as env:
        envs.seed(job["seed"])
        envs.reset()
        env.reset(seed=job["seed"])
        for line in sys.stdin:
            side, size = (env, None) if line.strip() == "one" else (envs, job["envs"])
            print(random_speed(side, size, job["steps"], job["seed"]), flush=True)


def train(job: dict[str, Any]) -> None:
    """Print a JSON line for each episode, and last the steps a second, after some untimed ones.

    An episode is `[seconds, steps, state, score]`. Training ends early at `job["seconds"]`.
    """
    import stable_baselines3
    from stable_baselines3.common.logger import Logger

    def print_episodes(variables: dict[str, Any], _: object) -> bool:
        seconds = time.perf_counter() - began
        for info in variables["infos"]:
            if "ended" in info:
                print(json.dumps([seconds, model.num_timesteps, *info["ended"]]), flush=True)
        return bool(seconds < job["seconds"])

    envs = stock_vector(job)
    try:
        model = getattr(stable_baselines3, job["algorithm"])("CnnPolicy", envs, **job["arguments"])
        model.set_logger(Logger(None, []))
        began = time.perf_counter()
        model.learn(job["untimed_steps"], print_episodes)
        warm, start = model.num_timesteps, time.perf_counter()
        model.learn(job["steps"], print_episodes, reset_num_timesteps=False)
        print((model.num_timesteps - warm) / (time.perf_counter() - start))
    finally:
        envs.close()


if __name__ == "__main__":
    {"step": step, "train": train}[sys.argv[1]](json.loads(sys.argv[2]))
