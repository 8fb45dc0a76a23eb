"""Rows come from what the folders record, cover the same levels, and show every flag."""

import json
import sys
from pathlib import Path

import pandas as pd
import pytest

import sonic_agents
from sonic_agents.reports.groups import read_groups
from sonic_agents.reports.rows import make_rows
from sonic_agents.reports.statistics import count_seeds
from sonic_agents.runs.checkpoints import load_checkpoint
from support.tiny import EVALUATE, SHORT, TRAIN, edit

pytestmark = pytest.mark.usefixtures("tiny")


@pytest.fixture
def run(cli):
    def run(*arguments):
        code, out, err = cli(*arguments)
        assert code == 0, err
        return out

    return run


def groups(*names):
    runs, evaluations = read_groups(list(map(Path, names)))
    return [(group.name, count_seeds(group.episodes)) for group in (*runs, *evaluations)]


def test_runs_of_edited_code_or_data_are_rows_of_their_own(run):
    def train(seed):
        data = ("--set", "agent_params.data=true")
        run(*TRAIN, *data, "--games", "train.csv", "--seed", seed, "--run-dir", "abcd"[seed])

    Path("action.txt").write_text("1")
    train(0)
    train(1)
    Path("action.txt").write_text("0")
    train(2)
    edit("tiny.py", "ACTION = 1", "ACTION = 0 ")
    train(3)
    assert groups(*"abcd") == [("a + b", 2), ("c", 1), ("d", 1)]
    rows, _ = make_rows(*read_groups([Path("c"), Path("d")]))
    assert [list(row.differences) for row in rows] == [["the module tiny"]] * 2


@pytest.mark.parametrize(
    ("line", "path", "texts"),
    [
        ("from helper import ACTION", "helper.py", ("ACTION = 1", "ACTION = 0")),
        ("ACTION = int(open('action.txt').read())", "action.txt", ("1", "00")),
    ],
)
def test_what_an_agent_takes_in_at_import_is_reloaded_and_recorded(line, path, texts):
    edit("tiny.py", "ACTION = 1", line)
    actions = []
    for seed, text in enumerate(texts):
        Path(path).write_text(text)
        run = sonic_agents.train(
            "tiny:SPEC", games="train.csv", steps=12, seed=seed, settings=SHORT[1:]
        )
        actions += [*load_checkpoint(run.checkpoint).group("weights")["action"]]
    sys.modules.pop("helper", None)
    assert (actions, len(groups("runs"))) == ([1, 0], 2)


def test_a_setting_that_changed_at_a_resume_makes_another_row_and_more_steps_do_not(run):
    for name, seed, first in (("a", 0, 1), ("b", 1, 1), ("c", 2, 0)):
        where = ("--games", "train.csv", "--seed", seed, "--run-dir", name)
        run(*TRAIN, *where, "--steps", 12 + seed, "--set", f"agent_params.x={first}")
        run(*TRAIN, *where, "--resume", "--set", "agent_params.x=1")
    assert groups(*"abc") == [("a + b", 2), ("c", 1)]


def test_a_best_checkpoint_is_flagged_on_the_levels_that_chose_it(run):
    run(*TRAIN, "--games", "train.csv", "--eval-games", "held.csv", "--run-dir", "a")
    names = ("a", "a/checkpoints/last.safetensors")
    outputs = [run(*EVALUATE, "--games", "held.csv", "--checkpoint", name) for name in names]
    assert ["checkpoint chosen on" in out for out in outputs] == [True, False]


def test_an_earlier_releases_evaluation_gets_its_flag_when_it_is_run_again(run):
    run(*TRAIN, "--games", "held.csv", "--run-dir", "base")
    command = (*EVALUATE, "--checkpoint", "base", "--games", "held.csv", "--run-dir", "e")
    run(*command)
    record = json.loads(Path("e/evaluation.json").read_text())
    record["versions"]["sonic-agents"] = "0.4.0"
    del record["flags"]
    Path("e/evaluation.json").write_text(json.dumps(record))
    assert "trained on" in run(*command) and "trained on" in Path("e/evaluation.json").read_text()


