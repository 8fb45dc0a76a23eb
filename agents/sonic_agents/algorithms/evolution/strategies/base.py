"""What a strategy asks for, and what it is told."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.evolution.strategies.noise import Genome


class Candidate(NamedTuple):
    """One episode to play."""

    genome: Genome
    role: str  # "offspring", "parent" or "elite"
    seed_group: int  # A generation's candidates in one group play the same level and seed.


class Fitness(NamedTuple):
    score: float
    behaviour: Sequence[float]


class Strategy(Protocol):
    """Call `ask` and `tell` in turn. Its only randomness is what `ask` is given.

    Attributes:
        parent: what a genome with no `start` builds on. `ask` may change it.
    """

    parent: np.ndarray

    def start_from(self, weights: np.ndarray) -> None:
        """Forget the search so far, and begin at these weights."""

    def ask(self, rng: np.random.Generator) -> list[Candidate]: ...

    def tell(self, candidates: Sequence[Candidate], results: Sequence[Fitness]) -> dict[str, float]:
        """Returns figures to log."""

    def best(self) -> np.ndarray:
        """The weights to keep."""

    def get_state(self) -> Arrays: ...

    def set_state(self, state: Arrays) -> None: ...


def with_role(
    role: str, candidates: Sequence[Candidate], results: Sequence[Fitness]
) -> list[Fitness]:
    return [
        result
        for candidate, result in zip(candidates, results, strict=True)
        if candidate.role == role
    ]
