"""Training: PPO learns to earn the model's reward, and the model learns what the skills do."""

import torch
from stable_baselines3.common.vec_env import VecEnv

from sonic_agents.agent import Figures, Groups
from sonic_agents.algorithms.skills.config import SkillConfig
from sonic_agents.algorithms.skills.env import SkillEnv
from sonic_agents.algorithms.skills.models import MODELS
from sonic_agents.algorithms.skills.policy import SkillPolicy
from sonic_agents.machine.threads import threads
from sonic_agents.networks import state
from sonic_agents.ppo.model import FeedForwardLearner


class _SkillPPO(FeedForwardLearner):
    policy_type = SkillPolicy


class SkillLearner:
    def __init__(self, env: VecEnv, config: SkillConfig, seed: int) -> None:
        params, self._group = config.train_params, config.model
        torch.manual_seed(seed)
        self.model = MODELS[config.model](params.skills, params.model_lr)
        self._env = SkillEnv(env, self.model, params, seed)
        self.ppo = _SkillPPO(self._env, params, seed)

    def update(self, decisions: int | None = None, progress: float = 0.0) -> Figures:
        self.ppo.set_progress(progress)
        self.ppo.collect(decisions)
        self.ppo.train()
        with threads(1):
            return {**self.ppo.statistics, **self.model.fit(self._env.take_motions())}

    def get_state(self) -> Groups:
        """Playing needs the headings, so they are among the weights."""
        groups, model = self.ppo.get_state(), state.get_groups(self.model, self.model.adam)
        groups["weights"] = {**groups["weights"], "headings": model["weights"]["headings"]}
        return groups | {self._group: model["weights"], f"{self._group}_adam": model["adam"]}

    def set_state(self, groups: Groups) -> None:
        """From an export, or from the other method's checkpoint, the model starts afresh."""
        self.ppo.set_state(groups)
        if self._group in groups:
            state.set_weights(self.model, groups[self._group])
            state.set_adam(self.model, self.model.adam, groups.get(f"{self._group}_adam", {}))
