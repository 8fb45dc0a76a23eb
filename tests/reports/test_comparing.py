"""Which folders share a row, what the row is called, and what it is compared with."""

import csv
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from sonic_agents.games.catalog import Level
from sonic_agents.reports import levels
from sonic_agents.reports.folders import COLUMNS
from sonic_agents.reports.groups import read_groups
from sonic_agents.reports.labels import Recipe, name_rows
from sonic_agents.reports.ranking import equally_trained
from sonic_agents.reports.references import BEST, LIMIT, RANDOM, References
from sonic_agents.reports.rows import make_rows
from sonic_agents.reports.sections import by_conditions
from sonic_agents.reports.statistics import finish_share
from support.runs import TINY, rows, settings

pytestmark = pytest.mark.usefixtures("one_thread")
ACT = Level("Dasher-Genesis", "MeadowZone.Act1")


def labels(*recipes):
    return [naming.label for naming in name_rows(recipes)]


def test_a_label_is_the_agent_and_the_settings_that_differ():
    def ppo(label="", test=(), **training):
        return Recipe(
            "ppo", label, {f"train_params.{k}": v for k, v in training.items()}, dict(test)
        )

    assert labels(ppo(lr=1, gamma=2), Recipe("rainbow", "", {}, {})) == ["PPO", "Rainbow"]
    assert labels(ppo(lr=1e-4, gamma=2), ppo(lr=1e-3, gamma=2), ppo("mine", lr=5)) == [
        *("PPO, lr=0.0001", "PPO, lr=0.001", "mine")
    ]
    assert labels(ppo(a=1, b=1, c=1, d=1), ppo(a=2, b=2, c=2, d=2)) == [
        "PPO, a=1, …",
        "PPO, a=2, …",
    ]
    tests = ({"train_params.lr": rate} for rate in (1, 2))
    assert labels(*(ppo(test=test, lr=1) for test in tests)) == ["PPO, test lr=1", "PPO, test lr=2"]


@pytest.mark.usefixtures("no_jobs")
def test_unlike_budgets_are_not_ranked_together(cli):
    short = ("--games", "practice_easy", *settings("env_params", max_episode_steps=10))
    assert cli("train", "ppo", *TINY, *short, "--steps", 32, "--run-dir", "run")[0] == 0
    scored = {
        "a": ("ppo", "--checkpoint", "run", "--frozen", "--steps", 11),
        "c": ("simple", "--steps", 11),
        "d": ("simple", "--steps", 22),
    }
    for name, arguments in scored.items():
        assert cli("evaluate", *arguments, *short, "--run-dir", name)[0] == 0
    record = Path(shutil.copytree("a", "b"), "evaluation.json")
    record.write_text(record.read_text().replace('steps": 32', 'steps": 64'))
    (run,), (a, b, c, d) = make_rows(*read_groups(list(map(Path, ["run", *"abcd"]))))
    assert [row.training for row in (a, b, c)] == ["32 steps", "64 steps", "none"]
    assert (run.label, run.colour) == (a.label, a.colour) and a.label == "PPO, max_steps=32"
    assert len({a.colour, b.colour, c.colour}) == 3 and (c.label, c.colour) == (d.label, d.colour)

    def names(sets):
        return ["".join(row.group.name for row in each) for each in sets]

    assert names(by_conditions([a, b, c, d])) == ["abc", "d"]
    assert names(equally_trained([a, b, c])) == ["a", "b", "c"]
    assert names(equally_trained([a, c])) == ["ac"]


