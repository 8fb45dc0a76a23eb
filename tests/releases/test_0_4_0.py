"""What release 0.4.0 stored, and the names that its manual showed. See write_fixtures.py."""

import json
import pkgutil
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import sonic_agents
from sonic_agents.errors import UserError
from sonic_agents.evaluation.maps import read_map
from sonic_agents.evaluation.scores import ScoreFolder
from sonic_agents.games.catalog import Level
from sonic_agents.runs.checkpoints import flatten, load_checkpoint
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.generations import Generations
from sonic_agents.sweeps.folder import SweepFolder
from support.runs import rows
from support.tiny_runs import TinyRuns

STORED = Path(__file__).with_name("0.4.0")
AGENTS = sorted(path.name for path in (STORED / "runs").iterdir())
OWN_ENCODER = "parts:Plain"
SONIC = "SonicTheHedgehog-Genesis"
SWEEP = [
    *("sweep", "bandit:SPEC", "--run-dir", "sweep", "--steps", 30, "--eval-steps", 22),
    *("--games", "practice_easy.csv", "--eval-games", "Dasher-Genesis/DuneZone.Act3"),
    *("--jobs", 1, "--set", "env_params.max_episode_steps=10"),
]
GRID = ("--grid", "train_params.greed=0.2,0.9")
NAMES = {
    "": "Agent AgentConfig AgentParams AgentSpec Setup Transition evaluate load_agent make_env "
    "make_sb3_vec_env make_vec_env train",
    ".agent": "Figures Groups MemoryNeeds",
    ".config.env": "EnvParams",
    ".contest.client": "connect",
    ".contest.contestant": "BudgetSpent",
    ".envs.exploration": "Exploration",
    ".envs.mixup": "Mixup",
    ".envs.pads": "buttons_of",
    ".envs.pool": "EnvPool",
    ".envs.wrappers": "AllowBacktracking DiscreteActions ExplorationBonus RecordScore "
    "RepeatActions SampleLevels ScaleReward ShapeReward ShrinkFrames StackFrames Tally wrap",
    ".errors": "ArgumentError RunError UserError",
    ".loops.training": "train_until_done",
    ".machine.threads": "threads",
    ".networks.encoders": "make_encoder",
    ".networks.state": "get_groups set_groups",
    ".ppo.agent": "SPEC",
}


