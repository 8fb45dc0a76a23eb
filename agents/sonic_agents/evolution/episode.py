"""One episode of an individual: its score, its behaviour, and the cut when it stalls."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import gymnasium as gym
import numpy as np

if TYPE_CHECKING:
    from sonic_agents.envs.episodes import Actor


class Played(NamedTuple):
    """An episode. A position is the score so far, which needs no RAM."""

    actions: list[int]
    positions: list[float]  # After each step.
    terminated: bool
    length: int  # In the game's steps, of which an action may take several.

    @property
    def score(self) -> float:
        return self.positions[-1]

    def behaviour(self, times: Sequence[int]) -> list[float]:
        """The position after each of these steps, and at the end. It stays where it ended."""
        return [*(self.positions[:time][-1] for time in times), self.score]

    def report(self, times: Sequence[int]) -> dict[str, Any]:
        """What every task says of the episode that ranks an individual."""
        return {"score": self.score, "length": self.length, "behaviour": self.behaviour(times)}


def play_episode(
    actor: "Actor",
    env: gym.Env,
    seed: int | None = None,
    stall_steps: int = 0,
    on_step: Callable[[np.ndarray, float], None] = lambda observation, reward: None,
) -> Played:
    """Play a wrapped game until it ends, or until `stall_steps` have brought no new ground.

    `on_step` is given the first observation too, with a reward of 0.
    """
    observation, _ = env.reset(seed=seed)
    on_step(observation, 0.0)
    actor.reset()
    actions: list[int] = []
    positions: list[float] = []
    best, stalled = 0.0, 0
    while True:
        actions.append(actor.act(observation))
        observation, reward, terminated, truncated, info = env.step(actions[-1])
        on_step(observation, float(reward))
        positions.append(info["score"])
        best, stalled = max(best, info["score"]), 0 if info["score"] > best else stalled + 1
        if terminated or truncated or 0 < stall_steps <= stalled:
            return Played(actions, positions, bool(terminated), info["length"])
