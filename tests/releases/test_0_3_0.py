"""What release 0.3.0 stored."""

import shutil
from pathlib import Path

import pytest

from sonic_agents.runs.checkpoints import load_checkpoint
from support.runs import rows

STORED = Path(__file__).with_name("0.3.0")


@pytest.fixture
def stored():
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    return STORED


def test_a_stored_run_resumes(stored, cli, one_thread):
    code, _, err = cli("train", "ppo", "--resume", "--run-dir", "run", "--steps", 96)
    assert (code, "Going on from step 64" in err) == (0, True), err
    before, after = (rows(root / "run/progress.csv") for root in (stored, Path()))
    kept = [{name: row[name] for name in before[0]} for row in after[:-1]]
    assert (kept, after[-1]["steps"]) == (before, "96")
    old, new = (load_checkpoint(r / "run/checkpoints/last.safetensors") for r in (stored, Path()))
    moves = [
        abs(new.groups["weights"][name] - w).max() for name, w in old.groups["weights"].items()
    ]
    assert 0 < max(moves) < 0.01


def test_a_stored_evaluation_goes_on_and_its_episodes_play_the_same_today(stored, cli):
    command = ["evaluate", "jerk", "--games", "practice_easy.csv", "--steps", 400]
    command += ["--set", "env_params.max_episode_steps=100", "--run-dir"]
    for folder, is_skipped in (("evaluation", True), ("afresh", False)):
        code, out, err = cli(*command, folder)
        assert (code, "1,351.3" in out, "Skipping 1" in err) == (0, True, is_skipped)


def test_a_stored_evaluation_always_says_that_its_code_is_not_on_record(stored, cli):
    command = ["evaluate", "jerk", "--games", "practice_easy.csv", "--steps", 400]
    command += ["--set", "env_params.max_episode_steps=100", "--run-dir", "evaluation"]
    assert all("An earlier release began" in cli(*command)[2] for _ in range(2))
