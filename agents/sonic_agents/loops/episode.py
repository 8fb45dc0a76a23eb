"""The one episode loop."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import gymnasium as gym

from sonic_agents.agent import Actor, Transition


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
    actor: Actor,
    env: gym.Env,
    seed: int | None = None,
    stall_steps: int = 0,
    observe: Callable[[Transition], object] | None = None,
    options: dict[str, Any] | None = None,
) -> Played:
    """Play until the episode ends, or until `stall_steps` have brought no new ground.

    `observe` is given each transition. `seed` and `options` are for the environment's `reset`.
    """
    observation, _ = env.reset(seed=seed, options=options)
    actor.reset()
    actions: list[int] = []
    positions: list[float] = []
    total, best, stalled = 0.0, 0.0, 0
    while True:
        actions.append(action := actor.act(observation))
        reached, reward, terminated, truncated, info = env.step(action)
        reward, terminated, truncated = float(reward), bool(terminated), bool(truncated)
        if observe:
            observe(Transition(observation, action, reward, reached, terminated, truncated))
        observation, total = reached, total + reward
        positions.append(score := info.get("score", total))  # Wrappers may reshape the reward.
        best, stalled = max(best, score), 0 if score > best else stalled + 1
        if terminated or truncated or 0 < stall_steps <= stalled:
            return Played(actions, positions, terminated, info.get("length", len(actions)))
