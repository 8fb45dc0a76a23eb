"""The skills at test time. They stay as they are, and the choice among them is learnt."""

import math

import gymnasium as gym
import numpy as np
import torch

from sonic_agents.agent import Groups, Setup, Transition
from sonic_agents.networks import state
from sonic_agents.networks.checks import require_finite
from sonic_agents.ppo.policy import policy_arguments
from sonic_agents.skills.chooser import Chooser, Turn
from sonic_agents.skills.config import SkillConfig
from sonic_agents.skills.policy import SkillPolicy, space_with_skill, with_skill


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
        self._turns: list[Turn] = []
        self._decisions_left, self._total = 0, 0.0

    def act(self, observation: np.ndarray) -> int:
        if not self._decisions_left:
            skill, place = self._params.skill, self._place()
            self._turn = Turn(place, self.chooser.choose(place) if skill is None else skill, 0, 0)
            self._decisions_left = self._params.turn_decisions
        self._decisions_left -= 1
        return int(self.chances(observation, self._turn.skill).multinomial(1))

    @torch.no_grad()
    def chances(self, observation: np.ndarray, skill: int) -> torch.Tensor:
        _, log_chances = self.policy.heads(torch.from_numpy(with_skill(observation, skill)[None]))
        return require_finite(log_chances)[0].exp()

    def observe(self, transition: Transition) -> None:
        self._total += transition.reward
        self._turn = self._turn._replace(
            reward=self._turn.reward + transition.reward,
            next_place=None if transition.terminated else self._place(),
        )
        is_over = transition.terminated or transition.truncated
        if is_over or not self._decisions_left:
            self.chooser.learn(self._turn)
            self._turns.append(self._turn)
        if is_over:  # From the end back, so that news of a death travels.
            for turn in reversed(self._turns[:-1]):
                self.chooser.back_up(turn)

    def get_state(self) -> Groups:
        return {"weights": state.get_weights(self.policy), "chooser": self.chooser.get_state()}

    def set_state(self, groups: Groups) -> None:
        state.set_weights(self.policy, groups.get("weights", {}))
        rightward = groups["weights"]["headings"][:, 0]
        self.order: list[int] = np.argsort(-rightward, kind="stable").tolist()
        self.chooser = Chooser(self.order)
        if "chooser" in groups:
            self.chooser.set_state(groups["chooser"])

    def _place(self) -> int:
        return math.floor(self._total / self._params.place_width)
