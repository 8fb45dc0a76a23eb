"""A trained policy, whose play is one of pathfinder's moves."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from sonic_agents.algorithms.pathfinder.moves import Buttons
from sonic_agents.algorithms.pathfinder.policy_view import PolicyView, policy_config
from sonic_agents.machine.threads import threads
from sonic_agents.networks.state import set_weights
from sonic_agents.ppo.policy import make_policy
from sonic_agents.runs.checkpoints import load_checkpoint


class Prior(PolicyView):
    def __init__(self, path: Path, env: gym.Env, cnn: str | None = None) -> None:
        config = policy_config("ppo", path, cnn)
        super().__init__(env, params := config.env_params)
        self._policy: Any = make_policy(config.train_params, params, 0, learns=False)
        set_weights(self._policy, load_checkpoint(path).group("weights"))
        self._has_memory = config.train_params.policy == "lstm"

    def choose(self, frames: Sequence[np.ndarray], rng: np.random.Generator) -> list[Buttons]:
        return self._draw_buttons(self._chances(frames), rng)

    def _chances(self, frames: Sequence[np.ndarray]) -> np.ndarray:
        observation = torch.from_numpy(self._observation(frames)[None])
        with torch.inference_mode(), threads(1):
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
