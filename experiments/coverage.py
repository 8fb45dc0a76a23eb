"""How often the report's 95% intervals hold the truth, on simulated scores."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from sonic_agents.reports.intervals import Sample, estimate, interquartile_mean

SHAPES = ("normal", "skewed", "two humps")
_REPEATS = 1000


class Situation(NamedTuple):
    shape: str  # Of an episode's score. With two humps, it finishes or dies early.
    seeds: int
    levels: int
    episodes: int  # Of a trial. Where levels go missing, that is the most.
    seed_effect: float  # Shared by a seed's levels, in standard deviations of an episode's noise.
    missing: float  # The chance that a seed has no episode of a level.
    has_goal: bool
    excelling: float = 0  # The chance that a seed learns far more than the others do.


class Coverage(NamedTuple):
    """The experiments that got intervals, and how many of those held the truth."""

    given: int
    mean: int
    interquartile_mean: int


def situations() -> Iterator[Situation]:
    sizes = ((1, 1), (1, 30), (3, 4), (7, 1), (24, 1), (24, 8))
    for shape, seeds, size, effect, missing in itertools.product(
        SHAPES, (1, 2, 3, 5, 10), sizes, (0, 1), (0, 0.4)
    ):
        yield Situation(shape, seeds, *size, effect, missing, has_goal=shape == "two humps")


def simulate(situation: Situation, repeats: int, rng: np.random.Generator) -> np.ndarray:
    """(repeats, levels, seeds, episodes) scores, with NaN where there is no episode."""
    shape, seeds, levels, episodes, seed_effect, missing, _, excelling = situation
    trials = (repeats, levels, seeds, 1)
    difficulty = np.linspace(-1, 1, levels + 2)[1:-1, None, None]
    # Each trial learns at a rate of its own, so its episodes are correlated.
    learning = rng.normal(0.5, 0.7, trials) * np.linspace(0, 1, episodes)
    seed = seed_effect * rng.normal(size=(repeats, 1, seeds, 1))
    seed += 3 * (rng.random(seed.shape) < excelling)
    merit = seed + learning - difficulty + rng.normal(size=(*trials[:3], episodes))
    if shape == "normal":
        scores = 4000 + 600 * merit
    elif shape == "skewed":
        scores = 1000 * np.exp(0.5 * merit)
    else:
        scores = np.where(merit > 1, 9600, 1000) + 200 * np.tanh(merit)
    if missing:
        counts = rng.integers(1, episodes + 1, trials) * (rng.random(trials) > missing)
        # Every level keeps an episode, so that all repeats are on the same levels.
        kept = rng.integers(seeds, size=(repeats, levels, 1, 1)) == np.arange(seeds)[:, None]
        counts = np.maximum(counts, kept & ~counts.any(2, keepdims=True))
        scores[np.arange(episodes) >= counts] = np.nan
    return scores


def trial_means(scores: np.ndarray) -> np.ndarray:
    counts = np.isfinite(scores).sum(3)
    return np.nansum(scores, 3) / np.where(counts, counts, np.nan)


def samples(scores: np.ndarray, has_goal: bool) -> Iterator[Sample]:
    """What `summarize` makes of each repeat's episodes, without the cost of a DataFrame."""
    counts, means = np.isfinite(scores).sum(3), trial_means(scores)
    squares = np.nansum((scores - means[..., None]) ** 2, 3)
    variances = squares / np.where(counts > 1, counts - 1, np.nan)
    lowest, highest = np.nanmin(scores, (1, 2, 3)), np.nanmax(scores, (1, 2, 3))
    if has_goal:
        lowest, highest = np.minimum(lowest, 0), np.maximum(highest, 10_000)
    for n, played in enumerate(counts.any(1)):
        mean, variance, count = (array[n][:, played] for array in (means, variances, counts))
        yield Sample(mean, variance, count, lowest[n], highest[n], has_goal)


def truths(situation: Situation, rng: np.random.Generator) -> np.ndarray:
    """The expected mean and interquartile mean, over new seeds on the same levels."""
    repeats = max(100, 5000 // (situation.seeds * situation.levels))
    means = trial_means(simulate(situation, repeats, rng))
    middles = [interquartile_mean(table[np.isfinite(table)]) for table in means]
    return np.array([np.nanmean(means, 2).mean(), np.mean(middles)])


def coverage(situation: Situation, repeats: int, rng: np.random.Generator) -> Coverage:
    truth = truths(situation, rng)
    summaries = map(estimate, samples(simulate(situation, repeats, rng), situation.has_goal))
    given = np.array([one for one in summaries if one.mean.low is not None]).reshape(-1, 2, 3)
    holds = (given[..., 1] <= truth) & (truth <= given[..., 2])
    return Coverage(len(given), *holds.sum(0).tolist())


def main() -> None:
    rng, rows = np.random.default_rng(0), []
    cases = [(one.shape, one) for one in situations() if one.seeds > 1]
    humps = [one for shape, one in cases if shape == "two humps"]
    cases += [("two humps, range unknown", one._replace(has_goal=False)) for one in humps]
    cases += [("one seed in five excels", one._replace(excelling=0.2)) for one in humps]
    for name, situation in cases:
        given, *held = coverage(situation, _REPEATS, rng)
        if given >= _REPEATS / 4:  # With fewer, the share is too noisy to report.
            rows.append((name, situation.seeds, *(100 * np.array(held) / given)))
    table = pd.DataFrame(rows, columns=["scores", "seeds", "mean", "interquartile mean"])
    print("Coverage in percent: the average over situations, and the worst situation.")
    print(table.groupby(["scores", "seeds"], sort=False).agg(["mean", "min"]).round(1).to_string())


if __name__ == "__main__":
    main()
