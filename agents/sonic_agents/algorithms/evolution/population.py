"""A population of whole networks, with who descends from whom."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from sonic_agents.agent import Arrays, Groups
from sonic_agents.algorithms.evolution.config import BreedingParams
from sonic_agents.algorithms.evolution.operators import tournament
from sonic_agents.runs.checkpoints import json_array

_REMEMBERED = 10


@dataclass
class Member:
    name: str
    weights: Arrays  # Never changed in place, so a checkpoint and a sibling may share them.
    parents: list[str] = field(default_factory=list)
    genes: list[float] = field(default_factory=list)
    scores: list[float] = field(default_factory=list)

    @property
    def fitness(self) -> float:
        """An elite plays in every generation, so one lucky episode does not keep it there."""
        return fmean(self.scores) if self.scores else -math.inf

    @property
    def facts(self) -> dict[str, Any]:
        return {"name": self.name, "parents": self.parents}

    def add_score(self, score: float) -> None:
        self.scores = [*self.scores, score][-_REMEMBERED:]


# Given a name and two parents (the same one twice for no crossover), it makes their child.
Mate = Callable[[str, Member, Member], Member]


def breed(
    members: Sequence[Member],
    params: BreedingParams,
    generation: int,
    mate: Mate,
    rng: np.random.Generator,
) -> list[Member]:
    """The elites, best first, and then children of the winners of tournaments."""
    scores = [member.fitness for member in members]
    bred = sorted(members, key=lambda member: -member.fitness)[: params.elites]
    while len(bred) < params.population:
        first, second = (members[tournament(scores, params.tournament_size, rng)] for _ in "ab")
        second = second if rng.random() < params.crossover_prob else first
        bred.append(child := mate(f"{generation}.{len(bred)}", first, second))
        child.parents = list(dict.fromkeys([first.name, second.name]))
    return bred


def to_groups(members: Sequence[Member]) -> Groups:
    facts = json_array([[m.name, m.parents, m.genes, m.scores] for m in members])
    weights = {f"member{number}": member.weights for number, member in enumerate(members)}
    return {**weights, "members": {"json": facts}}


def from_groups(groups: Groups) -> list[Member]:
    facts = enumerate(json.loads(groups["members"]["json"].tobytes()))
    return [Member(name, groups[f"member{number}"], *rest) for number, (name, *rest) in facts]
