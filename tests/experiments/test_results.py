import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml

from experiments import curves, data, race, results, tables
from experiments.plan import Table, read_plan
from sonic_agents.games.level_lists import read_levels
from support.runs import rows

ROOT = Path(__file__).parents[2]
DATA = ROOT / "experiments/results.csv.gz"
SHORT = "--set env_params.max_episode_steps=10"
ROWS = {
    "ppo": {
        "agent": "ppo",
        "steps": 32,
        "train": f"--set train_params.n_envs=1 {SHORT}",
        "test": SHORT,
    },
    "simple": {"agent": "simple", "seeds": 2, "test": SHORT},
    "broken": {"agent": "simple", "test": "--set train_params.nothing=1"},
}


@pytest.fixture
def make(capsys):
    def run(planned, *arguments, budgets=(33,), games="practice_easy"):
        lists = {"train_games": "practice_small", "test_games": games}
        table = {**lists, "budgets": list(budgets), "rows": planned, "curves": True}
        Path("plan.yaml").write_text(yaml.safe_dump({"t": table}, sort_keys=False))
        files = ["--plan", "plan.yaml", "--page", "page.md", "--data", "data.csv.gz"]
        code = results.main([*files, "--jobs", "1", *arguments])
        return code, capsys.readouterr().err

    return run


@pytest.mark.slow
def test_it_fills_the_table_goes_on_and_refuses_a_changed_config(make):
    Path("page.md").write_text("before\n<!-- t -->\nold\n<!-- end -->\nafter\n")
    code, err = make(ROWS)
    assert (code, "unknown key train_params.nothing" in err) == (1, True)
    page, saved = Path("page.md").read_text(), Path("data.csv.gz").read_bytes()
    episodes = pd.read_csv("data.csv.gz").query("table == 't'")
    assert episodes.row.value_counts().to_dict() == {"simple": 6, "ppo": 3}
    score = float(rows(Path("runs/results/t/ppo/seed-0/test-33/scores.csv"))[0]["score"])
    assert f"| `ppo` | 32 | 1 | {score:,.0f} | " in page
    assert page.startswith("before\n") and page.endswith("after\n") and "old" not in page

    curve = data.read_part(Path("data.csv.gz"), "t_training", curves.KINDS)
    last = rows(Path("runs/results/t/ppo/seed-0/train/episodes.csv"))[-1]
    assert curve.iloc[-1].tolist() == ["ppo", 0, int(last["steps"]), round(float(last["score"]), 1)]
    assert {path.name for path in Path("page").glob("*.png")} == {"t_training.png", "t_test.png"}

    shutil.rmtree("runs/results/t/simple/seed-1")
    Path("runs/results/t/ppo").rename("elsewhere")
    code, err = make(ROWS, "--only", "t/simple")
    assert (code, Path("page.md").read_text()) == (0, page)
    assert Path("data.csv.gz").read_bytes() == saved
    Path("elsewhere").rename("runs/results/t/ppo")

    code, err = make({"ppo": {**ROWS["ppo"], "train": "--set train_params.n_envs=2"}})
    assert (code, "begun with another config" in err) == (2, True)
    assert (
        "begun with another config" in make(ROWS, "--only", "t/broken", games="practice_holdout")[1]
    )
    assert make(ROWS, "--only", "t/nothing")[0] == 2
    assert "needs a row" in make({"frozen": {"agent": "ppo", "weights": "absent"}})[1]


def test_the_plan_has_every_agent_and_trains_on_no_level_that_it_scores():
    from sonic_agents.registry import SPECS

    plan = read_plan(ROOT / "experiments/plan.yaml", Path())
    on_one_level = plan.pop("one_level") + plan.pop("reference")
    assert {cell.row.agent for cell in plan["validation"] + on_one_level} == set(SPECS)
    validation = set(read_levels("practice_validation.csv"))
    for name, (cell, *_) in plan.items():
        trained, scored = set(read_levels(cell.table.train_games)), cell.table.test_games
        assert not trained & (validation | set(read_levels(scored)))
        assert name.startswith("validation") or not validation & set(read_levels(scored))


