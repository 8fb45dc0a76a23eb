"""Training, resuming, playing and recording through the command. Evolution has its own tests."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest

from sonic_agents import registry
from sonic_agents.machine import bundled
from sonic_agents.runs.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from support.runs import play_scores, rows, same, settings, start, wait_for
from support.toys import Corridor

pytestmark = pytest.mark.usefixtures("one_thread")

SHORT = [
    *("--games", "practice_small", "--device", "cpu", "--set", "log.video=false"),
    *settings("env_params", max_episode_steps=8, frame_size="[36,36]", action_repeat=1),
    *settings(log_interval=1, save_interval=1),
]
BONUS = settings("env_params", exp_type="[x]", exp_const="[0.01]")
Q_LEARNING = settings(learning_starts=10, steps_per_update=4, batch_size=4, buffer_size=200)
PPO = settings(n_steps=8, batch_size=8)
MODEL_BIAS = "layers.0.bias"
MODEL = settings(learning_starts=10, decisions_per_update=12, batch_size=5, sequence_length=3)
# Settings for training and playing, for training alone, and the keys of the learning rates.
CASES = {
    "rainbow": (Q_LEARNING, [*BONUS, *settings(n_envs=2, round_steps=16)], "lr"),
    "actor-critic": ([], BONUS, "lr"),
    "maml": (PPO, [*BONUS, *settings(n_tasks=1, n_traj1=1, n_traj2=1)], "lr_meta"),
    "a3c": (settings(n_steps=4), [*BONUS, *settings(round_gradients=2)], "lr"),
    "dads": (settings(skills=2), [*PPO, *settings(n_envs=2, turn_decisions=2)], "lr model_lr"),
    "dreamer": ([*MODEL, *settings(recurrent_size=16)], BONUS, "lr actor_lr"),
    "mb-mpo": (MODEL, BONUS, "lr lr_meta"),
}


def last(name):
    return load_checkpoint(Path(name, "checkpoints", "last.safetensors"))


def adam_steps(checkpoint, group):
    return max(value.max() for key, value in checkpoint.group(group).items() if "/step" in key)


def command(agent, name, steps, *more):
    arguments = (*SHORT, *CASES[agent][0], *CASES[agent][1], *more)
    return ("train", agent, *arguments, "--steps", steps, "--run-dir", name)


@pytest.mark.parametrize("agent", registry.SPECS)
def test_each_agent_has_a_preset_and_an_image(cli, agent):
    names = (agent, registry.family_of(agent))
    has_preset = any((bundled.CONFIGS / f"{name}.yaml").exists() for name in names)
    assert has_preset or not registry.find_agent(agent).trains
    assert cli("config", agent)[0] == cli("config", agent, "--test-time")[0] == 0
    root = Path(__file__).parents[2]
    make = ["make", "-C", root, "image", f"AGENT={agent}", "DOCKER=echo"]
    words = subprocess.check_output(make, text=True).split("\nbuild ")[-1].split()
    dockerfile = (root / words[words.index("-f") + 1]).read_text()
    assert f'"play", "{agent}"' in dockerfile or f"AGENT={agent}" in words


@pytest.mark.parametrize("agent", CASES)
@pytest.mark.usefixtures("no_workers", "no_jobs")
def test_train_resume_evaluate_and_record(cli, agent):
    for name, more in {"a": (), "b": ("--eval-games", "practice_easy"), "c": ("--seed", 1)}.items():
        code, _, err = cli(*command(agent, name, 48, *more))
        assert code == 0, err
    first = last("a")
    assert same(first.group("weights"), last("b").group("weights"))
    assert not same(first.group("weights"), last("c").group("weights"))
    assert len(rows(Path("b/eval.csv"))) == 1 and Path("b/checkpoints/best.safetensors").exists()

    still = settings(**dict.fromkeys(CASES[agent][2].split(), 0))
    assert cli("train", agent, "--resume", "--run-dir", "b", "--steps", 49, *still)[0] == 0
    kept = last("b").group("weights")  # A skill's heading is a running mean of what it does.
    assert all((kept[k] == v).all() for k, v in first.group("weights").items() if k != "headings")
    assert cli("train", agent, "--resume", "--run-dir", "a", "--steps", 96)[0] == 0
    assert not same(first.group("weights"), last("a").group("weights"))
    for group in ["adam"] + ["dynamics_adam"] * (agent == "dads"):  # Afresh, it would count alike.
        assert adam_steps(last("a"), group) >= 1.5 * adam_steps(first, group) > 0
    if agent == "dads":  # With no learning rate, its model is the one that was restored.
        assert (
            last("b").group("dynamics")[MODEL_BIAS] == first.group("dynamics")[MODEL_BIAS]
        ).all()
    if agent in ("rainbow", "actor-critic"):  # A task's counts end with it.
        assert sum(table.sum() for table in last("a").group("counts").values()) == 96
    assert rows(Path("a/progress.csv"))[-1]["steps"] == "96"

    paths = [f"{name}/checkpoints/last.safetensors" for name in "ac"]
    short = ("--set", "env_params.max_episode_steps=8")
    code, _, err = cli(
        *("evaluate", agent, "--checkpoint", *paths, "--games", "practice_easy", "--steps", 40),
        *("--run-dir", "out", *short, *settings(weights_choose_eps=1), *CASES[agent][0]),
    )
    assert code == 0, err
    assert rows(Path("out/scores.csv"))[0]["episodes"] == "4"  # A reset costs a step.
    assert cli("record", "--checkpoint", paths[0], *short, "--out", "a.gif")[0] == 0
    assert Path("a.gif").read_bytes().startswith(b"GIF")


@pytest.mark.parametrize("agent", ["rainbow", "maml"])  # On emulators, and on workers.
@pytest.mark.usefixtures("no_workers")
def test_a_signal_saves_and_the_run_goes_on(cli, agent):
    with start(*command(agent, "run", "1M")) as process:
        wait_for(lambda: any(Path("run/checkpoints").glob("step-*")))
        process.send_signal(signal.SIGTERM)
        assert "To go on" in process.communicate()[1]
    steps = last("run").description.steps
    assert (process.returncode, steps > 0) == (143, True)
    assert cli("train", agent, "--resume", "--run-dir", "run", "--steps", steps + 16)[0] == 0
    logged = [int(row["steps"]) for row in rows(Path("run/progress.csv"))]
    assert logged == sorted(set(logged)) and logged[-1] >= steps + 16


@pytest.mark.parametrize(
    ("agent", "bias", "params"),
    [
        ("actor-critic", "actor.bias", {"gamma": 0, "lr": 0.003}),
        ("rainbow", "advantage.bias", {"learning_starts": 0, "steps_per_update": 1, "gamma": 0}),
    ],
)
def test_at_test_time_it_takes_the_best_checkpoint_and_learns_unless_frozen(
    cli, agent, bias, params
):
    small = settings("env_params", actions="[LEFT,RIGHT,B]")
    plain = ["--config", "dqn.yaml"] * (agent == "rainbow")
    assert cli(*command(agent, "run", 8, *small, *plain))[0] == 0
    saved = last("run")

    def leaning(name, logits):
        weights = {**saved.group("weights"), bias: np.float32(logits)}
        save_checkpoint(Path(name), Checkpoint(saved.description, {"weights": weights}))
        return name

    def scores(episodes, paths, **more):
        quiet = {"epsilon_end": 0, "batch_size": 8} if agent == "rainbow" else {}
        values = {"weights_path": paths, "weights_choose_eps": 2, **params, **quiet, **more}
        return play_scores(agent, Corridor(), episodes, {"train_params": values})

    sure = [leaning(name, logits) for name, logits in zip("abc", 99 * np.eye(3), strict=True)]
    assert scores(8, sure) == [0, 0, 400, 400, 0, 0, 400, 400]
    unsure = leaning("d", [0.5, 0, 0.5])
    more = {"epsilon_end": 0.1} if agent == "rainbow" else {}
    assert np.mean(scores(60, unsure, **more)[-20:]) > 300
    assert np.mean(scores(60, unsure, frozen=True, **more)[-20:]) < 160
