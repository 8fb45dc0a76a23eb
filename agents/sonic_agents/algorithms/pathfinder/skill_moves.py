"""The skills of a `diayn` or `dads` checkpoint, which pathfinder plays as its moves."""

from collections.abc import Sequence
from pathlib import Path

import gymnasium as gym
import numpy as np

from sonic_agents.agent import Setup
from sonic_agents.algorithms.pathfinder.config import SKILL_AGENTS
from sonic_agents.algorithms.pathfinder.moves import Buttons
from sonic_agents.algorithms.pathfinder.policy_view import PolicyView, policy_config
from sonic_agents.algorithms.skills.config import SkillConfig
from sonic_agents.algorithms.skills.player import SkillPlayer
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.machine.threads import threads
from sonic_agents.runs.checkpoints import load_checkpoint


class Skills(PolicyView):
    """`order` lists them from the one that training expects to go farthest to the right."""

    def __init__(self, path: Path, env: gym.Env, cnn: str | None = None) -> None:
        config = policy_config(SKILL_AGENTS[0], path, cnn)
        assert isinstance(config, SkillConfig)
        super().__init__(env, config.env_params)
        self._player = SkillPlayer(config, Setup(*spaces_of(config.env_params), seed=0))
        self._player.set_state(load_checkpoint(path).groups)
        self.order = self._player.order

    def choose(
        self, frames: Sequence[np.ndarray], rng: np.random.Generator, skill: int
    ) -> list[Buttons]:
        with threads(1):
            chances = self._player.chances(self._observation(frames), skill)
        return self._draw_buttons(chances.numpy(), rng)
