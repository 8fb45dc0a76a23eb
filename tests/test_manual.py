"""The tutorial's commands work, the Python reference is complete, and the code it names exists."""

import dataclasses
import inspect
import pkgutil
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sonic_agents
from sonic_agents.games.level_lists import read_levels
from sonic_agents.runs.checkpoints import load_checkpoint

DOCS = Path(__file__).parents[1] / "docs"
PYPROJECT = DOCS.parent / "pyproject.toml"

# These install the package, or need a Docker engine.
NOT_RUNNABLE = {
    "make install",
    "source .venv/bin/activate",
    "docker build -t sonic-agents-my-agent image",
}
# A later flag overrides the page's own. A command that is in neither table fails the test.
SHORT = "--set env_params.max_episode_steps=12"
SHRINKING = {
    "record pathfinder": f"--episodes 1 --scale 1 {SHORT}",
    "train ppo": f"--steps 64 {SHORT} train_params.n_envs=2 train_params.n_steps=8",
    "evaluate ppo": f"--steps 30 {SHORT}",
    "evaluate jerk": f"--steps 30 {SHORT}",
    "report runs/ppo": "--videos 0",
    "train my_agent:SPEC": f"--steps 120 {SHORT}",
    "evaluate my_agent:SPEC": f"--steps 30 {SHORT}",
    "image my_agent:SPEC": "",
}


def tutorial_blocks():
    """The text of the page's code blocks, by language. `text` is what a command prints."""
    blocks = {"sh": [], "python": [], "text": []}
    page = (DOCS / "tutorial.md").read_text("utf-8")
    for language, text in re.findall(r"^ *```(\w*)\n(.*?)^ *```$", page, re.M | re.S):
        assert language in blocks, f"This test does not run a block of {language!r}."
        blocks[language].append(text)
    return blocks


def commands_in(blocks):
    lines = "".join(blocks).replace("\\\n", " ").splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def in_a_fresh_process(*arguments):
    command = [sys.executable, "-m", "sonic_agents", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def agent_file(monkeypatch):
    (source,) = tutorial_blocks()["python"]
    monkeypatch.setattr(sys, "path", sys.path.copy())
    Path("my_agent.py").write_text(source)
    yield source
    sys.modules.pop("my_agent", None)


@pytest.mark.paints_curves
def test_the_tutorial_leads_from_a_video_to_an_image_of_ones_own_agent(cli, agent_file, one_thread):
    # Each level costs a process. A list in the working folder hides the bundled one of that name.
    held_out = read_levels("practice_holdout.csv")
    Path("practice_holdout.csv").write_text("game,state\n{},{}\n".format(*held_out[0]))

    printed = {}
    for words in commands_in(tutorial_blocks()["sh"]):
        if shlex.join(words) in NOT_RUNNABLE:
            continue
        name = " ".join(words[1:3])
        assert words[0] == "sonic-agents" and name in SHRINKING, f"Not run: {shlex.join(words)}"
        # `image` includes torch if its process has imported it, as this one has.
        run = in_a_fresh_process if words[1] == "image" else cli
        code, printed[name], err = run(*words[1:], *SHRINKING[name].split())
        assert code == 0, err
    assert printed.keys() == SHRINKING.keys()

    assert "pathfinder.mp4: Dasher-Genesis/MeadowZone.Act3" in printed["record pathfinder"]
    assert b"ftyp" in Path("pathfinder.mp4").read_bytes()[:12]

    for name in ("config.yaml", "progress.csv", "curve.png", "video.mp4"):
        assert Path("runs/ppo", name).stat().st_size
    for run in ("ppo", "mine"):
        assert not set(read_levels(f"runs/{run}/levels.csv")) & set(held_out)
    assert pd.read_csv("runs/mine/progress.csv").best_value.iloc[-1] > 0
    assert load_checkpoint(Path("runs/mine")).group("weights")["values"].any()

    for agent, folder in {"ppo": "ppo", "jerk": "jerk", "my_agent:SPEC": "mine"}.items():
        scores = pd.read_csv(f"runs/{folder}-score/scores.csv")
        assert (list(scores.state), list(scores.episodes)) == ([held_out[0].state], [2])
        assert "Mean: " in printed[f"evaluate {agent}"]
        assert "trained on" not in printed[f"evaluate {agent}"]

    report = Path("report/report.html").read_text("utf-8")
    assert all(word in report for word in ("PPO", "JERK", held_out[0].state))

    assert Path("image/compo/my_agent.py").read_text() == agent_file
    assert list(Path("image/compo/weights").glob("*.safetensors"))
    assert "ARG TORCH" not in Path("image/Dockerfile").read_text()


@pytest.mark.parametrize("name", sonic_agents.__all__)
def test_the_python_reference_has_each_public_name_with_its_arguments(name):
    page, thing = (DOCS / "python.md").read_text("utf-8"), getattr(sonic_agents, name)
    section = page.partition(f"\n## `{name}`\n")[2].partition("\n## ")[0]
    assert section, f"docs/python.md has no section on {name}."
    if inspect.isfunction(thing):
        signature = re.search(rf"```text\n{name}\((.*?)\)\n```", section, re.S)[1]
        shown = re.findall(r"(?:^|,)[\s*]*(\w+)", signature)
        assert shown == list(inspect.signature(thing).parameters)
        return
    if dataclasses.is_dataclass(thing):
        parts = [field.name for field in dataclasses.fields(thing)]
    else:
        parts = getattr(thing, "_fields", ())
    assert [part for part in parts if f"`{part}`" not in section] == []


def test_the_import_paths_in_the_manual_exist():
    manual = "".join(page.read_text("utf-8") for page in DOCS.glob("*.md"))
    names = set(re.findall(r"\bsonic_agents(?:\.\w+)+", manual))
    for module, imported in re.findall(r"from (sonic_agents\S*) import (\w+)", manual):
        names.add(f"{module}.{imported}")
    assert "sonic_agents.envs.wrappers.wrap" in names
    for name in names:
        pkgutil.resolve_name(name)


def test_how_it_works_shows_the_layers_that_lint_holds_and_names_code_that_exists():
    page, package = (
        (DOCS / "how-it-works.md").read_text("utf-8"),
        Path(sonic_agents.__file__).parent,
    )
    diagram = re.search(r"```text\n(.*?)```", page, re.S)[1]
    shown = [
        set(re.findall(r"(\w+)(?:/|\.py)", " ".join(re.findall(r"^.  (.*?)  ", layer, re.M))))
        for layer in re.findall(r"^\d.*\n(?: .*\n)*", diagram, re.M)
    ]
    contract = re.search(r"^layers = \[(.*?)\]", PYPROJECT.read_text("utf-8"), re.M | re.S)[1]
    assert shown == [set(re.findall(r"\w+", layer)) for layer in contract.strip().splitlines()]

    for path, name in re.findall(r"(\w+/\w+\.py)(?:  (?:\w+\.)?(\w+)(?:  |$))?", page, re.M):
        assert f"def {name}" in (package / path).read_text("utf-8"), f"{path} has no {name}."
