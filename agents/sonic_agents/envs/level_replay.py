"""Prioritised level replay (Jiang et al. 2021): play again the levels with the most to teach."""

import numpy as np

from sonic_agents.config.starts import StartParams

_LEAST_SCORED = 32  # Levels, before any is replayed.


def replay_chances(
    scores: np.ndarray, ages: np.ndarray, temperature: float, staleness: float
) -> np.ndarray:
    """(1 - staleness) P_score + staleness P_age, for arrays of (levels,).

    P_score is in proportion to rank^(-1 / temperature), where the highest score has rank 1, and
    P_age to the episodes since the level was last played.
    """
    ranks = 1.0 + np.argsort(np.argsort(-scores, kind="stable"))
    by_score, by_age = ranks ** (-1 / temperature), ages if ages.any() else np.ones(len(ages))
    chances: np.ndarray = (1 - staleness) * by_score / by_score.sum()
    return chances + staleness * by_age / by_age.sum()


class LevelReplay:
    """Levels are numbers below `count`. It keeps the `level_buffer` with the highest scores."""

    def __init__(self, count: int, params: StartParams) -> None:
        self._count, self._params = count, params
        self._scores: dict[int, float] = {}
        self._last_played: dict[int, int] = {}
        self._episodes = 0

    def draw(self, rng: np.random.Generator) -> int:
        params, levels = self._params, list(self._scores)
        is_ready = len(levels) >= min(_LEAST_SCORED, self._count, params.level_buffer)
        if not (is_ready and rng.random() < params.level_replay):
            return int(rng.integers(self._count))
        scores = np.array(list(self._scores.values()))
        ages = self._episodes - np.array([self._last_played[level] for level in levels])
        chances = replay_chances(scores, ages, params.level_temperature, params.level_staleness)
        return levels[rng.choice(len(levels), p=chances)]

    def record(self, level: int, score: float) -> None:
        """`score` says how much the level's latest episode had to teach."""
        self._episodes += 1
        self._scores[level], self._last_played[level] = score, self._episodes
        while len(self._scores) > self._params.level_buffer:
            worst = min(self._scores, key=self._scores.__getitem__)
            del self._scores[worst], self._last_played[worst]

    def get_state(self) -> np.ndarray:
        """(levels, 3): each one's number, score and last episode."""
        rows = [(level, score, self._last_played[level]) for level, score in self._scores.items()]
        return np.array(rows, np.float64).reshape(-1, 3)

    def set_state(self, rows: np.ndarray) -> None:
        self._scores = {int(level): float(score) for level, score, _ in rows}
        self._last_played = {int(level): int(episode) for level, _, episode in rows}
        self._episodes = max(self._last_played.values(), default=0)
