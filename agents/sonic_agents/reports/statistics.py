"""One figure for many levels and seeds, and how far to trust it (Agarwal et al. 2021)."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from sonic_agents.games.rules import is_finish

RESAMPLES = 2000
_MAX_EPISODES = 500  # Of a trial, in one resample. Past that, the draws are scaled.


class Estimate(NamedTuple):
    """A figure and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:,.0f} ({self.low:,.0f} to {self.high:,.0f})"


class Summary(NamedTuple):
    mean: Estimate
    interquartile_mean: Estimate


def interquartile_mean(scores: np.ndarray) -> np.ndarray:
    """The mean of the middle half, along the last axis. A score on the edge counts in part."""
    edges = np.linspace(0, 1, scores.shape[-1] + 1).clip(0.25, 0.75)
    return np.sort(scores) @ (2 * np.diff(edges))


def trial_scores(episodes: pd.DataFrame) -> pd.Series:
    """The mean score, by game, state and seed."""
    return episodes.groupby(["game", "state", "seed"], sort=False).score.mean()


def level_scores(episodes: pd.DataFrame) -> pd.Series:
    """The mean over seeds, by game and state."""
    return trial_scores(episodes).groupby(["game", "state"], sort=False).mean()


def finishes(episodes: pd.DataFrame) -> pd.DataFrame:
    """The same episodes, with a score of 1 for each that reached the goal and 0 for the others."""
    return episodes.assign(score=episodes.score.map(is_finish).astype(float))


def finish_share(episodes: pd.DataFrame) -> float:
    """The share of episodes that reached the goal, with each level and seed weighted equally."""
    return float(level_scores(finishes(episodes)).mean())


def summarize(episodes: pd.DataFrame) -> Summary:
    """The contest's mean over levels, and the interquartile mean over all levels and seeds.

    The bootstrap resamples seeds, then episodes within each seed. It does not resample levels.
    A seed is one trained agent, so all levels share the same resampled seeds. With one seed, an
    interval leaves out how much training varies with its seed.
    """
    rng = np.random.default_rng(0)
    draws = rng.random((1, RESAMPLES, episodes.seed.nunique()))
    levels = []  # Each is (1 + RESAMPLES, seeds), with the real scores first.
    for _, level in episodes.groupby(["game", "state"]):
        trials = [trial.to_numpy(float) for _, trial in level.groupby("seed").score]
        seeds = len(trials)
        means = np.array([_resampled_means(scores, seeds, rng) for scores in trials])
        drawn = np.take_along_axis(means, (draws[..., :seeds] * seeds).astype(int), 0)[0]
        levels.append(np.vstack([[scores.mean() for scores in trials], drawn]))
    mean = np.mean([level.mean(1) for level in levels], 0)
    return Summary(_estimate(mean), _estimate(interquartile_mean(np.hstack(levels))))


def _resampled_means(scores: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """(RESAMPLES, count) means. The spread of a mean falls as the root of its sample's size."""
    size = min(len(scores), _MAX_EPISODES)
    means = rng.choice(scores, (RESAMPLES, size)).mean(1)
    means = scores.mean() + (means - scores.mean()) * (size / len(scores)) ** 0.5
    return rng.choice(means, (RESAMPLES, count))


def _estimate(values: np.ndarray) -> Estimate:
    return Estimate(float(values[0]), *np.percentile(values[1:], (2.5, 97.5)).tolist())
