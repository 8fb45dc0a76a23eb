"""What a strategy asks for, and what it is told."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sonic_agents.evolution.strategies.noise import Genome
from sonic_agents.runs.checkpoints import Arrays


class Trial(NamedTuple):
    """One episode to play."""

    genome: Genome
    role: str  # "offspring", "parent" or "elite"
    luck: int  # A generation's trials with the same luck meet the same level and sticky actions.


class Outcome(NamedTuple):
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

    def ask(self, rng: np.random.Generator) -> list[Trial]: ...

    def tell(self, trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> dict[str, float]:
        """Returns figures to log."""

    def best(self) -> np.ndarray:
        """The weights to keep."""

    def get_state(self) -> Arrays: ...

    def set_state(self, state: Arrays) -> None: ...


def with_role(role: str, trials: Sequence[Trial], outcomes: Sequence[Outcome]) -> list[Outcome]:
    return [outcome for trial, outcome in zip(trials, outcomes, strict=True) if trial.role == role]
