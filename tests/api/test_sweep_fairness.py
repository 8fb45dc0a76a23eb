"""A sweep ranks only fresh results, on the same held-out levels, with every key in effect."""

import json
import sys
from pathlib import Path

import pytest

from sonic_agents.evaluation.scores import Score
from sonic_agents.games.catalog import Level
from sonic_agents.sweeps.ranking import Outcome, RelativeScores, rank
from sonic_agents.sweeps.search import search
from sonic_agents.sweeps.space import read_space
from support.runs import rows
from support.tiny import SHORT, TRAIN, edit

pytestmark = pytest.mark.usefixtures("tiny")
OTHER_LEVEL = "Dasher-Genesis,GlacierZone.Act1\n"


@pytest.fixture
def sweep(cli, monkeypatch):
    monkeypatch.setattr("sonic_agents.cli.sweep.write_report", lambda *_: ["report.html"])
    shared = ("--games", "train.csv", "--eval-games", "held.csv", "--steps", 20, "--eval-steps", 11)
    return lambda *more: cli("sweep", "tiny:SPEC", *shared, *SHORT, "--run-dir", "s", *more)


def test_any_change_is_refused_before_any_work_and_leaves_the_folder_usable(sweep, cli):
    Path("action.txt").write_text("1")
    Path("base.csv").write_text(OTHER_LEVEL)
    for name, steps in (("base", 10), ("other", 20)):
        cli(*TRAIN, "--games", "base.csv", "--steps", steps, "--run-dir", name)
    checkpoint = Path("base/checkpoints/last.safetensors")
    shared = ("--checkpoint", checkpoint, "--set", "agent_params.data=true")
    assert sweep(*shared, "--grid", "agent_params.a=1")[0] == 0

    def refusal(*more):
        code, _, err = sweep(*shared, "--grid", "agent_params.a=2,1", *more)
        assert (code, Path("s/training/a=2").exists()) == (2, False), err
        return err

    assert "train_params.max_steps was 20, and is now 30" in refusal("--steps", 30)
    assert "--eval-steps was 11" in refusal("--eval-steps", 22)
    assert "--frozen was False" in refusal("--frozen")
    assert "agent_params.b was None" in refusal("--set", "agent_params.b=1")
    edits = {
        Path("train.csv"): (OTHER_LEVEL.encode(), "env_params.game_states"),
        Path("held.csv"): (b"Dasher-Genesis,DuneZone.Act1\n", "the list of held-out levels"),
        Path("action.txt"): (b"0", "the data in action.txt"),
        Path("tiny.py"): (Path("tiny.py").read_bytes() + b"\n", "the module tiny"),
        checkpoint: (Path("other", *checkpoint.parts[1:]).read_bytes(), "weights_path"),
    }
    for path, (content, name) in edits.items():
        old = path.read_bytes()
        path.write_bytes(content)
        assert f"{name} has changed" in refusal()
        path.write_bytes(old)
    Path("renamed.csv").write_text("game;state\n" + Path("train.csv").read_text().replace(",", ";"))
    code, _, err = sweep(*shared, "--games", "renamed.csv", "--grid", "agent_params.a=1,2")
    assert (code, err.count("Training tiny"), len(rows(Path("s/ranking.csv")))) == (0, 1, 2), err


def test_a_key_that_was_once_in_the_grid_is_still_compared(sweep):
    assert sweep("--grid", "agent_params.a=1")[0] == 0
    assert sweep("--grid", "agent_params.b=1", "--set", "agent_params.a=1")[0] == 0
    assert "a was 1" in sweep("--grid", "agent_params.b=1,2", "--set", "agent_params.a=0")[2]


def test_a_list_in_the_grid_counts_by_its_content_too(sweep):
    grid = ("--grid", "env_params.game_states=a.csv")
    Path("a.csv").write_text(Path("train.csv").read_text())
    assert sweep(*grid)[0] == 0
    Path("a.csv").write_text(OTHER_LEVEL)
    assert "env_params.game_states=a.csv has changed" in sweep(*grid)[2]


def test_a_sweep_with_no_result_goes_on_once_the_fault_is_mended(sweep):
    edit("tiny.py", "    def reset(self):", "    def rest(self):")
    assert "lacks reset" in sweep("--grid", "agent_params.a=1")[2]
    edit("tiny.py", "    def rest(self):", "    def reset(self):")
    Path("train.csv").write_text(OTHER_LEVEL)
    del sys.modules["tiny"]
    assert sweep("--grid", "agent_params.a=1")[0] == 0
    assert "GlacierZone" in Path("s/training/a=1/seed-0/levels.csv").read_text()


def test_levels_that_a_checkpoint_or_a_prior_trained_on_are_not_held_out(sweep, cli):
    cli(*TRAIN, "--games", "held.csv", "--run-dir", "base")
    prior = ("sweep", "pathfinder", "--games", "Dasher-Genesis/DuneZone.Seed5", "--run-dir", "s")
    for code, _, err in (
        sweep("--checkpoint", "base", "--grid", "agent_params.a=1"),
        sweep("--grid", "train_params.weights_path=base"),
        cli(*prior, "--grid", "train_params.frozen=true,false"),
    ):
        assert (code, "The checkpoint trained on" in err, Path("s").exists()) == (2, True, False)


def test_a_key_of_test_time_takes_effect_there_and_its_values_share_one_run(sweep):
    code, _, err = sweep("--grid", "train_params.frozen=true,false")
    assert (code, err.count("Training tiny")) == (0, 1), err
    for value in (True, False):
        record = Path(f"s/held_out/frozen={str(value).lower()}/seed-0/evaluation.json")
        assert json.loads(record.read_text())["terms"]["train_params.frozen"] is value


def outcome(name, **scores):
    seed = [Score("game", state, 0, 1, 10, score) for state, score in scores.items()]
    return Outcome({"a.name": name}, [seed] if scores else [], [])


def test_every_ranked_score_covers_the_same_levels(caplog):
    outcomes = [
        outcome("skips the hard one", easy=900, hard=None),
        outcome("better", easy=1000, hard=100),
        outcome("never ends", easy=None, hard=None),
        outcome("diverged"),
    ]
    ranking = rank(outcomes, [Level("game", "easy"), Level("game", "hard")])
    assert [(row.score.value, row.levels, row.problem) for row in ranking] == [
        *((1000, 1, ""), (900, 1, ""), (None, 0, "no episode ended"), (None, 0, "diverged"))
    ]
    assert "On 1 of the 2 held-out levels" in caplog.text
    relative = RelativeScores()  # What Optuna is told.
    assert [relative(outcomes[n]) for n in (1, 0, 2)] == [0, -100, None]


@pytest.mark.parametrize(
    ("texts", "trials", "count"),
    [
        (["a.x=2,4,6", "a.y=10,20,30"], 9, 9),
        (["a.x=1..5", "a.y=1,2,3,4,5"], 20, 20),
        (["a.x=1.0..1.02"], 5, 3),
    ],
)
def test_optuna_never_tries_a_combination_twice(texts, trials, count, caplog):
    tried = []

    def score(combination):
        tried.append(tuple(combination.values()))
        return sum(tried[-1])

    search(read_space(texts), trials, 0, score)
    assert len(tried) == len(set(tried)) == count
    assert ("There are only 3 combinations" in caplog.text) == (count < trials)