def test_evaluations_of_one_recipes_seeds_share_a_row_whatever_their_names(run):
    def evaluate(checkpoint, name, seed=0):
        where = ("--games", "held.csv", "--run-dir", name)
        run(*EVALUATE, "--checkpoint", checkpoint, "--seed", seed, *where)

    for seed in (0, 1):
        run(*TRAIN, "--games", "train.csv", "--seed", seed, "--run-dir", f"run{seed}")
    other = ("--set", "env_params.reward_scale=0.5")
    run(*TRAIN, *other, "--games", "train.csv", "--seed", 2, "--run-dir", "other")
    evaluate("run0", "x/seed-0")
    evaluate("other", "x/seed-1", 1)
    evaluate("run1", "one")
    evaluate("run1", "again", 1)
    assert [count for _, count in groups("x")] == [1, 1]
    assert groups("x/seed-0", "one", "again") == [("x + one + again", 2)]  # Two trained agents.
    assert groups("one", "again") == [("one + again", 2)]
    run("report", "x/seed-0", "one", "again", "--videos", 0, "--out", "r")
    trials = pd.read_csv("r/levels_data.csv")[["agent_seed", "seed"]]
    assert trials.to_numpy().tolist() == [[0, 0], [1, 0], [1, 1]]


def test_rows_are_ranked_on_the_levels_that_all_of_them_played(run):
    Path("two.csv").write_text("Dasher-Genesis,MeadowZone.Act1\nDasher-Genesis,DuneZone.Act3\n")
    for agent in ("simple", "random"):
        run("evaluate", agent, "--steps", 22, *SHORT, "--games", "two.csv", "--run-dir", agent)
    scores = pd.read_csv("random/scores.csv")
    scores.loc[1, ["episodes", "score"]] = 0, None
    scores.to_csv("random/scores.csv", index=False)
    run("report", "simple", "random", "--videos", 0, "--out", "r")
    ranking = pd.read_csv("r/scores_data.csv")
    meadow = [pd.read_csv(f"{agent}/scores.csv").score[0] for agent in ("simple", "random")]
    assert (list(ranking.levels), list(ranking["mean"])) == ([1, 1], pytest.approx(meadow))
    assert "cover only the other 1 level" in Path("r/report.html").read_text()


def test_a_score_on_a_training_level_says_so_everywhere(run):
    run(*TRAIN, "--games", "held.csv", "--eval-games", "held.csv", "--run-dir", "base")
    assert "trained on" in run(
        *EVALUATE, "--checkpoint", "base", "--games", "held.csv", "--run-dir", "e"
    )
    flags = json.loads(Path("e/evaluation.json").read_text())["flags"]
    assert flags == {"Dasher-Genesis/DuneZone.Act3": ["trained on"]}
    run("report", "e", "base", "--videos", 0, "--out", "r")
    for name in ("scores", "levels"):
        assert list(pd.read_csv(f"r/{name}_data.csv")["flags"]) == ["trained on"]
    page = Path("r/report.html").read_text()
    assert "its score is not a held-out one" in page and "Held-out score" not in page


def test_a_report_keeps_the_users_files_and_none_of_its_own_stale_ones(run):
    run(*EVALUATE, "--games", "held.csv", "--run-dir", "e")
    Path("paper").mkdir()
    Path("paper/levels.png").write_text("mine")
    run("report", "e", "--label", "OLD", "--format", "svg", "--videos", 0, "--out", "paper")
    assert "OLD" in Path("paper/scores.svg").read_text()
    written = run("report", "e", "--label", "NEW", "--videos", 0, "--out", "paper").split()
    assert Path("paper/levels.png").read_text() == "mine" and "paper/levels-2.png" in written
    assert set(map(str, Path("paper").glob("[!.]*"))) == {*written, "paper/levels.png"}
