"""What every agent that trains must do, through the command."""

import signal
from pathlib import Path

import numpy as np
import pytest

from sonic_agents.registry import AGENTS
from sonic_agents.runs.checkpoints import Checkpoint, load_checkpoint, save_checkpoint
from support.runs import play_scores, rows, same, settings, start, wait_for
from support.toys import Corridor

pytestmark = pytest.mark.usefixtures("one_thread")

SHORT = [
    *("--games", "practice_small", "--device", "cpu", "--set", "log.video=false"),
    *settings("env_params", max_episode_steps=8, frame_size="[36,36]"),
    *settings("env_params", exp_type="[x]", exp_const="[0.01]"),
    *settings(log_interval=1, save_interval=1),
]
LEARNS_SOON = {
    "rainbow": settings(learning_starts=10, steps_per_update=4, batch_size=4, buffer_size=200),
    "actor-critic": [],
    **dict.fromkeys(("maml", "reptile"), settings(n_steps=8, batch_size=8)),
}
TRAINING = {
    "rainbow": settings(n_envs=2, round_steps=16),
    "actor-critic": [],
    **dict.fromkeys(("maml", "reptile"), settings(n_tasks=1, n_traj1=1, n_traj2=1)),
}


def last(name):
    return load_checkpoint(Path(name, "checkpoints", "last.safetensors"))


def command(agent, name, steps, *more):
    arguments = (*SHORT, *LEARNS_SOON[agent], *TRAINING[agent], *more)
    return ("train", agent, *arguments, "--steps", steps, "--run-dir", name)


def test_each_agent_is_covered_and_has_an_image():
    assert {name for name, agent in AGENTS.items() if agent.train} == {"ppo", *TRAINING}
    for name in TRAINING:
        assert (Path(__file__).parents[2] / "docker" / f"{name}.Dockerfile").is_file()


@pytest.mark.parametrize("agent", TRAINING)
def test_train_resume_evaluate_and_record(cli, agent):
    for name, more in {"a": (), "b": ("--eval-games", "practice_easy"), "c": ("--seed", 1)}.items():
        code, _, err = cli(*command(agent, name, 48, *more))
        assert code == 0, err
    first = last("a")
    assert same(first.group("weights"), last("b").group("weights"))
    assert not same(first.group("weights"), last("c").group("weights"))
    assert len(rows(Path("b/eval.csv"))) == 1 and Path("b/checkpoints/best.safetensors").exists()

    still = settings(**{"lr_meta" if agent in ("maml", "reptile") else "lr": 0})
    assert cli("train", agent, "--resume", "--run-dir", "b", "--steps", 49, *still)[0] == 0
    assert same(first.group("weights"), last("b").group("weights"))
    assert cli("train", agent, "--resume", "--run-dir", "a", "--steps", 96)[0] == 0
    assert not same(first.group("weights"), last("a").group("weights"))
    if agent in ("rainbow", "actor-critic"):  # A task's counts end with it.
        assert sum(table.sum() for table in last("a").group("counts").values()) == 96
    assert rows(Path("a/progress.csv"))[-1]["steps"] == "96"

    paths = [f"{name}/checkpoints/last.safetensors" for name in "ac"]
    short = ("--set", "env_params.max_episode_steps=8")
    code, _, err = cli(
        *("evaluate", agent, "--checkpoint", *paths, "--games", "practice_easy", "--steps", 40),
        *("--run-dir", "out", *short, *settings(weights_choose_eps=1), *LEARNS_SOON[agent]),
    )
    assert code == 0, err
    assert rows(Path("out/scores.csv"))[0]["episodes"] == "5"
    assert cli("record", "--checkpoint", paths[0], *short, "--out", "a.gif")[0] == 0
    assert Path("a.gif").read_bytes().startswith(b"GIF")


@pytest.mark.parametrize("agent", TRAINING)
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
