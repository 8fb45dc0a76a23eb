import numpy as np
import pandas as pd
import pytest

from sonic_agents.reports.comparison import adaptation_curves, learning_curves, window_means
from sonic_agents.reports.folders import COLUMNS
from sonic_agents.reports.levels import ending_shares
from sonic_agents.reports.statistics import interquartile_mean, summarize


def episodes(**levels):
    """From each level's list of scores for each seed. An episode takes 10 steps."""
    rows = [
        ("game", state, seed, 10 * number, score)
        for state, seeds in levels.items()
        for seed, scores in enumerate(seeds)
        for number, score in enumerate(scores, 1)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


@pytest.mark.parametrize(
    ("scores", "expected"),
    [
        ([7], 7),
        ([1000, 2, 4, -50], 3),
        ([0, 1, 2, 3, 8, 100], (0.5 * 1 + 2 + 3 + 0.5 * 8) / 3),
    ],
)
def test_the_interquartile_mean_by_hand(scores, expected):
    assert interquartile_mean(np.array(scores)) == pytest.approx(expected)


def test_a_level_and_a_seed_count_once_however_many_episodes_they_have():
    mean, middle = summarize(episodes(a=[[0] * 9, [10]], b=[[20, 40], [1000]]))
    assert (mean.value, middle.value) == ((5 + 515) / 2, 20)


def test_levels_are_not_drawn_again_but_seeds_and_episodes_are():
    assert summarize(episodes(a=[[0, 0]] * 2, b=[[10, 10]] * 2)).mean == (5, 5, 5)
    assert summarize(episodes(a=[[0], [10]])).mean == (5, 0, 10)
    same_everywhere = {level: [[3000], [5000], [7000]] for level in "abcdefghijkl"}
    assert summarize(episodes(**same_everywhere)).mean == (5000, 3000, 7000)
    assert summarize(episodes(a=[[0, 10]])).mean == (5, 0, 10)


@pytest.mark.parametrize("count", [100, 10_000])
def test_an_interval_is_as_wide_as_the_standard_error_says(count):
    _, low, high = summarize(episodes(a=[[-1, 1] * (count // 2)])).mean
    assert high - low == pytest.approx(2 * 1.96 / count**0.5, rel=0.1)


def test_windows_by_hand():
    ends, scores = np.array([4, 10, 35, 38]), np.array([1.0, 3, 50, 70])
    assert window_means(ends, scores, np.arange(10, 51, 10)).tolist() == [2, 50, 50, 60, 70]


def test_curves_have_a_column_for_each_seed_and_a_short_run_ends_early():
    adapting = adaptation_curves(episodes(a=[range(8), [0] * 8], b=[[10] * 8, [2] * 8]))
    assert adapting[0].tolist() == [5 + n / 2 for n in range(8)]
    assert adapting[1].tolist() == [1] * 8
    learning = learning_curves(episodes(a=[range(20), range(5)]))
    assert (learning[0].tolist(), learning[1].count()) == (list(range(20)), 5)


def test_endings_fall_in_bins_and_a_finish_in_the_last():
    shares = ending_shares(np.array([-20, 299, 300, 8999, 9000, 9900, 9950, 9990]), 0, 9000)
    assert {int(n): 8 * shares[n] for n in shares.nonzero()[0]} == {0: 2, 1: 1, 29: 1, 30: 4}
