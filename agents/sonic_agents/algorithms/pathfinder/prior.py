"""A trained policy's opinion of the untried moves, and its own choice of buttons."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch

from sonic_agents.algorithms.pathfinder.policy_view import PolicyView, policy_config
from sonic_agents.envs.pads import buttons_in
from sonic_agents.machine.threads import threads
from sonic_agents.networks.state import set_weights
from sonic_agents.ppo.policy import make_policy
from sonic_agents.runs.checkpoints import load_checkpoint

_MISMATCH = 0.1  # An action's support for a move falls by this factor for each button that differs.


class Prior(PolicyView):
    """It judges a move by its first buttons."""

    def __init__(
        self,
        path: Path,
        env: gym.Env,
        first_buttons: Sequence[Sequence[str]],
        cnn: str | None = None,
    ) -> None:
        config = policy_config("ppo", path, cnn)
        super().__init__(env, params := config.env_params)
        self._policy: Any = make_policy(config.train_params, params, 0, learns=False)
        set_weights(self._policy, load_checkpoint(path).group("weights"))
        self._has_memory = config.train_params.policy == "lstm"
        firsts = [buttons_in(env, names) for names in first_buttons]
        differences = [[len({*action} ^ {*first}) for action in self._actions] for first in firsts]
        self._support = _MISMATCH ** np.array(differences)

    def doubts(self, frames: Sequence[np.ndarray]) -> list[float]:
        """For each move, from 0 for the policy's favourite to 1 for one that it would never make.

        `frames` are the last `frames_needed` pictures, oldest first.
        """
        support = self._support @ self._chances(frames)
        doubts: list[float] = (1 - support / support.max()).tolist()
        return doubts

    def choose(self, frames: Sequence[np.ndarray], rng: np.random.Generator) -> Sequence[str]:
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
