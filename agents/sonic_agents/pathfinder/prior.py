"""A trained policy's opinion of the untried moves, and its own choice of buttons."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from sonic_agents.config.layers import Source
from sonic_agents.config.values import Layer
from sonic_agents.envs.wrappers import ShrinkFrames
from sonic_agents.machine import device as hardware
from sonic_agents.networks.state import set_weights
from sonic_agents.ppo.config import PPOConfig
from sonic_agents.ppo.policy import make_policy
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.runs.resolving import resolve

_SHARPNESS = 2  # Its chances are raised to this power. Trying other things is the map's work.
_MISMATCH = 0.1  # An action's support for a move falls by this factor for each button that differs.


def prior_config(path: Path, cnn: str | None) -> PPOConfig:
    # It sees one frame at a time, and a CPU without bfloat16 must be able to load any prior.
    named = {"weights_path": str(path), "precision": "float32", **({"cnn": cnn} if cnn else {})}
    values: Layer = {"train_params": named, "env_params": {"wrappers": []}}
    config = resolve("ppo", [Source(str(path), values)])
    assert isinstance(config, PPOConfig)
    return config


class Prior:
    """It judges a move by its first buttons, with the frame settings that the policy trained on."""

    def __init__(
        self,
        path: Path,
        env: gym.Env,
        first_buttons: Sequence[Sequence[str]],
        cnn: str | None = None,
    ) -> None:
        config = prior_config(path, cnn)
        params = config.env_params
        self._policy: Any = make_policy(config.train_params, params, 0, learns=False)
        set_weights(self._policy, load_checkpoint(path).group("weights"))
        self._shrink = ShrinkFrames(env, params.frame_shape[:2], params.color).observation
        self.action_repeat, self._actions = params.action_repeat, params.actions
        self._has_memory = config.train_params.policy == "lstm"
        self.frames_needed = (params.stack - 1) * params.action_repeat + 1
        differences = [[len({*a} ^ {*b}) for a in params.actions] for b in first_buttons]
        self._support = _MISMATCH ** np.array(differences)

    def doubts(self, frames: Sequence[np.ndarray]) -> list[float]:
        """For each move, from 0 for the policy's favourite to 1 for one that it would never make.

        `frames` are the last `frames_needed` pictures, oldest first.
        """
        support = self._support @ self._chances(frames)
        doubts: list[float] = (1 - support / support.max()).tolist()
        return doubts

    def choose(self, frames: Sequence[np.ndarray], rng: np.random.Generator) -> Sequence[str]:
        weights = self._chances(frames).astype(float) ** _SHARPNESS
        return self._actions[rng.choice(len(weights), p=weights / weights.sum())]

    def _chances(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        stack = np.concatenate(
            [self._shrink(frame) for frame in list(frames)[:: self.action_repeat]], 2
        )
        observation = torch.from_numpy(stack[None])
        with torch.inference_mode(), hardware.threads(1):
            if self._has_memory:  # It is asked as if this were an episode's first frame.
                blank = torch.zeros(self._policy.lstm_hidden_state_shape)
                answer, _ = self._policy.get_distribution(
                    observation, (blank, blank), torch.ones(1)
                )
                log_chances = answer.distribution.logits
            else:
                log_chances = self._policy.heads(observation)[1]
        chances: np.ndarray = log_chances[0].exp().numpy()
        return chances
