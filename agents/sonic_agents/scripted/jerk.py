"""JERK, "just enough retained knowledge" (Nichol et al. 2018): wander, and replay what worked."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import gymnasium as gym
import numpy as np

from sonic_agents.scripted.buttons import pad_of
from sonic_agents.scripted.config import JerkConfig, JerkParams


@dataclass
class Route:
    """An episode's actions up to its highest total reward, and what they have scored."""

    actions: list[np.ndarray]
    scores: list[float]


class Jerk:
    def __init__(self, env: gym.Env, params: JerkParams, budget: int) -> None:
        self.routes: list[Route] = []
        self.steps = 0
        self._env, self._params, self._budget = env, params, budget
        self._rng = np.random.default_rng([params.seed, 2])
        self._pads = {
            (way, jumping): pad_of(env, way, *["B"] * jumping)
            for way in ("LEFT", "RIGHT")
            for jumping in (False, True)
        }

    def play_episode(self) -> None:
        chance = self._params.exploit_bias + self.steps / self._budget
        self._env.reset()
        self.steps += 1
        if self.routes and self._rng.random() < chance:
            self._replay(max(self.routes, key=lambda route: fmean(route.scores)))
        else:
            route = self._explore()
            if not self._params.frozen:
                self.routes.append(route)

    def _replay(self, route: Route) -> None:
        score = 0.0
        for action in itertools.chain(route.actions, itertools.repeat(pad_of(self._env))):
            reward, done = self._step(action)
            score += reward
            if done:
                break
        route.scores.append(score)

    def _explore(self) -> Route:
        actions, totals, done = [], [0.0], False
        moves = self._wander(totals)
        while not done:
            actions.append(next(moves))
            reward, done = self._step(actions[-1])
            totals.append(totals[-1] + reward)
        peak = int(np.argmax(totals))
        return Route(actions[:peak], [totals[peak]])

    def _wander(self, totals: list[float]) -> Iterator[np.ndarray]:
        """`totals` grows as the actions are played: the episode's reward after each."""
        while True:
            before = totals[-1]
            yield from self._move("RIGHT", self._params.right_steps)
            if totals[-1] <= before:
                yield from self._move("LEFT", self._params.left_steps)

    def _move(self, way: str, steps: int) -> Iterator[np.ndarray]:
        jump_left = 0
        for _ in range(steps):
            if not jump_left and self._rng.random() < self._params.jump_prob:
                jump_left = self._params.jump_steps
            yield self._pads[way, jump_left > 0]
            jump_left = max(0, jump_left - 1)

    def _step(self, action: np.ndarray) -> tuple[float, bool]:
        _, reward, terminated, truncated, _ = self._env.step(action)
        self.steps += 1
        return float(reward), terminated or truncated


def play(env: gym.Env, config: JerkConfig, checkpoints: Sequence[Path]) -> None:
    jerk = Jerk(env, config.train_params, config.env_params.budget)
    while True:
        jerk.play_episode()