def test_the_manuals_tables_are_those_of_the_committed_episodes():
    page = (ROOT / "docs/results.md").read_text("utf-8")
    for name, cells in read_plan(ROOT / "experiments/plan.yaml", Path()).items():
        episodes = data.read_part(DATA, name, tables.KINDS)
        played = set(episodes[["row", "seed", "budget"]].itertuples(index=False))
        assert played and played <= {(cell.name, cell.seed, cell.budget) for cell in cells}
        assert tables.markdown(cells[0].table, episodes) in page


def test_the_manuals_race_is_that_of_the_committed_episodes(monkeypatch, capsys):
    for side in ("our_episodes", "stock_episodes"):
        monkeypatch.setattr(race, side, lambda seed: pytest.fail("A committed run was repeated."))
    race.main(["--data", shutil.copy(DATA, "data.csv.gz"), "--out", "race"])
    table = capsys.readouterr().out
    assert f"<!-- race -->\n{table}<!-- end -->" in (ROOT / "docs/results.md").read_text("utf-8")


def test_a_race_afresh_replaces_its_own_runs_and_no_other_table(monkeypatch):
    path, other = Path("data.csv.gz"), pd.DataFrame({"row": ["NA"], "budget": [6000]})
    data.write_part(path, "other", other)
    for score, flags, kept in ((1.5, [], 1.5), (2.5, [], 1.5), (3.5, ["--afresh"], 3.5)):
        episodes = pd.DataFrame([(0.5, 9, "s", score)], columns=race.COLUMNS)
        for side in ("our_episodes", "stock_episodes"):
            monkeypatch.setattr(race, side, lambda seed, episodes=episodes: episodes)
        race.main(["--data", str(path), "--seeds", "1", *flags])
        assert list(data.read_part(path, "race", race.KINDS).score) == [kept, kept]
    assert data.read_part(path, "other", {"row": str, "budget": int}).equals(other)


def test_a_table_is_ranked_by_the_longest_budget_that_every_row_has():
    rows = {name: {"agent": name, "seeds": 2} for name in ("jerk", "simple")}
    table = Table(train_games="a", test_games="b", budgets=[5, 9], ranked=True, rows=rows)
    scores = {("jerk", 5): 10, ("simple", 5): 9500, ("jerk", 9): 30, ("simple", 9): 20}
    episodes = pd.DataFrame(
        {"row": row, "budget": budget, "seed": seed, "score": score}
        for (row, budget), score in scores.items()
        for seed in (0, 1)
    ).assign(game="g", state="s", trained_steps=0)
    assert tables.markdown(table, episodes).splitlines()[2].startswith("| `jerk` |")
    assert tables.markdown(table, episodes[:-1]).splitlines()[2] == (
        "| `simple` | 0 | 2 | 9,500 | 100% | not measured |  |"
    )


def test_a_score_is_reached_only_by_a_full_window():
    scores = [9000] + [0] * 99 + [200] * 100
    running = race.running_score(pd.DataFrame({"seconds": range(1, 201), "score": scores}))
    assert [race.seconds_to(score, running) for score in (90, 100, 201)] == [100, 150, float("inf")]


def test_the_race_compares_first_arrivals_by_their_median():
    def run(*scores):
        return pd.Series(scores, index=[10, 20, 60])

    ours = [run(4000, 0, 5000), run(0, 3500, 4000), run(0, 0, 3500)]
    assert race.markdown({"ours": ours}).splitlines()[2:] == [
        "| 3,500 | **20 s** (10 s, 20 s, 60 s) |",
        "| 4,000 | **60 s** (10 s, 60 s, not reached) |",
        "| 4,500 | **not reached** (60 s, not reached, not reached) |",
    ]


def test_seeds_that_end_a_few_steps_apart_share_their_points():
    points = {"seed": [0, 0, 1, 1], "steps": [49, 98, 51, 102], "score": [1, 2, 5, 8]}
    assert curves.side_by_side(pd.DataFrame(points)).mean(axis=1).to_dict() == {50: 3, 100: 5}
