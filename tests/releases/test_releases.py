"""What earlier releases stored, and the names that they had. Each folder here is one's own work."""

import importlib
import shutil
import sys
from pathlib import Path

import pytest

from sonic_agents import registry
from sonic_agents.runs.checkpoints import flatten, load_checkpoint
from support.runs import rows, same

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


@pytest.fixture(params=RELEASES, ids=lambda path: path.name)
def stored(request):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)
    return request.param


def test_a_stored_run_resumes(stored, cli, one_thread):
    code, _, err = cli("train", "ppo", "--resume", "--run-dir", "run", "--steps", 96)
    assert (code, "Going on from step 64" in err) == (0, True), err
    before, after = (rows(root / "run/progress.csv") for root in (stored, Path()))
    kept = [{name: row[name] for name in before[0]} for row in after[:-1]]
    assert (kept, after[-1]["steps"]) == (before, "96")
    old, new = (load_checkpoint(r / "run/checkpoints/last.safetensors") for r in (stored, Path()))
    moves = [
        abs(new.groups["weights"][name] - w).max() for name, w in old.groups["weights"].items()
    ]
    assert 0 < max(moves) < 0.01


def test_a_stored_evaluation_goes_on_and_its_episodes_play_the_same_today(stored, cli):
    command = ["evaluate", "jerk", "--games", "practice_easy.csv", "--steps", 400]
    command += ["--set", "env_params.max_episode_steps=100", "--run-dir"]
    for folder, is_skipped in (("evaluation", True), ("afresh", False)):
        code, out, err = cli(*command, folder)
        assert (code, "1,351.3" in out, "Skipping 1" in err) == (0, True, is_skipped)


def test_a_stored_evaluation_always_says_that_its_code_is_not_on_record(stored, cli):
    command = ["evaluate", "jerk", "--games", "practice_easy.csv", "--steps", 400]
    command += ["--set", "env_params.max_episode_steps=100", "--run-dir", "evaluation"]
    assert all("An earlier release began" in cli(*command)[2] for _ in range(2))


def test_every_public_name_imports_from_where_it_was(stored):
    missing = []
    for module, *names in map(str.split, Path("names.txt").read_text().splitlines()):
        old = importlib.import_module(module)
        missing += [f"{module}.{name}" for name in names if not hasattr(old, name)]
        assert not hasattr(old, "never_there")
    assert missing == []
    assert {"resolve", "read_file"} <= set(
        importlib.import_module("sonic_agents.runs.layers").__all__
    )


def test_an_agent_written_from_its_guide_learns_what_todays_does(
    stored, cli, one_thread, monkeypatch
):
    """`guide/` has that release's actor-critic, which the guide had people copy."""
    for path in Path("guide").glob("*.txt"):
        path.rename(path.with_suffix(".py"))
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(registry, "SPECS", registry.SPECS.copy())
    registry.AGENTS["copied"] = registry.Agent(
        play="guide.agent:play",
        config="guide.config:ActorCriticConfig",
        train="guide.train:train",
        check="sonic_agents.networks.limits:check",
        builds_on="actor-critic",
    )
    short = ("--set", "env_params.max_episode_steps=8", "--eval-games", "practice_holdout.csv")
    for agent in ("copied", "actor-critic"):
        for more in (("--steps", 24), ("--steps", 48, "--resume")):
            code, _, err = cli("train", agent, *short, *more, "--run-dir", agent)
            assert code == 0, err
    old, new = (load_checkpoint(Path(name)) for name in ("copied", "actor-critic"))
    assert same(flatten(old.groups), flatten(new.groups))
    assert Path("copied/video.mp4").read_bytes() == Path("actor-critic/video.mp4").read_bytes()
    assert [bool(registry.AGENTS[name].train) for name in ("ppo", "jerk")] == [True, False]
