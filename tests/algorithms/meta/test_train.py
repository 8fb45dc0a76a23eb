import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sonic_agents.runs.checkpoints import load_checkpoint
from support.configs import write
from support.fleet import isolated
from support.runs import TINY, rows, same, settings, start, wait_for

pytestmark = pytest.mark.usefixtures("one_thread")

TESTS = Path(__file__).parents[2]
MAML = [
    *("train", "maml", "--games", "practice_small", "--device", "cpu", "--set", "log.video=false"),
    *settings(n_tasks=3, n_steps=12, n_traj1=1, n_traj2=1, batch_size=6, save_interval=1),
    *settings(lr_schedule="constant", log_interval=1),
    *settings("env_params", max_episode_steps=10, frame_size="[36,36]", action_repeat=1),
    *settings("env_params", exp_type="[x]", exp_const="[0.01]"),
]


def outcome(name):
    return load_checkpoint(Path(name, "checkpoints/last.safetensors")).group("weights")


@pytest.fixture
def alone(cli, no_workers):
    """The weights that this process reaches by itself in these steps."""

    def run(steps):
        assert cli(*MAML, "--steps", steps, "--run-dir", "alone", "--workers", 1)[0] == 0
        return outcome("alone")

    return run


def test_scores_before_and_after_adapting_are_logged(alone):
    alone(216)
    progress = rows(Path("alone/progress.csv"))
    assert [row["steps"] for row in progress] == ["72", "144", "216"]
    assert all(float(row["score_before"]) != float(row["score_after"]) for row in progress)


@pytest.mark.slow
def test_over_pyro_it_outlasts_losing_every_worker(fleet, cli, alone):
    def updates():
        return len(rows(Path("run/progress.csv"))) if Path("run/progress.csv").exists() else 0

    worker = fleet.worker()
    remote = ("--steps", "1M", "--run-dir", "run", "--workers", fleet.url)
    with start(*MAML, *remote, *settings(worker_wait=1, save_interval=0)) as learner:
        wait_for(lambda: updates() >= 2)
        worker.kill()
        err = learner.communicate()[1]
    assert learner.returncode == 1
    assert "no worker at pyro://" in err and "is whole" in err and "Traceback" not in err
    saved = updates()
    assert load_checkpoint(Path("run/checkpoints/last.safetensors")).description.steps == 72 * saved

    fleet.worker()
    resume, steps = ("train", "maml", "--resume", "--run-dir", "run"), 72 * (saved + 2)
    assert f"--workers {fleet.url}" in err  # The command that it printed to go on.
    assert cli(*resume, "--workers", fleet.url, *settings(worker_wait=60), "--steps", steps)[0] == 0
    assert same(outcome("run"), alone(steps))
    assert Path("run/episodes.csv").read_text() == Path("alone/episodes.csv").read_text()


@pytest.mark.slow
def test_on_a_ray_cluster_of_two_nodes(alone, stand_ins):
    pytest.importorskip("ray")
    script = [sys.executable, TESTS / "workers" / "ray_scenario.py"]
    # Ray keeps a token in the home folder, and its client's proxy forks, which gRPC gets wrong.
    variables = {"HOME": str(Path.cwd()), "GRPC_ENABLE_FORK_SUPPORT": "0"}
    variables["RAY_worker_niceness"] = "0"  # By default they would give way to every other test.
    result = subprocess.run(
        [*isolated(), *script, *MAML, "--steps", "144", "--run-dir", "ray"],
        env={**os.environ, **variables, "PYTHONPATH": os.pathsep.join([str(TESTS), *sys.path])},
        capture_output=True,
        text=True,
        timeout=400,
    )
    assert result.returncode == 0, result.stderr[-4000:]
    assert same(outcome("ray"), alone(144))


@pytest.mark.usefixtures("no_workers")
def test_it_starts_from_joint_ppo_but_not_from_rainbow(cli):
    cli("train", "ppo", *TINY, "--steps", 32, "--run-dir", "ppo", *settings(cnn="openai1"))
    cli("train", "rainbow", "--steps", 1, "--run-dir", "q", "--set", "log.video=false")
    reptile = ("train", "reptile", "--steps", 1, "--set", "log.video=false", "--checkpoint")
    still = settings(lr_meta=0, n_steps=4, n_tasks=1)
    assert cli(*reptile, "ppo/checkpoints/last.safetensors", *still, "--run-dir", "run")[0] == 0
    assert same(outcome("run"), outcome("ppo"))
    assert "of rainbow, not of reptile" in cli(*reptile, "q/checkpoints/last.safetensors")[2]


BASE_2018 = {
    "train_params": {
        **{"max_steps": 10**8, "lr": 2e-4, "lr_meta": 3e-4, "vf_coef": 0.5, "ent_coef": 0.01},
        **{"cliprange": 0.1, "gamma": 0.99, "lam": 0.95, "n_steps": 4500, "n_opt_epochs": 3},
        **{"batch_size": 4500, "max_grad_norm": 0.5, "n_traj1": 3, "n_traj2": 3},
        **{"meta_algo": "maml", "weights": "last.pt", "load_adam_params": "weight_stats"},
        "ep_info_len": None,
    },
    "env_params": {
        "exp_type": "x",
        "exp_const": 0.005,
        "color": False,
        "stack": 2,
        "scale_rew": True,
    },
    "log": {
        "log": True,
        "log_interval": 2,
        "save_interval": 7,
        "log_dir": "logs",
        "save_last": True,
    },
}
LOCAL_TEST_2018 = {
    "train_params": {"max_steps": 500_000, "weights": "last.pt"},
    "env_params": {"game_states": "validation.csv", "max_episode_steps": 4500},
    "log": {"log": False, "log_dir": None},
}


@pytest.mark.usefixtures("no_workers")
def test_2018s_files_mean_what_they_meant(cli):
    base, test = write("a.yaml", BASE_2018), write("b.yaml", LOCAL_TEST_2018)
    code, out, err = cli("config", "reptile", "--config", base)
    train, env, log = yaml.safe_load(out).values()
    assert (code, err.count("the command line wins: reptile")) == (0, 1)
    assert (train["weights_path"], train["adam_stats"], train["lr_meta"]) == (
        [],
        "weight_stats",
        3e-4,
    )
    assert (train["log_interval"], train["save_interval"], train["clip_value"]) == (2, 7, True)
    assert (env["frame_size"], len(env["actions"]), env["reward_scale"]) == ([84, 84], 7, 0.01)
    assert (log["recent_episodes"], log["keep_checkpoints"], log["log_dir"]) == (None, 0, "logs")

    _, out, err = cli("config", "maml", "--test-time", "--config", base, test)
    train, env, _ = yaml.safe_load(out).values()
    assert (train["weights_path"], env["budget"]) == (["last.pt"], 500_000)
    assert err.count("come from meta_2018.yaml") == err.count("\n") == 2
    assert "should be maml or reptile" in cli("config", "maml", *settings(meta_algo="es"))[2]
    assert "n_traj2" in cli("config", "maml", *settings(n_traj2=0))[2]

    short = (*settings(n_steps=4, n_tasks=1), "--games", "practice_easy", "--steps", 1)
    assert cli("train", "maml", "--config", base, *short)[0] == 0
    assert [path.name for path in Path("logs").glob("*/checkpoints/*")] == ["last.safetensors"]
