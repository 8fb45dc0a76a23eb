"""NS-ES and NSR-ES (Conti et al. 2018): ES towards behaviour that has not been seen."""

import math
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.evolution.strategies.base import Candidate, Fitness, with_role
from sonic_agents.algorithms.evolution.strategies.config import NoveltySettings
from sonic_agents.algorithms.evolution.strategies.es import Es, centred_ranks
from sonic_agents.algorithms.evolution.strategies.noise import Space, draw_seeds
from sonic_agents.runs.checkpoints import flatten, unflatten


def novelty(behaviour: Sequence[float] | np.ndarray, archive: np.ndarray, neighbours: int) -> float:
    """The mean distance to the nearest behaviours in the archive."""
    return float(np.sort(np.linalg.norm(archive - behaviour, axis=1))[:neighbours].mean())


class _Lineage(Es):
    """One parent and its optimiser."""

    settings: NoveltySettings
    archive: np.ndarray
    score_share: float

    def _parent_episodes(self) -> int:
        return max(super()._parent_episodes(), self.settings.behaviour_episodes)

    def _utilities(self, offspring: list[Fitness]) -> np.ndarray:
        neighbours, share = self.settings.neighbours, self.score_share
        novelties = [novelty(result.behaviour, self.archive, neighbours) for result in offspring]
        return share * super()._utilities(offspring) + (1 - share) * centred_ranks(novelties)


class NsEs:
    """Each generation moves one of several parents.

    A parent's behaviour is measured, and joins the archive, in the generations in which it is
    picked. Each is picked once before novelty decides.
    """

    score_share: ClassVar[float] = 0.0

    def __init__(self, settings: NoveltySettings, space: Space, seed: int) -> None:
        self._settings = settings
        seeds = draw_seeds(np.random.default_rng(seed), settings.n_parents)
        self._lineages = [_Lineage(settings, space, seed) for seed in seeds]
        self._forget()

    def _forget(self) -> None:
        self._archive: list[np.ndarray] = []
        self._owners: list[int] = []  # Whose each behaviour in the archive was.
        self.parent = self._best = self._lineages[0].parent
        self._best_score = -math.inf

    def start_from(self, weights: np.ndarray) -> None:
        for lineage in self._lineages:
            lineage.start_from(weights)
        self._forget()

    def chances(self) -> np.ndarray:
        """Each parent's chance of being the next."""
        count, turn = len(self._lineages), len(self._owners)
        if turn < count or self._settings.selection == "round_robin":
            return np.eye(count)[turn % count]
        archive = np.array(self._archive)
        latest = dict(zip(self._owners, archive, strict=True))
        weights = np.array(
            [novelty(latest[n], archive, self._settings.neighbours) for n in range(count)]
        )
        return weights / weights.sum() if weights.any() else np.full(count, 1 / count)

    def ask(self, rng: np.random.Generator) -> list[Candidate]:
        self._picked = int(rng.choice(len(self._lineages), p=self.chances()))
        self.parent = self._lineages[self._picked].parent
        return self._lineages[self._picked].ask(rng)

    def tell(self, candidates: Sequence[Candidate], results: Sequence[Fitness]) -> dict[str, float]:
        behaviour = np.mean([o.behaviour for o in with_role("parent", candidates, results)], axis=0)
        self._archive.append(behaviour)
        self._owners.append(self._picked)
        lineage = self._lineages[self._picked]
        lineage.archive, lineage.score_share = np.array(self._archive), self.score_share
        figures = lineage.tell(candidates, results)
        if figures["score_parent"] > self._best_score:
            self._best, self._best_score = self.parent, figures["score_parent"]
        how_new = novelty(behaviour, lineage.archive, self._settings.neighbours)
        return {**figures, "parent": self._picked, "novelty": how_new}

    def best(self) -> np.ndarray:
        """The parent that has scored highest, since the search does not stay near it."""
        return self._best.copy()

    def get_state(self) -> Arrays:
        return {
            **flatten({str(n): lineage.get_state() for n, lineage in enumerate(self._lineages)}),
            "archive": np.array(self._archive),
            "owners": np.array(self._owners, np.int64),
            "best": self.best(),
            "best_score": np.array(self._best_score),
        }

    def set_state(self, state: Arrays) -> None:
        saved = unflatten(state)
        for number, lineage in enumerate(self._lineages):
            lineage.set_state(saved[str(number)])
        self._archive, self._owners = list(state["archive"]), state["owners"].tolist()
        self._best, self._best_score = state["best"].copy(), float(state["best_score"])


class NsrEs(NsEs):
    """It follows the mean of the ranks of novelty and of score."""

    score_share = 0.5
