import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from sonic_agents.bench import pool as pool_benchmark
from support.runs import COMMAND, TINY


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("trian ppo", "Did you mean train?"),
        ("train pop", "Did you mean ppo?"),
        ("train", "required: AGENT"),
        ("train ppo --steps lots", "--steps: train_params.max_steps is 'lots'"),
        ("train ppo --steps 0", "greater than or equal to 1"),
        ("train ppo --set lr", "write section.key=value"),
        ("train ppo --set log=x", "write section.key=value"),
        ("train ppo --config ppo_2019.yaml", "Did you mean ppo_2018.yaml?"),
        ("train ppo --exp_name ../up", "plain name"),
        ("train ppo --run-dir /dev/null/run", "is not a folder"),
        ("roms import nowhere", "does not exist"),
        ("bench --rounds 0", "at least 1"),
        ("bench --against nowhere", "is not a checkout"),
        ("doctor --steps 1M", "at most 4500"),
        ("levels Dashr-Genesis", "Did you mean Dasher-Genesis?"),
        ("levels Sonic", "games are SonicTheHedgehog-Genesis, "),
        ("levels practice_smal", "Did you mean practice_small.csv?"),
        ("train ppo --games airstriker --state Level1", "not both"),
        ("train ppo --state DuneZone.Act9", "Did you mean DuneZone.Act"),
        ("evaluate jerk --run-dir out", "--games LIST, or --game and --state"),
        ("evaluate jerk --state MarbleZone.Act1 --run-dir out", "Add: --game SonicTheHedgehog-G"),
        (
            "evaluate jerk --game Dasher-Genesis --run-dir o --set env_params.scenario=x",
            "unknown key",
        ),
    ],
)
def test_a_mistake_exits_2_with_one_message(cli, arguments, message):
    code, out, err = cli(*arguments.split())
    assert (code, out, err.count("\n"), message in err) == (2, "", 1, True), err


def test_without_roms_training_says_what_is_missing_and_starts_nothing(cli):
    code, _, err = cli("train", "ppo", "--games", "train_large.csv")
    assert code == 2
    assert "SonicTheHedgehog-Genesis, SonicTheHedgehog2-Genesis, SonicAndKnuckles3-Genesis" in err
    assert "roms import" in err and "sonic-agents train ppo" in err
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("arguments", [["levels", "all.csv"], ["config", "ppo"], ["roms", "list"]])
def test_light_commands_import_neither_torch_nor_the_emulator(arguments):
    script = (
        "import sys; from sonic_agents.cli.main import main; assert main(sys.argv[1:]) == 0;"
        "print({'torch', 'stable_retro'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script, *arguments]).endswith(b"set()\n")


def test_a_terminal_gets_a_progress_bar():
    ours, theirs = pty.openpty()
    command, shown = [*COMMAND, "train", "ppo", *TINY, "--steps", "400"], b""
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": "100", "PYTHONUTF8": "1"}
    with subprocess.Popen(
        command, stderr=theirs, stdout=subprocess.DEVNULL, env=environment
    ) as run:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    assert run.returncode == 0
    assert all(word in shown.decode() for word in ("━", "/400 steps", "steps/s", "score", "left"))


@pytest.mark.usefixtures("no_workers")
@pytest.mark.slow
def test_bench_measures_every_part_beside_the_baseline(cli, one_thread):
    code, out, err = cli("bench", "--json", "--steps", 32, "--envs", 1, "--rounds", 1)
    assert code == 0, err
    result = json.loads(out)
    speeds = result["steps_per_second"]
    assert set(speeds) == {
        *("environment", "bonuses", "inference", "training", "stock_training"),
        *("random_in_process", "random_over_socket", "emulation", "updates", "limit"),
    }
    seconds = sum(1 / speeds[part] for part in ("emulation", "inference", "updates"))
    assert result["device"] != "cpu" or speeds["limit"] == pytest.approx(result["cores"] / seconds)
    assert result["limit_share"] == pytest.approx(speeds["training"] / speeds["limit"])
    assert list(result["scaling"]["steps_per_second"]) == ["1", "2"]
    assert result["speedup"] == pytest.approx(speeds["training"] / speeds["stock_training"])
    env = result["env"]["steps_per_second"]
    assert result["env"]["level"].startswith("Dasher")
    assert result["env"]["speedup"] == pytest.approx(env["make_env"] / env["stock_env"])
    assert result["env"]["vector_speedup"] == pytest.approx(
        env["make_vec_env"] / env["stock_vector"]
    )
    dqn = result["dqn"]["steps_per_second"]
    assert result["dqn"]["speedup"] == pytest.approx(dqn["dqn"] / dqn["stock_dqn"])
    assert result["dqn"]["rainbow_cost"] == pytest.approx(dqn["dqn"] / dqn["rainbow"])
    assert 0 < result["dqn"]["full_buffer"]["rainbow_2018"]["share"] < 1
    assert set(result["workers"]["pools"]) == {"Local", "Pyro5"}
    assert all(0 < pool["overhead"] < 1 for pool in result["workers"]["pools"].values())
    assert 0 < result["es"]["episode_share"] < 1


def test_the_benchmarks_own_workers_stop_without_a_word(capfd):
    with pool_benchmark.pyro_workers(1) as url:
        assert url.startswith("pyro://127.0.0.1:")
    assert capfd.readouterr().err == ""


@pytest.mark.slow
def test_bench_times_another_checkouts_own_code(cli, tmp_path):
    """The other checkout here is a stub, whose log says 1,000 steps in 4 seconds."""
    package = tmp_path / "old" / "agents" / "sonic_agents"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text(
        "import pathlib, sys; run = pathlib.Path(sys.argv[sys.argv.index('--run-dir') + 1]);"
        "run.mkdir(); (run / 'progress.csv').write_text('steps,seconds\\n500,9\\n1500,13\\n')"
    )
    code, out, err = cli("bench", "--against", "old", "--json", "--steps", 1, "--rounds", 1)
    assert code == 0, err
    result = json.loads(out)["against"]
    assert result["steps_per_second"]["other_checkout"] == 250
    assert result["speedup"] == pytest.approx(result["steps_per_second"]["this_package"] / 250)


def test_levels_lists_a_games_levels_as_a_list_that_reads_back(cli):
    code, out, _ = cli("levels", "sonicthehedgehog-genesis-v0")
    assert (code, out.splitlines()[1]) == (0, "SonicTheHedgehog-Genesis,GreenHillZone.Act1")
    Path("mine.csv").write_text(cli("levels", "Dasher-Genesis")[1])
    assert cli("levels", "mine.csv")[1].count("Dasher-Genesis,") == 30


def test_game_and_state_choose_one_level_to_train_and_to_evaluate(cli, one_thread):
    tiny = TINY[2:]  # Without its --games.
    assert (
        cli("train", "ppo", *tiny, "--game", "Airstriker-Genesis", "--steps", 2, "--run-dir", "a")[
            0
        ]
        == 0
    )
    assert Path("a/levels.csv").read_text().split() == ["game,state", "Airstriker-Genesis,Level1"]
    assert cli("train", "ppo", "--resume", "--run-dir", "a", "--state", "DuneZone.Act1")[0] == 2
    code, out, _ = cli(
        "evaluate", "jerk", "--state", "dunezone.seed7", "--steps", 5, "--run-dir", "b"
    )
    assert (code, out.splitlines()[1].split()[:2]) == (0, ["Dasher-Genesis", "DuneZone.Seed7"])
