import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from experiments import coverage
from sonic_agents.reports.comparison import (
    adaptation_curves,
    learning_curves,
    plot_together,
    window_means,
)
from sonic_agents.reports.document import Document
from sonic_agents.reports.intervals import estimate, interquartile_mean, t_quantile
from sonic_agents.reports.levels import ending_shares, endings, plot_summaries
from sonic_agents.reports.ranking import add_rankings
from sonic_agents.reports.statistics import count_seeds, summarize, why_no_interval

COLUMNS = ["game", "state", "seed", "steps", "score"]


def episodes(**levels):
    """From each level's list of scores for each seed. An episode takes 10 steps."""
    rows = [
        ("game", state, seed, 10 * number, score)
        for state, seeds in levels.items()
        for seed, scores in enumerate(seeds)
        for number, score in enumerate(scores, 1)
    ]
    return pd.DataFrame(rows, columns=COLUMNS).assign(has_goal=False)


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


@pytest.mark.parametrize(
    ("freedom", "expected"), [(1, 12.706), (2, 4.303), (9, 2.262), (1000, 1.962)]
)
def test_students_t_is_that_of_the_printed_tables(freedom, expected):
    assert t_quantile(freedom) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("shape", coverage.SHAPES)
def test_intervals_hold_the_truth_95_times_in_100(shape):
    rng = np.random.default_rng(0)
    cases = [one for one in coverage.situations() if one.shape == shape and one.seeds > 1]
    cases = cases[::3]  # `python -m experiments.coverage` runs them all, and for longer.
    counts = np.array([coverage.coverage(one, 40, rng) for one in cases])
    given, held = counts[:, :1], counts[:, 1:]
    assert given.sum() > 0.5 * 40 * len(cases)
    assert (held.sum(0) >= 0.95 * given.sum()).all()
    # No situation hides behind the others, by more than chance explains.
    assert (given - held <= 0.05 * given + 4 * np.sqrt(0.05 * 0.95 * given)).all()


@pytest.mark.parametrize(
    "situation",
    [
        coverage.Situation("skewed", 10, 24, 1, seed_effect=1, missing=0, has_goal=False),
        coverage.Situation("two humps", 5, 1, 30, seed_effect=1, missing=0, has_goal=True),
        coverage.Situation("two humps", 10, 7, 1, seed_effect=1, missing=0, has_goal=False),
    ],
)
def test_intervals_hold_where_students_t_alone_falls_short(situation):
    given, *held = coverage.coverage(situation, 600, np.random.default_rng(0))
    assert given == 600 and min(held) >= 0.935 * given


def test_the_simulation_measures_what_summarize_gives_and_one_seed_gets_no_interval():
    rng = np.random.default_rng(0)
    for situation in list(coverage.situations())[::17]:
        scores = coverage.simulate(situation, 1, rng)
        _, level, seed, _ = np.isfinite(scores).nonzero()
        columns = {"state": level, "seed": seed, "score": scores[np.isfinite(scores)]}
        summary = summarize(pd.DataFrame(columns).assign(game="g", has_goal=situation.has_goal))
        expected = estimate(next(coverage.samples(scores, situation.has_goal)))
        assert [*summary[0], *summary[1]] == pytest.approx([*expected[0], *expected[1]])
        assert situation.seeds > 1 or summary.mean.low is None


@pytest.mark.parametrize(
    ("levels", "reason"),
    [
        ({"a": [range(100)]}, "one seed"),
        ({"a": [[333, 3039], [1400]], "b": [[1353], [1344, 1363]]}, "fewer than 15 episodes"),
        ({"a": [range(9), []], "b": [[], range(9)], "c": [[1], [2]]}, "only one seed"),
        ({"a": [range(9)] * 3, "b": [[7]] * 3}, "exactly the same"),
    ],
)
def test_too_little_data_gives_no_interval_and_says_why(levels, reason):
    table = episodes(**levels)
    assert [figure[1:] for figure in summarize(table)] == [(None, None)] * 2
    assert reason in why_no_interval(table)


def test_the_interval_is_for_new_seeds_on_the_same_levels():
    seeds = [[4000] * 200, [5000] * 200, [6000] * 200]
    margin = (4.303 + 3 / 3**0.5) * 1000 / 3**0.5
    expected = pytest.approx((5000, 5000 - margin, 5000 + margin), abs=2)
    assert summarize(episodes(a=seeds)).mean == expected
    # Levels that differ do not widen it, and more levels do not average a seed's effect away.
    shifted = {f"level{shift}": np.add(seeds, shift) for shift in (-3000, 0, 3000)}
    assert summarize(episodes(**shifted)).mean == expected


