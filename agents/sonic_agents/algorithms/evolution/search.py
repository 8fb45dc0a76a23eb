"""A strategy joined to the network that it evolves, for training and for test time alike."""

import numpy as np

from sonic_agents.agent import Groups
from sonic_agents.algorithms.evolution.config import PolicyConfig
from sonic_agents.algorithms.evolution.policy import Policy
from sonic_agents.algorithms.evolution.strategies.base import Strategy
from sonic_agents.algorithms.evolution.strategies.noise import Space
from sonic_agents.errors import UserError
from sonic_agents.machine import imports

_HOLD_STEPS = 8


class Search:
    """As an `Agent`, it plays the best weights so far.

    Attributes:
        reference: the frames for virtual batch normalisation, once there are any.
    """

    def __init__(self, config: PolicyConfig) -> None:
        self.params = params = config.train_params
        self.policy = Policy(params, config.env_params, params.seed)
        self.space = Space(self.policy.scales())
        kind = imports.load(f"sonic_agents.algorithms.evolution.strategies.{config.strategy}")
        self.strategy: Strategy = kind(params, self.space, params.seed)
        self.reference: np.ndarray | None = None

    @property
    def shared(self) -> dict[str, np.ndarray]:
        """What every individual needs beside its weights."""
        return {} if self.reference is None else {"reference": self.reference}

    @property
    def lacks_reference(self) -> bool:
        return self.reference is None and self.params.virtual_batch > 0

    def start_from(self, groups: Groups) -> None:
        weights = groups.get("weights", {})
        if len(weights.get("vector", ())) != self.space.size:
            raise UserError("The checkpoint does not fit its network.")
        self.strategy.start_from(weights["vector"])
        self.reference = weights.get("reference")

    def get_state(self) -> Groups:
        weights = {"vector": self.strategy.best(), **self.shared}
        return {"weights": weights, "search": self.strategy.get_state()}

    def set_state(self, groups: Groups) -> None:
        self.start_from(groups)

    def restore(self, groups: Groups) -> None:
        self.start_from(groups)
        self.strategy.set_state(groups["search"])

    def reset(self) -> None:
        self.policy.load(self.strategy.best(), self.reference)
        self.policy.reset()

    def act(self, observation: np.ndarray) -> int:
        return self.policy.act(observation)


class ReferenceSampler:
    """Holds random actions, so as to get somewhere, and keeps a fair sample of what it sees."""

    def __init__(self, actions: int, count: int, seed: int) -> None:
        self._actions, self._count, self._rng = actions, count, np.random.default_rng(seed)
        self._kept: list[np.ndarray] = []
        self.steps = 0

    def reset(self) -> None:
        """Its sample runs across episodes."""

    def act(self, observation: np.ndarray) -> int:
        if self.steps % _HOLD_STEPS == 0:
            self._action = int(self._rng.integers(self._actions))
        self.steps += 1
        if len(self._kept) < self._count:
            self._kept.append(observation)
        elif (place := self._rng.integers(self.steps)) < self._count:
            self._kept[place] = observation
        return self._action

    def sample(self) -> np.ndarray:
        return np.stack(self._kept)
