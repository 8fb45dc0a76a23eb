import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams.plugin_data_pb2 import HParamsPluginData

from support.fleet import isolated
from support.runs import COMMAND, TINY, rows


def test_tensorboard_has_grouped_scalars_levels_and_hyperparameters(cli, one_thread):
    more = (
        "--eval-games",
        "practice_easy",
        "--set",
        "log.tensorboard=true",
        "train_params.lr=0.002",
    )
    assert cli("train", "ppo", *TINY, *more, "--steps", 64, "--run-dir", "run")[0] == 0
    events = EventAccumulator("run/tensorboard").Reload()
    logged = {
        tag: [(e.step, e.value) for e in events.Scalars(tag)] for tag in events.Tags()["scalars"]
    }
    assert all("/" in tag for tag in logged)
    assert logged["train/learning_rate"] == [(32, pytest.approx(0.002)), (64, pytest.approx(0.001))]
    for tag, column in {
        "loss/value": "value_loss",
        "train/explained_variance": "explained_variance",
    }.items():
        expected = [float(row[column]) for row in rows(Path("run/progress.csv"))]
        assert [value for _, value in logged[tag]] == pytest.approx(expected)
    assert logged["levels/Airstriker-Genesis/Level1"] == [(32, 0), (64, 0)]
    assert logged["held_out_levels/Dasher-Genesis/MeadowZone.Act1"] == logged["held_out/score_mean"]
    (content,) = events.PluginTagToContent("hparams").values()
    settings = HParamsPluginData.FromString(content).session_start_info.hparams
    assert (settings["train_params.lr"].number_value, settings["agent"].string_value) == (
        0.002,
        "ppo",
    )


def test_weights_and_biases_gets_the_same_figures_and_the_config(own_code, tmp_path):
    command = [*isolated(), *COMMAND, "train", "bandit:SPEC", "--steps", "20", "--run-dir", "run"]
    command += ["--set", "log.wandb=my-project", "env_params.max_episode_steps=10"]
    environment = os.environ | {"WANDB_MODE": "offline", "HOME": str(tmp_path)}
    subprocess.run(command, env=environment, check=True, timeout=120)
    (path,) = Path("run/wandb").glob("offline-run-*/*.wandb")
    assert json.loads(Path("run/provenance.json").read_text())["id"] in path.name
    for text in (
        b"my-project",
        b"train_params.greed",
        b"score/mean",
        b"train/seen",
        b"levels/Dasher",
    ):
        assert text in path.read_bytes()


def test_a_missing_extra_is_named_before_the_run_begins(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    code, _, err = cli("train", "ppo", "--set", "log.wandb=a")
    assert (code, "pip install wandb" in err, Path("runs").exists()) == (2, True, False)