def test_seeds_that_agree_by_chance_leave_the_episodes_own_spread():
    _, low, high = summarize(episodes(a=[[shift, shift + 2000] * 50 for shift in range(3)])).mean
    assert high - low > 2 * 1.96 * 1000 / 300**0.5


def test_a_finish_that_no_episode_showed_is_allowed_for():
    table = episodes(a=[[500 + seed] * 10 for seed in range(3)]).assign(has_goal=True)
    assert summarize(table).mean.high > 0.91 * 500 + 0.09 * 9900  # 0.91^30 is over 5%.


def test_a_trained_agent_counts_once_however_often_it_was_evaluated():
    once = episodes(a=[[score] * 20 for score in (1000, 2000, 3000)])
    often = episodes(a=[[1000] * 5] * 4 + [[2000] * 10] * 2 + [[3000] * 20])
    often = often.assign(agent_seed=often.score // 1000)
    assert (count_seeds(often), summarize(often)) == (3, summarize(once))
    assert "one seed" in why_no_interval(often.assign(agent_seed=0))


def test_agents_that_were_evaluated_with_the_same_seeds_stay_apart():
    agents = [episodes(a=[range(8), range(2, 10)]), episodes(a=[[100] * 8])]
    table = pd.concat(one.assign(agent_seed=seed) for seed, one in enumerate(agents))
    assert (count_seeds(table), summarize(table).mean.value) == (2, (4.5 + 100) / 2)
    assert adaptation_curves(table).to_dict("list") == {0: list(range(1, 9)), 1: [100] * 8}


def test_a_curve_shows_its_seeds_and_no_band():
    curves = {"two": pd.DataFrame({0: [1, 2], 1: [3, 6]}), "one": pd.DataFrame({0: [7, 8]})}
    (axes,) = plot_together(curves, "steps").axes
    assert [list(line.get_ydata()) for line in axes.lines] == [[2, 4], [1, 2], [3, 6], [7, 8]]
    assert not axes.collections


def steady(*means):
    return episodes(a=[[mean - 10, mean + 10] * 50 for mean in means]).assign(has_goal=True)


def rank(**tables):
    """The page's sentences, the table's cells and the CSV."""
    shared = {"training": "none", "colour": "C0", "conditions": SimpleNamespace(budget=0)}
    rows = [SimpleNamespace(label=label, flags_on=lambda levels: {}, **shared) for label in tables]
    add_rankings(page := Document(), "scores", rows, tables, {})
    (table,) = (block for block in page.blocks if "lines" in block)
    numbers = pd.read_csv(io.BytesIO(page.files["scores_data.csv"]), keep_default_na=False)
    text = " ".join(block.get("text", "") for block in page.blocks)
    return text, [line.cells for line in table["lines"]], numbers


def test_a_row_with_no_interval_shows_its_value_alone_and_wins_no_verdict():
    tables = {"lone": steady(8000), "three": steady(990, 1000, 1010)}
    verdict, cells, numbers = rank(**tables)
    assert "do not show which is better" in verdict
    assert "No interval for “lone”: one seed" in verdict
    assert "No interval for “lone”: one seed" in rank(lone=tables["lone"])[0]
    assert cells[0][1:3] == ["8,000", "8,000"] and cells[1][1].startswith("1,000 (")
    assert [cell == "" for cell in numbers.mean_low] == [True, False]
    figure = plot_summaries({label: summarize(table) for label, table in tables.items()})
    assert [[line.get_ydata()[0] for line in axes.lines] for axes in figure.axes] == [[1], [1]]


def test_the_best_row_must_be_clear_of_every_other():
    tables = {"best": steady(4990, 5000, 5010), "second": steady(3990, 4000, 4010)}
    assert "is above that of “second”" in rank(**tables)[0]
    assert "overlaps that of “wild”" in rank(**tables, wild=steady(100, 3000, 6000))[0]


def test_the_episodes_say_whether_a_game_has_a_goal():
    table = steady(1000)
    assert endings({"row": table}).from_score.max() == 9000
    assert endings({"row": table.assign(has_goal=False)}).from_score.max() == 1010
    assert rank(a=table, b=table.assign(has_goal=False))[1][1][3] == "no goal"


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