def test_a_row_keeps_its_colour_in_every_figure_whichever_row_is_ahead(cli):
    arguments = ("--games", "practice_easy", "--steps", 2, *settings(lr=0.1))
    arguments += ("--set", "env_params.max_episode_steps=4500")
    assert cli("train", "ppo", *TINY, *arguments, "--run-dir", "worse")[0] == 0
    config = Path(shutil.copytree("worse", "better"), "config.yaml")
    config.write_text(config.read_text().replace("lr: 0.1", "lr: 0.2"))
    for name, score in (("worse", 3000), ("better", 9900)):
        for log, state in (("episodes", ACT.state), ("eval", "DuneZone.Act1")):
            lines = (f"{n},{ACT.game},{state},{score - 2 + n},9\n" for n in (1, 2))
            Path(name, f"{log}.csv").write_text("steps,game,state,score,length\n" + "".join(lines))
    code, _, err = cli(
        "report", "worse", "better", "-o", "out", "--videos", 0, "--format", "SVG", "pdf"
    )
    assert code == 0, err

    def colours(figure):
        found = re.findall("#1f77b4|#ff7f0e", Path(f"out/{figure}.svg").read_text())
        return list(dict.fromkeys(found))

    blue, orange = colours("learning")
    assert colours("held_out") == [blue, orange]
    for figure in ("training_scores", "training_levels"):  # These list the better row first.
        assert colours(figure) == [orange, blue]
    page = Path("out/report.html").read_text()
    assert f'{orange}"></i>PPO, lr=0.2' in page and f'{blue}"></i>PPO, lr=0.2' not in page
    assert Path("out/held_out.pdf").read_bytes().startswith(b"%PDF")
    assert {RANDOM, BEST} <= set(
        re.findall(">([^<]+)</text>", Path("out/learning.svg").read_text())
    )
    ranking = pd.read_csv("out/training_scores_data.csv")
    assert ranking[["row", "mean", "finished", BEST]].to_numpy().tolist() == [
        ["PPO, lr=0.2", 9900, 1, 9920.9],
        ["PPO, lr=0.1", 3000, 0, 9920.9],
    ]
    assert [row["score"] for row in rows(Path("out/held_out_data.csv"))] == [
        *("2999", "3000", "9899", "9900")
    ]


def test_each_level_counts_equally_in_the_share_that_finish():
    scores = [("a", 9900), *[("b", score) for score in (9500, 8990, 10, 0)]]
    episodes = pd.DataFrame([("g", state, 0, 1, score) for state, score in scores], columns=COLUMNS)
    assert finish_share(episodes) == (1 + 0.25) / 2


def test_many_levels_share_one_figure():
    def panels(count):
        table = pd.DataFrame([(ACT.game, f"s{n}", 0, 1, n) for n in range(count)], columns=COLUMNS)
        table["has_goal"] = True
        figures = (plot({"a": table}) for plot in (levels.plot_level_scores, levels.plot_endings))
        return [len(figure.axes) for figure in figures]

    assert panels(3) == [3, 3]
    assert panels(30) == [2, 1]  # The second is the heat map's colour bar.


@pytest.mark.parametrize("names", ["a", "ab"])
def test_the_heat_map_paints_a_cell_for_each_level_even_with_one_row(names):
    table = pd.DataFrame([(ACT.game, f"s{n}", 0, 1, n) for n in range(1, 21)], columns=COLUMNS)
    figure = levels.plot_level_scores(dict.fromkeys(names, table))
    (canvas := FigureCanvasAgg(figure)).draw()
    reds = np.asarray(canvas.buffer_rgba())[::-1, :, 0].astype(int)
    for row in range(len(names)):
        x, y = figure.axes[0].transData.transform([(n, row) for n in range(20)]).astype(int).T
        assert (np.diff(reds[y, x]) > 0).all()  # From the best level, in black, to the worst.


def test_the_reference_lines():
    stored = References({})
    with (Path(__file__).parents[2] / "practice/dasher/solutions.csv").open(newline="") as file:
        for solution in csv.DictReader(file):
            lines = stored.lines([Level(ACT.game, solution["state"])])
            assert 0 < lines[RANDOM] < 2000 and lines[BEST] == float(solution["score"])
    generated, sonic = Level(ACT.game, "DuneZone.Seed7"), Level("SonicTheHedgehog-Genesis", "Any")
    assert stored.lines([ACT, generated]).keys() == {RANDOM, LIMIT}
    assert References({sonic: 80}).lines([sonic]) == {RANDOM: 80, LIMIT: 10000}
    assert stored.lines([Level("Airstriker-Genesis", "Level1")]) == {}