@pytest.fixture(autouse=True)
def stored(monkeypatch, one_thread):
    """A copy in the working folder, where its ROM store is the test's."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    shutil.copytree(STORED, ".", dirs_exist_ok=True)
    yield
    for name in ("bandit", "parts"):
        sys.modules.pop(name, None)


def test_the_names_in_its_manual_can_be_imported():
    for module, names in NAMES.items():
        found = pkgutil.resolve_name(f"sonic_agents{module}:")
        assert [name for name in names.split() if not hasattr(found, name)] == []


@pytest.mark.parametrize("agent", AGENTS)
def test_a_checkpoint_plays_with_its_weights(agent):
    checkpoint = load_checkpoint(Path("runs", agent))
    cnn = checkpoint.description.settings["train_params"]["cnn"]
    loaded = sonic_agents.load_agent(f"runs/{agent}", settings={"train_params.cnn": cnn})
    assert loaded.act(np.zeros((224, 320, 3), np.uint8)).shape == (12,)
    np.testing.assert_equal(loaded.agent.get_state()["weights"], checkpoint.group("weights"))


@pytest.mark.parametrize("agent", AGENTS)
def test_a_run_resumes(agent, monkeypatch, no_workers):
    folder = Path("runs", agent)
    old = load_checkpoint(folder / "checkpoints/last.safetensors")
    steps = old.description.steps + 48
    TinyRuns(monkeypatch).train(
        agent, {}, run_dir=folder, resume=True, steps=steps, allow=[OWN_ENCODER]
    )
    new = load_checkpoint(folder / "checkpoints/last.safetensors")
    assert new.description.steps >= steps
    assert flatten(old.groups).keys() <= flatten(new.groups).keys()
    counts = [name for name in old.group("adam") if name.endswith("/step")]
    assert all(new.group("adam")[name] > old.group("adam")[name] for name in counts)
    for log in ("progress.csv", "episodes.csv"):
        before, after = rows(STORED / folder / log), rows(folder / log)
        assert len(after) > len(before)
        assert [{name: row[name] for name in before[0]} for row in after[: len(before)]] == before


def test_a_checkpoint_of_format_2_knows_its_range_of_levels():
    description = load_checkpoint(Path("runs/ppo")).description
    levels = [Level("Dasher-Genesis", "MeadowZone.Seed0-1000")]
    assert (description.format, description.levels) == (2, levels)


def test_the_checkpoint_of_a_users_agent_plays():
    folder = "sweep/training/greed=0.9/seed-0"
    loaded = sonic_agents.load_agent(folder, "bandit:SPEC")
    assert loaded.act(np.zeros((224, 320, 3), np.uint8)).shape == (12,)
    assert (loaded.agent.greed, loaded.agent.table[1].sum()) == (0.9, 15)  # 30 steps, in twos.


@pytest.mark.parametrize("agent", ["ga", "es", "cerl", "reward-evolution"])
def test_an_individual_replays_to_its_score(agent, cli):
    records = Generations(Path("runs", agent))
    generation = records.numbers()[-1]
    scores = [each.score for each in records.read(generation).individuals]
    best = f"{generation}:{np.argmax(scores)}"
    code, out, err = cli(
        *("record", "--run-dir", f"runs/{agent}", "--individual", best),
        *("--allow", OWN_ENCODER, "--out", "best.bk2"),
    )
    assert code == 0, err
    assert max(scores) > 0 and out.endswith(f"score {max(scores):,.1f}\n")


def test_a_finished_sweep_ranks_again(cli, no_jobs):
    Path("sweep/ranking.csv").unlink()
    code, _, err = cli(*SWEEP, *GRID)
    assert code == 0, err
    before, after = rows(STORED / "sweep/ranking.csv"), rows(Path("sweep/ranking.csv"))
    assert [{name: row[name] for name in before[0]} for row in after] == before


@pytest.mark.parametrize("work", ["training", "scoring"])
def test_a_sweep_takes_no_new_work(work, cli, no_jobs):
    grid = ("--grid", "train_params.greed=0.2,0.5,0.9") if work == "training" else GRID
    if work == "scoring":
        shutil.rmtree("sweep/held_out/greed=0.9")
    results = set(Path("sweep").glob("*/*/*/**/*.*"))
    code, _, err = cli(*SWEEP, *grid)
    assert (code, "Release 0.4 began sweep" in err) == (2, True), err
    assert set(Path("sweep").glob("*/*/*/**/*.*")) == results


def test_a_report_draws_pathfinders_map(cli):
    drawing = read_map(Path("mapped/Dasher-Genesis/MeadowZone.Act1/0/map.json"))
    assert drawing.visits[:2] == [(8, 0, 3), (296, 0, 1)] and drawing.route
    code, _, err = cli("report", "mapped", "--out", "report")
    assert (code, "No map" in err) == (0, False), err
    assert Path("report/maps_1.png").is_file()


def test_the_rom_store_lists_its_stand_in_and_plays_its_saved_start(cli):
    assert re.search(rf"{SONIC} +stand-in", cli("roms", "list")[1])
    with sonic_agents.make_env(SONIC, "Saved1", variables=True) as env:
        env.reset(seed=0)
        right = np.array([name == "RIGHT" for name in env.unwrapped.buttons], np.int8)
        *_, info = env.step(right)
        _, reward, *_, later = env.step(right)
    assert (later["x"] - info["x"], later["lives"], reward > 0) == (24, 3, True)


@pytest.mark.parametrize(
    ("name", "read"),
    [
        ("runs/ppo/provenance.json", lambda path: RunFolder(path.parent).read_provenance()),
        ("mapped/evaluation.json", lambda path: ScoreFolder(path.parent).read_record()),
        ("mapped/Dasher-Genesis/MeadowZone.Act1/0/map.json", read_map),
        ("sweep/sweep.json", lambda path: SweepFolder(path.parent).release),
    ],
)
def test_the_same_record_in_a_later_format_is_refused(name, read):
    path = Path(name)
    later = json.loads(path.read_bytes()) | {"format": 99}
    for record in (later, dict.fromkeys(later, 99)):  # Its other fields may have changed too.
        path.write_text(json.dumps(record))
        with pytest.raises(UserError, match="is from a newer sonic-agents"):
            read(path)
