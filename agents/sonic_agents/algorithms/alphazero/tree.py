"""Gumbel tree search (Danihelka et al. 2022), which improves a policy with few simulations."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

_VISIT_OFFSET = 50  # The paper's c_visit.
_LEAST_SPREAD = 0.05  # In scaled reward. Values closer than this are not stretched apart.


@dataclass
class Node:
    """A state of the game, with the network's opinion of it and the search's."""

    state: Any  # What the model needs in order to go on from here.
    logits: np.ndarray  # (actions,)
    value: float  # 0 if the game has ended.
    reward: float = 0.0  # On the way here.
    is_last: bool = False
    children: dict[int, "Node"] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.visits, self.totals = np.zeros(len(self.logits)), np.zeros(len(self.logits))

    @property
    def q_values(self) -> np.ndarray:
        """Each action's mean return. One that was never tried gets the paper's mixed value."""
        tried, prior = self.visits > 0, softmax(self.logits)
        means = self.totals / np.maximum(self.visits, 1)
        if not tried.any():
            return np.full(len(means), self.value)
        expected = np.average(means[tried], weights=prior[tried] + 1e-12)
        mixed = (self.value + self.visits.sum() * expected) / (1 + self.visits.sum())
        return np.where(tried, means, mixed)


class Choice(NamedTuple):
    action: int
    policy: np.ndarray  # The improved one, which the network learns.
    value: float  # Of the root, under that policy.


def softmax(logits: np.ndarray) -> np.ndarray:
    weights: np.ndarray = np.exp(logits - logits.max())
    return weights / weights.sum()


@dataclass(frozen=True)
class Search:
    """`expand(node, action)` is the model: it plays the action, and returns the node reached."""

    expand: Callable[[Node, int], Node]
    gamma: float
    simulations: int
    considered_actions: int
    value_scale: float

    def choose(self, root: Node, rng: np.random.Generator) -> Choice:
        """Sequential halving: try the candidates equally often, drop the worse half, and repeat."""
        draws = root.logits + rng.gumbel(size=len(root.logits))
        candidates = np.argsort(-draws)[: min(self.considered_actions, self.simulations)]
        left = self.simulations
        while len(candidates) > 1:
            phases = math.ceil(math.log2(len(candidates)))
            rounds = max(1, left // (phases * len(candidates)))
            for action in np.tile(candidates, rounds)[:left].tolist():
                self._simulate(root, action)
                left -= 1
            merits = (draws + self._bonuses(root))[candidates]
            candidates = candidates[np.argsort(-merits)[: math.ceil(len(candidates) / 2)]]
        policy = self.improved_policy(root)
        return Choice(int(candidates[0]), policy, float(policy @ root.q_values))

    def improved_policy(self, node: Node) -> np.ndarray:
        return softmax(node.logits + self._bonuses(node))

    def _bonuses(self, node: Node) -> np.ndarray:
        """The paper's sigma(q) = (c_visit + most visits) c_scale q, with q scaled from 0 to 1."""
        q = node.q_values
        scaled: np.ndarray = (q - q.min()) / max(q.max() - q.min(), _LEAST_SPREAD)
        return float(_VISIT_OFFSET + node.visits.max()) * self.value_scale * scaled

    def _simulate(self, node: Node, action: int) -> float:
        """Walk down to one new node, and back its value up. Returns the return of `action`."""
        if (child := node.children.get(action)) is None:
            child = node.children[action] = self.expand(node, action)
            future = child.value
        elif child.is_last:
            future = child.value
        else:  # Below the root, the visits follow the improved policy with no randomness.
            shortfall = self.improved_policy(child) - child.visits / (1 + child.visits.sum())
            future = self._simulate(child, int(shortfall.argmax()))
        result = child.reward + self.gamma * future
        node.visits[action] += 1
        node.totals[action] += result
        return result


def lambda_returns(
    rewards: list[float], values: list[float], gamma: float, lam: float
) -> np.ndarray:
    """G_t = r_t + gamma ((1 - lam) v_t+1 + lam G_t+1). `values` are those after each reward."""
    returns, future = np.zeros(len(rewards), np.float32), values[-1]
    for t in reversed(range(len(rewards))):
        returns[t] = future = rewards[t] + gamma * ((1 - lam) * values[t] + lam * future)
    return returns
