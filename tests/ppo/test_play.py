import functools
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from sonic_agents.ppo.model import PPOLearner
from sonic_agents.ppo.samples import Samples
from sonic_agents.runs.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from support.configs import BASE, TEST, TRAIN, write
from support.runs import TINY, play_scores
from support.toys import Corridor

pytestmark = pytest.mark.usefixtures("one_thread")


def scores_of(episodes, env_params=(), **train_params):
    values = {
        "train_params": {"n_steps": 16, "lr": 1e-3, "device": "cpu", **train_params},
        "env_params": {
            "frame_size": [36, 36],
            "color": False,
            "action_repeat": 1,
            "actions": ["LEFT", "RIGHT", "B"],
            **dict(env_params),
        },
    }
    return play_scores("ppo", Corridor(), episodes, values)


@pytest.fixture
def leaning(cli):
    """Make a checkpoint whose policy has these logits for LEFT, RIGHT and B."""

    @functools.cache
    def trained(*arguments):
        run = f"run-{trained.cache_info().currsize}"
        assert cli("train", "ppo", *TINY, *arguments, "--steps", 2, "--run-dir", run)[0] == 0
        return load_checkpoint(Path(run, "checkpoints/last.safetensors"))

    def make(name, logits, *arguments):
        saved = trained(*arguments)
        weights = {**saved.group("weights"), "action_net.bias": np.array(logits, np.float32)}
        save_checkpoint(Path(name), Checkpoint(saved.description, {"weights": weights}))
        return name

    return make


def test_with_no_checkpoint_it_learns_from_scratch():
    assert fmean(scores_of(120)[-20:]) > 330  # Chance is 133.


def test_fine_tuning_improves_a_checkpoint_and_frozen_does_not(leaning):
    start = leaning("a", [1, 0, 1])
    assert fmean(scores_of(120, weights_path=start)[-20:]) > 330
    assert fmean(scores_of(120, weights_path=start, frozen=True)[-40:]) < 130


@pytest.mark.parametrize("policy", ["cnn", "lstm"])
@pytest.mark.parametrize("turn", [3, 4])  # A turn ends inside a rollout, or with one.
def test_each_checkpoint_plays_and_trains_and_the_best_goes_on(leaning, monkeypatch, turn, policy):
    setting = ("--set", f"train_params.policy={policy}")
    paths = [
        leaning(name, logits, *setting) for name, logits in zip("abc", 30 * np.eye(3), strict=True)
    ]
    sizes, train = [], PPOLearner.train
    monkeypatch.setattr(
        PPOLearner,
        "train",
        lambda self: sizes.append(len(Samples.of(self.rollout_buffer))) or train(self),
    )
    scores = scores_of(3 * turn + 5, weights_path=paths, weights_choose_eps=turn)
    assert scores == [0] * turn + [400] * turn + [0] * turn + [400] * 5
    assert sizes == [4 * turn] * 3 + [16]


def test_the_bonuses_reach_the_learner(monkeypatch):
    paid = []
    monkeypatch.setattr(
        PPOLearner, "train", lambda self: paid.append(self.rollout_buffer.rewards.sum())
    )
    for kinds in ([], ["x"], ["obs"]):
        scores_of(5, {"exp_type": kinds, "exp_const": [1] * len(kinds)})
    assert min(paid[1:]) > paid[0] + 5


@pytest.mark.usefixtures("no_jobs")
def test_2018s_test_config_plays_once_its_weights_are_ours(cli):
    base, test = write("a.yaml", BASE), write("b.yaml", TEST)
    small = ("--games", "airstriker", "--steps", 2, "--set", "train_params.n_envs=1")
    cli("train", "ppo", "--config", base, write("c.yaml", TRAIN), *small, "--run-dir", "run")
    evaluate = ("evaluate", "ppo", "--config", base, test, "--games", "airstriker", "--steps", 9)
    for name in TEST["train_params"]["weights_path"]:
        Path(name).write_bytes(b"\x80\x03]q\x00.")
    assert "weights1.pkl is a pickle" in cli(*evaluate, "--run-dir", "out")[2]
    for name in TEST["train_params"]["weights_path"]:
        Path(name).write_bytes(Path("run/checkpoints/last.safetensors").read_bytes())
    assert cli(*evaluate, "--run-dir", "out")[0] == 0
