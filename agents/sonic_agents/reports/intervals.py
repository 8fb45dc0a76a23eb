"""The mean and the interquartile mean of a table of levels by seeds, with their 95% intervals.

An interval is for new seeds on the same levels. `experiments/coverage.py` measures how often it
holds the truth.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

MIN_EPISODES = 15  # Fewer can easily miss an outcome as common as one episode in five.
_MAX_LONE_SHARE = 0.5  # Of the levels, those that only one seed played.


class Estimate(NamedTuple):
    """A figure and its 95% interval, or no interval where the data cannot support one."""

    value: float
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        interval = "" if self.low is None else f" ({self.low:,.0f} to {self.high:,.0f})"
        return f"{self.value:,.0f}{interval}"

    def is_above(self, other: "Estimate") -> bool:
        """Whether both have intervals, and all of this one is above the other."""
        return self.low is not None and other.high is not None and self.low > other.high


class Summary(NamedTuple):
    mean: Estimate
    interquartile_mean: Estimate


class Sample(NamedTuple):
    """Each array is (levels, seeds). Where a seed has no episode of a level, its mean is NaN."""

    means: np.ndarray
    variances: np.ndarray  # Of the episodes' scores, or NaN if there are fewer than two.
    counts: np.ndarray
    lowest: float  # The range of an episode's score.
    highest: float
    is_bounded: bool  # Whether the game's rules give that range. If not, it is the range seen.


def interquartile_mean(scores: np.ndarray) -> np.ndarray:
    """The mean of the middle half, along the last axis. A score on the edge counts in part."""
    edges = np.linspace(0, 1, scores.shape[-1] + 1).clip(0.25, 0.75)
    return np.sort(scores) @ (2 * np.diff(edges))


@cache
def t_quantile(freedom: int) -> float:
    """The 97.5th percentile of Student's t with these degrees of freedom."""
    # With t = sqrt(freedom) tan(angle), the density of the angle is cos(angle)^(freedom - 1).
    angles = np.linspace(0, np.pi / 2, 20_001)
    mass = np.cumsum(np.cos((angles[:-1] + angles[1:]) / 2) ** (freedom - 1))
    return float(freedom**0.5 * np.tan(np.interp(0.95 * mass[-1], mass, angles[1:])))


def shortfall(sample: Sample) -> str:
    """Why there is no interval and what would give one, or nothing if there is one."""
    if sample.means.shape[1] < 2:
        return "one seed says nothing about other seeds. Run three seeds or more."
    if sample.counts.sum() < MIN_EPISODES:
        return f"there are fewer than {MIN_EPISODES} episodes. Use more steps or more seeds."
    if np.mean((sample.counts > 0).sum(1) == 1) > _MAX_LONE_SHARE:
        return "most levels have episodes from only one seed. Use more steps."
    if np.allclose(np.nanmin(sample.means, 1), np.nanmax(sample.means, 1), rtol=1e-9):
        return "the seeds scored exactly the same. Run more seeds, to see if any differs."
    return ""


def estimate(sample: Sample) -> Summary:
    played = sample.counts > 0
    mean = float(np.nanmean(sample.means, 1).mean())
    middle = float(interquartile_mean(sample.means[played]))
    if shortfall(sample):
        return Summary(Estimate(mean), Estimate(middle))
    weights = played / played.sum(1, keepdims=True) / len(played)  # Of each score in the mean.
    margin = _mean_margin(sample, weights)
    # On a few scores, the middle half alone understates its own spread.
    middle_margin = max(margin, _middle_margin(sample.means))
    episodes = 1 / (weights[played] ** 2 / sample.counts[played]).sum()  # If weighted equally.
    return Summary(
        _around(mean, margin, episodes, sample), _around(middle, middle_margin, episodes, sample)
    )


def _mean_margin(sample: Sample, weights: np.ndarray) -> float:
    """Half the width of the mean's interval, from its standard error over seeds."""
    seeds = (sample.counts > 0).sum(1, keepdims=True)
    deviations = np.nan_to_num(sample.means - np.nanmean(sample.means, 1, keepdims=True))
    deviations *= np.sqrt(seeds / np.maximum(seeds - 1, 1))  # Bessel's correction.
    # Seeds can agree by chance, but the error is at least what their episodes' spread causes.
    floor = np.nansum(weights**2 * sample.variances / np.maximum(sample.counts, 1)) ** 0.5
    error = max(_standard_error(weights * deviations), floor)
    # A level with one seed shows no spread, so it is taken to vary as much as the others do.
    is_lone = seeds[:, 0] == 1
    error += is_lone.mean() * np.mean((deviations**2 / seeds).sum(1)[~is_lone]) ** 0.5
    # A seed that played few of the levels counts as less than a whole seed.
    effective_seeds = round(1 / (weights.sum(0) ** 2).sum())
    return float(_multiplier(max(effective_seeds, 2)) * error)


def _middle_margin(means: np.ndarray) -> float:
    """A trimmed mean varies as the mean of the winsorised scores, over the share that it keeps."""
    scores, seeds = means[~np.isnan(means)], means.shape[1]
    clipped = means.clip(*np.quantile(scores, (0.25, 0.75)))
    terms = np.nan_to_num(clipped - np.nanmean(clipped)) / (0.5 * len(scores))
    terms = (terms - terms.mean(1, keepdims=True)) * (seeds / (seeds - 1)) ** 0.5
    return _multiplier(seeds) * _standard_error(terms)


def _multiplier(seeds: int) -> float:
    """Student's t, with room for skew. By itself, it covers only 90% when seeds are skewed.

    A skewness of 2 moves the percentile by about 3 / sqrt(seeds) (the Cornish-Fisher expansion).
    """
    return t_quantile(seeds - 1) + 3 / seeds**0.5


def _standard_error(terms: np.ndarray) -> float:
    """Of a sum of (levels, seeds) deviations, of which only the seeds are independent.

    A seed's gain on one level may cancel its loss on another by chance, so the error is at least
    that of independent levels.
    """
    return float(max((terms.sum(0) ** 2).sum(), (terms**2).sum()) ** 0.5)


def _around(value: float, margin: float, episodes: float, sample: Sample) -> Estimate:
    """Widened for rare scores, such as a finish.

    By the rule of three, what none of n episodes showed may still happen in 3/n of all episodes.
    """
    unseen = 3 / episodes
    low = value - float(np.hypot(margin, unseen * (value - sample.lowest)))
    high = value + float(np.hypot(margin, unseen * (sample.highest - value)))
    if sample.is_bounded:
        return Estimate(value, max(low, sample.lowest), min(high, sample.highest))
    return Estimate(value, low, high)
