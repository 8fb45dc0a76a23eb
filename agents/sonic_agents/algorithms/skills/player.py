"""The skills at test time. They stay as they are, and the choice among them is learnt."""

import gymnasium as gym
import numpy as np
import torch

from sonic_agents.agent import Groups, Setup, Transition
from sonic_agents.algorithms.skills.chooser import Chooser
from sonic_agents.algorithms.skills.config import SkillConfig
from sonic_agents.algorithms.skills.policy import SkillPolicy, space_with_skill, with_skill
from sonic_agents.networks import state
from sonic_agents.networks.checks import require_finite
from sonic_agents.ppo.policy import policy_arguments


class SkillPlayer:
    """It sees one frame at a time, for which the CPU is fast enough.

    Attributes:
        order: the skills, from the one that training expects to go farthest to the right. With no
            reward to go by, as when it is frozen, it plays the first.
    """

    def __init__(self, config: SkillConfig, setup: Setup) -> None:
        self._params = params = config.train_params
        spaces = (
            space_with_skill(setup.observation_shape, params.skills),
            gym.spaces.Discrete(setup.actions),
        )
        no_optimizer = {"optimizer_class": lambda *_, **__: None, "muon_gain": 0}
        arguments = policy_arguments(params, bfloat16=False) | no_optimizer
        self.policy = SkillPolicy(*spaces, lambda _: 0.0, **arguments)
        self.policy.register_buffer("headings", torch.zeros(params.skills, 2))
        self.set_state({"weights": state.get_weights(self.policy)})
        self.reset()

    def reset(self) -> None:
        self.chooser.begin_episode()
        self._decisions_left = 0

    def act(self, observation: np.ndarray) -> int:
        params = self._params
        if not self._decisions_left:
            self._skill = self.chooser.choose() if params.skill is None else params.skill
            self._decisions_left, self._reward = params.choice_decisions, 0.0
        self._decisions_left -= 1
        chances = self.chances(observation, self._skill)
        # The likeliest action lets a choice that worked work again. Chance gets the hero unstuck.
        is_choosing = params.skill is None and not params.frozen
        if params.greedy and is_choosing and not self.chooser.is_stuck:
            return int(chances.argmax())
        return int(chances.multinomial(1))

    @torch.no_grad()
    def chances(self, observation: np.ndarray, skill: int) -> torch.Tensor:
        _, log_chances = self.policy.heads(torch.from_numpy(with_skill(observation, skill)[None]))
        return require_finite(log_chances)[0].exp()

    def observe(self, transition: Transition) -> None:
        self._reward += transition.reward
        ends = transition.terminated, transition.truncated
        if any(ends) or not self._decisions_left:
            self.chooser.learn(self._skill, self._reward, *ends)

    def get_state(self) -> Groups:
        return {"weights": state.get_weights(self.policy), "chooser": self.chooser.get_state()}

    def set_state(self, groups: Groups) -> None:
        state.set_weights(self.policy, groups.get("weights", {}))
        rightward = groups["weights"]["headings"][:, 0]
        self.order: list[int] = np.argsort(-rightward, kind="stable").tolist()
        self.chooser = Chooser(self.order, self._params.place_width, self._params.goal_reward)
        if "chooser" in groups:
            self.chooser.set_state(groups["chooser"])
