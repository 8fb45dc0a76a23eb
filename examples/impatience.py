"""A reward wrapper: standing still costs more the longer it lasts.

From this folder: sonic-agents train ppo --set env_params.wrappers=impatience:Impatience
"""

from typing import Any

import gymnasium as gym

COST = 0.002  # For each decision since the last new ground, in the units of the scaled reward.
MOST_DECISIONS = 20  # The cost grows no further, or dying would pay better than trying.


class Impatience(gym.Wrapper):
    """`info["score"]` is the game's own reward so far. Logs and scores stay in those units."""

    def reset(self, **arguments: Any) -> tuple[Any, dict[str, Any]]:
        self.best, self.waited = 0.0, 0
        return self.env.reset(**arguments)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.waited = 0 if info["score"] > self.best else min(self.waited + 1, MOST_DECISIONS)
        self.best = max(self.best, info["score"])
        return observation, float(reward) - COST * self.waited, terminated, truncated, info
