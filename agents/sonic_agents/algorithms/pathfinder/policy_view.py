"""What a trained policy needs in order to play for pathfinder: its config, frames and buttons."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym
import numpy as np

from sonic_agents.algorithms.pathfinder.moves import Buttons
from sonic_agents.config.env import EnvParams
from sonic_agents.config.layers import Source
from sonic_agents.config.values import Layer
from sonic_agents.envs.wrappers import ShrinkFrames
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.runs.resolving import resolve

_SHARPNESS = 2  # Its chances are raised to this power. Trying other things is the map's work.


def policy_config(agent: str, path: Path, cnn: str | None) -> PPOConfig:
    # It sees one frame at a time, and a CPU without bfloat16 must be able to load any policy.
    named = {"weights_path": str(path), "precision": "float32", **({"cnn": cnn} if cnn else {})}
    values: Layer = {"train_params": named, "env_params": {"wrappers": []}}
    config = resolve(agent, [Source(str(path), values, "stored")])
    assert isinstance(config, PPOConfig)
    return config


class PolicyView:
    """The game, with the frame settings and the actions that a policy trained on."""

    def __init__(self, env: gym.Env, params: EnvParams) -> None:
        self._shrink = ShrinkFrames(env, params.frame_shape[:2], params.color).observation
        self._action_repeat = params.action_repeat
        self._actions = [tuple(action) for action in params.actions]
        self.frames_needed = (params.stack - 1) * params.action_repeat + 1

    def _observation(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        """`frames` are the last `frames_needed` pictures, oldest first."""
        return np.concatenate([self._shrink(f) for f in list(frames)[:: self._action_repeat]], 2)

    def _draw_buttons(self, chances: np.ndarray, rng: np.random.Generator) -> list[Buttons]:
        """For each step for which the policy held an action in training."""
        weights = chances.astype(float) ** _SHARPNESS
        action = self._actions[rng.choice(len(weights), p=weights / weights.sum())]
        return [action] * self._action_repeat
