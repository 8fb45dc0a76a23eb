"""JERK, "just enough retained knowledge" (Nichol et al. 2018): wander, and replay what worked."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import gymnasium as gym
import numpy as np

from sonic_agents.agent import AgentSpec, Transition
from sonic_agents.algorithms.scripted.buttons import pad_of
from sonic_agents.algorithms.scripted.config import JerkConfig, JerkParams
from sonic_agents.loops.episode import play_episode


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
            (way, jumping): pad_of(env, way, "run", *["jump"] * jumping)
            for way in ("LEFT", "RIGHT")
            for jumping in (False, True)
        }

    def play_episode(self) -> None:
        play_episode(self, self._env, observe=self.observe)

    def reset(self) -> None:
        """Choose between replaying the best route and wandering."""
        chance = self._params.exploit_bias + self.steps / self._budget
        self.steps += 1
        self._actions: list[np.ndarray] = []
        self._totals, self._replayed = [0.0], None
        self._moves = self._wander(self._totals)
        if self.routes and self._rng.random() < chance:
            self._replayed = best = max(self.routes, key=lambda route: fmean(route.scores))
            self._moves = itertools.chain(best.actions, itertools.repeat(pad_of(self._env)))

    def act(self, observation: np.ndarray) -> np.ndarray:
        self._actions.append(next(self._moves))
        return self._actions[-1]

    def observe(self, transition: Transition) -> None:
        self.steps += 1
        self._totals.append(self._totals[-1] + transition.reward)
        if not (transition.terminated or transition.truncated):
            return
        if self._replayed:
            self._replayed.scores.append(self._totals[-1])
        elif not self._params.frozen:
            peak = int(np.argmax(self._totals))
            self.routes.append(Route(self._actions[:peak], [self._totals[peak]]))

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


def play(env: gym.Env, config: JerkConfig, checkpoints: Sequence[Path]) -> None:
    jerk = Jerk(env, config.train_params, config.env_params.budget)
    while True:
        jerk.play_episode()


SPEC = AgentSpec(config=JerkConfig, play=play, kind="scripted")
