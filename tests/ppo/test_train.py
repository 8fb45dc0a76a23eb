import json
from pathlib import Path

import numpy as np
import pytest
import yaml

from sonic_agents.games.level_lists import read_levels
from sonic_agents.ppo.model import PPOLearner
from sonic_agents.runs.checkpoints import load_checkpoint, save_checkpoint
from sonic_agents.runs.run import Run
from support.runs import TINY, rows, same

pytestmark = pytest.mark.usefixtures("one_thread")


@pytest.fixture
def train(cli):
    def run(name, steps, *arguments):
        code, _, err = cli("train", "ppo", *TINY, "--steps", steps, "--run-dir", name, *arguments)
        assert code == 0, err
        return load_checkpoint(Path(name, "checkpoints", "last.safetensors"))

    return run


@pytest.mark.paints_curves
def test_a_run_folder(cli):
    arguments = ("--steps", 150, "--set", "log.tensorboard=true")
    code, out, _ = cli("train", "ppo", *TINY, *arguments, "--exp_name", "first")
    (run,) = Path("runs").glob("first-*")
    assert code == 0
    assert f"{run}/checkpoints/last.safetensors" in out and f"{run}/curve.png" in out
    assert (run / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert b"score/mean" in next((run / "tensorboard").iterdir()).read_bytes()
    assert (run / "config.yaml").read_text() == cli("config", "ppo", *TINY, *arguments)[1]
    assert [row["steps"] for row in rows(run / "progress.csv")] == ["32", "64", "96", "128", "150"]
    # No Airstriker episode scores in ten steps, so anything but 0 would be bonus.
    assert [(row["score"], row["length"]) for row in rows(run / "episodes.csv")] == [
        ("0", "10")
    ] * 14
    assert rows(run / "level_scores.csv")[0]["episodes"] == "14"
    assert sorted(path.stem for path in (run / "checkpoints").iterdir()) == [
        "last",
        *(f"step-{steps:012d}" for steps in (96, 128, 150)),
    ]
    record = json.loads((run / "provenance.json").read_text())
    assert (
        record["roms"]["Airstriker-Genesis"]["sha1"] == "a8be7b0ca850119b167f9644e6a4a22e983d61a4"
    )
    assert (record["format"], record["seed"]) == (1, 0)
    assert (
        record["cpu"] and record["versions"]["torch"] and set(record["git"]) == {"commit", "diff"}
    )


@pytest.mark.parametrize("option", ["train_params.nmixup=1", "train_params.policy=lstm"])
def test_the_same_seed_gives_the_same_run(train, option):
    first, second, other = (
        train(name, 64, "--seed", seed, "--set", option)
        for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert all(
        same(first.group(name), second.group(name)) for name in ("weights", "adam", "counts")
    )
    assert not same(first.group("weights"), other.group("weights"))


def test_one_policy_trains_across_the_three_sonic_games(train, stand_ins):
    checkpoint = train(
        "run", 640, "--games", "train_large.csv", "--set", "train_params.save_interval=0"
    )
    episodes = rows(Path("run/episodes.csv"))
    assert len({row["game"] for row in episodes}) == 3
    assert any(float(row["score"]) > 1 for row in episodes)
    assert checkpoint.description.levels == read_levels("train_large.csv")
    assert len(rows(Path("run/level_scores.csv"))) == 47


def test_the_2018_recipe_runs_with_its_own_frames_and_network(cli, stand_ins):
    assert cli("train", "ppo", "--config", "ppo_2018", "--steps", 48, "--run-dir", "run")[0] == 0
    weights = load_checkpoint(Path("run/checkpoints/last.safetensors")).group("weights")
    assert weights["features_extractor.encoder.convs.0.weight"].shape == (32, 2, 8, 8)
    assert weights["features_extractor.encoder.linear.weight"].shape == (512, 3136)


def test_adam_stats_restore_what_they_say_and_the_configs_rate_wins(train, monkeypatch):
    parent = train("parent", 64)
    monkeypatch.setattr(
        PPOLearner,
        "train",
        lambda learner: rates.append(learner.policy.optimizer.param_groups[0]["lr"]),
    )
    rates, adam = [], {}
    for stats in ("all", "weight_stats", "none"):
        settings = ("--set", f"train_params.adam_stats={stats}", "--set", "train_params.lr=0.125")
        child = train(stats, 2, "--checkpoint", "parent/checkpoints/last.safetensors", *settings)
        assert same(child.group("weights"), parent.group("weights"))
        adam[stats] = child.group("adam")
    assert rates == [0.125] * 3
    assert same(adam["all"], parent.group("adam"))
    assert adam["all"]["value_net.bias/step"] == 4
    zeroed = {k: v * 0 if k.endswith("/step") else v for k, v in parent.group("adam").items()}
    assert same(adam["weight_stats"], zeroed)
    assert adam["none"] == {}


@pytest.mark.parametrize(
    ("schedule", "expected"), [("constant", [4] * 4), ("linear", [4, 3, 2, 1])]
)
def test_the_learning_rate_schedule(train, monkeypatch, schedule, expected):
    rates = []
    monkeypatch.setattr(
        PPOLearner,
        "train",
        lambda learner: rates.append(learner.policy.optimizer.param_groups[0]["lr"]),
    )
    train("run", 128, "--set", f"train_params.lr_schedule={schedule}", "--set", "train_params.lr=4")
    assert rates == expected


def test_the_intervals(train):
    settings = (
        "train_params.log_interval=2",
        "train_params.save_interval=3",
        "log.keep_checkpoints=9",
    )
    train("run", 160, *(word for setting in settings for word in ("--set", setting)))
    assert [row["steps"] for row in rows(Path("run/progress.csv"))] == ["64", "128", "160"]
    assert sorted(int(p.stem[5:]) for p in Path("run/checkpoints").glob("step-*")) == [96, 160]


def test_a_checkpoint_needs_no_config_and_remembers_its_levels(cli, train, stand_ins):
    train("parent", 2, "--set", "train_params.cnn=openai1")
    start = ("--checkpoint", "parent/checkpoints/last.safetensors")
    config = yaml.safe_load(cli("config", "ppo", *start)[1])
    assert (config["train_params"]["cnn"], config["env_params"]["frame_size"]) == (
        "openai1",
        [36, 36],
    )
    child = train("child", 2, *start, "--games", "train_debug.csv")
    assert child.description.levels == read_levels("airstriker") + read_levels("train_debug")
    code, _, err = cli("train", "ppo", *start, "--set", "env_params.stack=3", "--steps", 2)
    assert (code, "was trained with env_params.stack" in err) == (2, True)


def test_held_out_levels_pick_the_best_checkpoint_and_leave_training_alone(train, stand_ins):
    scored = train(
        "run", 160, "--eval-games", "train_spring_yard.csv", "--set", "log.eval_interval=64",
        "--set", "log.eval_episodes=2", "--set", "train_params.lr=0.003",
    )  # fmt: skip
    scores = {}
    for row in rows(Path("run/eval.csv")):
        scores.setdefault(int(row["steps"]), []).append(float(row["score"]))
    assert {steps: len(found) for steps, found in scores.items()} == {64: 6, 128: 6, 160: 6}
    best = load_checkpoint(Path("run/checkpoints/best.safetensors")).description
    assert best.steps == max(scores, key=lambda steps: np.mean(scores[steps]))
    assert best.levels == read_levels("airstriker")
    plain = train("plain", 160, "--set", "train_params.lr=0.003")
    assert same(scored.group("weights"), plain.group("weights"))


def test_steps_are_the_games_when_actions_repeat_and_older_runs_keep_single_steps(cli):
    repeat = ("--set", "env_params.action_repeat=2")
    assert cli("train", "ppo", *TINY, *repeat, "--steps", 80, "--run-dir", "twice")[0] == 0
    assert [row["steps"] for row in rows(Path("twice/progress.csv"))] == ["64", "80"]
    assert [row["length"] for row in rows(Path("twice/episodes.csv"))] == ["10"] * 8

    config, last = Path("twice/config.yaml"), Path("twice/checkpoints/last.safetensors")
    config.write_text(config.read_text().replace("  action_repeat: 2\n", ""))
    saved = load_checkpoint(last)
    del saved.description.settings["env_params"]["action_repeat"]
    save_checkpoint(last, saved)
    assert "action_repeat: 1" in cli("config", "ppo", "--checkpoint", last)[1]
    assert cli("train", "ppo", "--resume", "--run-dir", "twice", "--steps", 82)[0] == 0
    assert rows(Path("twice/progress.csv"))[-1]["steps"] == "82"


def test_max_seconds_ends_the_run_and_brings_the_rate_down(cli, monkeypatch):
    limits = ("--steps", "1M", "--set", "train_params.max_seconds=10")
    monkeypatch.setattr(Run, "seconds", property(lambda run: run.steps / 16))  # 2 for an update.
    assert cli("train", "ppo", *TINY, *limits, "--run-dir", "timed")[0] == 0
    progress = rows(Path("timed/progress.csv"))
    rates = [float(row["learning_rate"]) / 0.0007 for row in progress]
    assert rates == pytest.approx([1, 0.8, 0.6, 0.4, 0.2])
    assert "has had its time" in cli("train", "ppo", "--resume", "--run-dir", "timed")[2]
    assert rows(Path("timed/progress.csv")) == progress
