import json
import os
import pty
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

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
        ("train ppo --run-dir /dev/null/run", "Not a directory"),
        ("roms import nowhere", "does not exist"),
        ("bench --rounds 0", "at least 1"),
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


def test_doctor_plays_each_game_and_finds_a_broken_one(cli, stand_ins, store):
    code, out, _ = cli("doctor")
    assert (code, out.count("on a stand-in ROM")) == (0, 3)
    assert "ok    Airstriker-Genesis/Level1 plays" in out
    (store / "SonicTheHedgehog2-Genesis-v0" / "rom.md").write_text("broken")
    code, out, _ = cli("doctor")
    assert (code, "FAIL  SonicTheHedgehog2-Genesis" in out) == (1, True)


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
    dqn = result["dqn"]["steps_per_second"]
    assert result["dqn"]["speedup"] == pytest.approx(dqn["dqn"] / dqn["stock_dqn"])
    assert result["dqn"]["rainbow_cost"] == pytest.approx(dqn["dqn"] / dqn["rainbow"])
    assert 0 < result["dqn"]["full_buffer"]["rainbow_2018"]["share"] < 1
    assert set(result["workers"]["pools"]) == {"Local", "Pyro5"}
    assert all(0 < pool["overhead"] < 1 for pool in result["workers"]["pools"].values())
    assert 0 < result["es"]["episode_share"] < 1
