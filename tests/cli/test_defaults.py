"""What a command plays and prints when it is told nothing more."""

import re
import shutil
from pathlib import Path

import pytest

import sonic_agents
from sonic_agents.machine import bundled
from support.tiny import EVALUATE, SHORT, TRAIN

pytestmark = pytest.mark.usefixtures("tiny")
PPO = ("evaluate", "ppo", "--games", "held.csv", "--steps", 11, *SHORT)


def test_ppo_plays_the_bundled_policy_unless_it_is_told_none(cli):
    default, named = (cli(*PPO, *more)[1] for more in ((), ("--checkpoint", "practice")))
    assert default.partition("Scores:")[0] == named.partition("Scores:")[0]
    assert "Checkpoint: practice, the policy that ships" in default
    assert "Checkpoint: none, so it starts from nothing" in cli(*PPO, "--checkpoint", "none")[1]


def test_a_run_folder_stands_for_its_best_checkpoint(cli):
    run = sonic_agents.train(
        "tiny:SPEC", games="train.csv", eval_games="held.csv", steps=30, settings=SHORT[1:]
    )
    assert bundled.checkpoint(str(run.folder)) == run.best != run.checkpoint
    assert str(run.best) in cli(*EVALUATE, "--games", "held.csv", "--checkpoint", run.folder)[1]
    run.best.unlink()
    assert bundled.checkpoint(str(run.folder)) == run.checkpoint


def test_two_runs_are_scored_together_or_the_error_says_how_they_differ(cli):
    cli(*TRAIN, "--games", "train.csv", "--run-dir", "a")
    cli(*TRAIN, "--games", "train.csv", "--run-dir", "grey", "--set", "env_params.stack=3")
    shutil.copytree("a", "b")
    command = (*EVALUATE, "--games", "held.csv", "--checkpoint", "a")
    assert cli(*command, "b")[0] == 0
    code, _, err = cli(*command, "grey")
    assert (code, "cannot take turns" in err, "env_params.stack" in err) == (2, True, True), err


def test_record_keeps_the_best_of_several_episodes_and_says_so(cli):
    code, out, _ = cli("record", "random", *SHORT, "--out", "a.bk2")
    best, mean = map(float, re.search(r"score (\S+) .* mean is ([\d.]+)", out).groups())
    assert (code, "the best of 5 episodes" in out, best > mean) == (0, True, True), out


def test_export_writes_the_format_that_the_name_says_or_nothing(cli):
    code, _, err = cli("export", "practice", "--out", "x.onnx")
    assert (code, ".safetensors" in err, Path("x.onnx").exists()) == (2, True, False)


@pytest.mark.parametrize(
    "command",
    [
        ("evaluate", "jerk", "--games"),
        (*TRAIN, "--games", "train.csv", "--eval-games"),
        ("sweep", "jerk", "--grid", "train_params.jump_prob=1", "--run-dir", "s", "--eval-games"),
        ("solve", "--out", "routes", "--games"),
    ],
    ids=lambda command: command[0],
)
def test_a_list_that_is_too_long_to_play_is_refused(cli, command):
    Path("long.csv").write_text("Dasher-Genesis,DuneZone.Seed0-10000\n")
    code, _, err = cli(*command, "long.csv")
    assert (code, "over the limit" in err) == (2, True), err


def test_an_evaluation_says_how_much_work_it_is_and_that_no_episode_ended(cli):
    _, out, err = cli("evaluate", "simple", "--games", "held.csv", "--steps", 5, "--seeds", 2)
    assert "Playing 2 trials: 10 steps in all" in err
    assert "no episode ended" in out and "finished" not in out + err
