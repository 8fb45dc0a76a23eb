"""A score belongs to everything that made it."""

import gzip
import json
import shutil
import sys
from pathlib import Path

import pytest
import torch

from sonic_agents.errors import UserError
from sonic_agents.evaluation.protocol import Evaluation, evaluate
from sonic_agents.games.catalog import Level
from sonic_agents.machine import gpus
from sonic_agents.reports.folders import evaluation_episodes
from sonic_agents.reports.groups import read_groups
from sonic_agents.runs import fingerprints
from sonic_agents.runs.resolving import resolve
from support.consoles import lua_game
from support.runs import rows

AGENT = """
import pathlib
from helpers.early import BUTTONS

def play(env, config, checkpoints):
    env.reset()
    import late
    exec(config.agent_params.get("first", ""))
    while True:
        if any(env.step(BUTTONS)[2:4]):
            env.reset()
"""
SHORT = ("--steps", 25, "--set", "env_params.max_episode_steps=10", "--jobs", 1)


@pytest.fixture
def score(cli, own_games, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    lua_game(own_games)
    Path("helpers").mkdir()
    Path("helpers/early.py").write_text("BUTTONS = [0] * 12\n")
    Path("author.py").write_text(AGENT)
    for name in ("late.py", "unrelated.py"):
        Path(name).write_text("\n")
    arguments = ("--games", "Mine-Genesis/Level1", "--run-dir", "out", *SHORT)
    yield lambda *more: cli("evaluate", "author:play", *arguments, *more)
    for name in ("author", "helpers", "helpers.early"):
        sys.modules.pop(name, None)


def test_each_edit_is_refused_by_name_and_no_other_is(score, own_games, tmp_path, monkeypatch):
    package = shutil.copytree(fingerprints.PACKAGE / "algorithms/scripted", tmp_path / "package")
    monkeypatch.setattr(fingerprints, "PACKAGE", package)
    assert "40.0" in score()[1]
    game = own_games / "Mine-Genesis"
    edits = {
        Path("author.py"): "the module author",
        Path("helpers/early.py"): "the module helpers.early",
        Path("late.py"): "the module late",
        package / "jerk.py": "the package's jerk.py",
        game / "pay.lua": "pay.lua of Mine-Genesis",
        game / "scenario.json": "the scenario of Mine-Genesis",
        game / "data.json": "data.json of Mine-Genesis",
        game / "rom.md": "the ROM of Mine-Genesis",
        game / "Level1.state": "the save state of Mine-Genesis/Level1",
    }
    for path, name in edits.items():
        old = path.read_bytes()
        if path.suffix == ".state":  # It must still load, so it keeps its size.
            path.write_bytes(gzip.decompress(old)[:-1] + b"!")
        else:
            path.write_bytes(old + b"\n")
        code, out, err = score()
        assert (code, out, f"{name} has changed" in err) == (2, "", True), err
        path.write_bytes(old)
    Path("unrelated.py").write_text("x = 1")
    state = game / "Level1.state"
    state.write_bytes(gzip.decompress(state.read_bytes()))
    code, out, err = score()
    assert (code, "Skipping 1" in err, "40.0" in out) == (0, True, True), err


def test_an_edit_between_two_trials_keeps_the_first_and_stops_the_second(score):
    edit = (
        "agent_params.first=\"pathlib.Path('helpers/early.py').write_text('BUTTONS = [1] * 12')\""
    )
    code, _, err = score("--seeds", 2, "--set", edit)
    assert (code, "the module helpers.early has changed" in err) == (2, True), err
    assert [row["seed"] for row in rows(Path("out/scores.csv"))] == ["0"]


def test_a_folder_with_no_score_goes_on_once_the_fault_is_mended(score, own_games):
    (own_games / "Mine-Genesis/pay.lua").write_text("function paid() return 1 end")
    assert score()[0] == 2
    lua_game(own_games)
    assert "40.0" in score()[1]


def test_code_that_a_plain_import_would_not_find_counts_too(score):
    Path("lib").mkdir()
    paths = [Path("lib/unrelated.py"), Path("lib/script.py")]
    for path in paths:
        path.write_text("x = 1")
    code = "import sys, runpy; sys.path.insert(0, 'lib'); import unrelated; "
    setting = ("--set", f"agent_params.first=\"{code}runpy.run_path('lib/script.py')\"")
    assert score(*setting, "--seeds", 2)[0] == 0
    for path in paths:
        path.write_text("x = 2")
        assert f"{path} has changed" in score(*setting)[2]


@pytest.mark.usefixtures("no_jobs")
@pytest.mark.parametrize(
    ("reading", "name"),
    [
        ("(checkpoints[0] / 'deep/button.txt').read_text()", "checkpoints was"),
        ("open('model/deep/button.txt').read()", "the data in model/deep/button.txt has changed"),
        ("__import__('numpy').loadtxt('model/deep/button.txt')", "button.txt has changed"),
    ],
)
def test_a_folder_checkpoint_and_an_agents_data_count_by_content(score, reading, name):
    (button := Path("model/deep/button.txt")).parent.mkdir(parents=True)
    button.write_text("7")
    more = ["--set", f"agent_params.first=\"{reading}; open('log.txt', 'a').write('x')\""]
    more += ["--checkpoint", "model"] * ("checkpoints" in reading)
    assert score(*more, "--seeds", 2)[0] == 0  # What the agent writes is not its data.
    assert "Skipping 2" in score(*more, "--seeds", 2)[2]
    button.write_text("6")
    code, out, err = score(*more, "--seeds", 2)
    assert (code, out, name in err) == (2, "", True), err


@pytest.mark.usefixtures("no_jobs")
@pytest.mark.parametrize(
    "code",
    [
        "import torch; torch.save(config.train_params.seed, 'a.pt'); torch.load('a.pt')",
        "import glob; p = pathlib.Path('tb', str(len(glob.glob('tb/*')))); p.mkdir(parents=True)",
    ],
)
def test_what_an_agent_makes_is_not_its_data(score, code):
    for seeds in (3, 4):
        status, _, err = score("--set", f'agent_params.first="{code}"', "--seeds", seeds)
        assert status == 0, err


@pytest.mark.usefixtures("no_jobs")
@pytest.mark.parametrize("look", ["pathlib.Path('w').exists()", "import os; os.path.isfile('w')"])
def test_a_file_that_the_agent_looked_for_in_vain_counts_once_it_is_there(score, look):
    assert score("--set", f'agent_params.first="{look}"')[0] == 0
    Path("w").touch()
    assert "the data in w has changed" in score("--set", f'agent_params.first="{look}"')[2]


def test_scores_under_other_rewards_are_not_seeds_of_one_row(score, own_games):
    for seed, pay in enumerate((1, 1, 5)):
        lua_game(own_games, f"return {pay}")
        assert score("--seed", seed, "--run-dir", f"all/{seed}")[0] == 0
    assert [len(group.folders) for group in read_groups([Path("all")])[1]] == [2, 1]


def test_a_renamed_folder_is_followed(score):
    rename = "pathlib.Path('out').exists() and pathlib.Path('out').rename('kept')"
    code, out, err = score("--seeds", 2, "--set", f'agent_params.first="{rename}"')
    assert (code, "has been renamed" in err, Path("out").exists()) == (0, True, False), err
    assert [row["score"] for row in rows(Path("kept/scores.csv"))] == ["40", "40"]
    assert "kept/scores.csv" in out


def test_resaved_scores_go_on_and_a_sorted_monitor_is_read_in_the_order_of_play(score):
    score()
    monitor, scores = Path("out/Mine-Genesis/Level1/0/monitor.csv"), Path("out/scores.csv")
    monitor.write_text("r;l;t\n90,5;4;2,5\n7;10;0,25\n")
    episodes = evaluation_episodes(Path("out"))
    assert episodes[["steps", "score"]].values.tolist() == [[11, 7], [16, 90.5]]
    noted = "game;state;seed;episodes;steps;score;note\nMine-Genesis;Level1;0;2;25;40,0;mine\n"
    scores.write_text(noted)
    assert score("--seeds", 2)[0] == 0
    assert [row["score"] for row in rows(scores)] == ["40", "40"]
    assert Path("out/resaved-1-scores.csv").read_text() == noted


def test_each_job_gets_a_device_and_another_kind_of_device_is_refused(score):
    def on(*devices):
        config = resolve("author:play", []).changed("env_params", budget=2)
        note = "open('devices', 'a').write(config.train_params.device + ' ')"
        config = config.model_copy(update={"agent_params": {"first": note}})
        levels = [Level("Mine-Genesis", "Level1")]
        evaluate(Evaluation("author:play", config, levels, 2, devices=devices), Path("out"), 8)

    on("cuda:0", "cuda:1")
    assert sorted(Path("devices").read_text().split()) == ["cuda:0", "cuda:1"]
    on("cuda:2")
    assert json.loads(Path("out/evaluation.json").read_text())["devices"][-1] == "cuda:2"
    with pytest.raises(UserError, match="device was cuda, and is now cpu"):
        on("cpu")


@pytest.mark.parametrize(
    ("device", "gibibytes", "jobs", "expected"),
    [
        ("auto", [80, 80], 3, [0, 1, 0]),
        ("cuda", [3, 1, 7], 16, [0, 2, 2, 2]),
        ("cuda:1", [80, 5], 4, [1, 1]),
        ("cuda", [0.5, 1], 4, [1]),
    ],
)
def test_jobs_are_spread_over_gpus_and_limited(monkeypatch, device, gibibytes, jobs, expected):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gibibytes))
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda gpu: (gibibytes[gpu] * 2**30, 0))
    assert gpus.job_devices(device, jobs) == [f"cuda:{gpu}" for gpu in expected]
    assert gpus.job_devices("cpu", jobs) == ["cpu"] * jobs
