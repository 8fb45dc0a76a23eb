"""`image`. `make test-images` builds and plays such a context."""

from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.usefixtures("own_code")

AGENT = """
import pathlib

def play(env, config, checkpoints):
    import yaml, pytest
    from kit.moves import RIGHT
    assert pathlib.Path("data/table.txt").exists() and checkpoints[0].read_text() == "weights"
"""


def files(folder):
    return sorted(
        str(path.relative_to(folder)) for path in Path(folder).rglob("*") if path.is_file()
    )


def test_it_holds_the_modules_that_the_agent_imports_and_no_others(cli):
    sources = {
        "runner.py": AGENT,
        "kit/moves.py": "from . import pads",
        "kit/pads.py": "",
        "kit/unused.py": "",
    }
    for name, text in (
        sources | {"data/table.txt": "", "mine.npz": "weights", ".env": "secret"}
    ).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    arguments = (
        "runner:play",
        "--checkpoint",
        "mine.npz",
        "--include",
        "data",
        "--set",
        "agent_params.x=3",
    )
    code, _, err = cli("image", *arguments, "--out", "out")
    assert code == 0, err
    assert files("out/compo") == [
        "data/table.txt",
        "image.yaml",
        "kit/moves.py",
        "kit/pads.py",
        "runner.py",
        "weights/1.npz",
    ]
    config = yaml.safe_load(Path("out/compo/image.yaml").read_text())
    assert (config["agent_params"], config["train_params"]["weights_path"]) == (
        {"x": 3},
        ["/root/compo/weights/1.npz"],
    )
    assert Path("out/requirements/agent.txt").read_text() == f"pytest=={pytest.__version__}\n"
    assert "stable-retro" not in Path("out/requirements/package.txt").read_text()

    Path("needs.txt").write_text("scipy>=1\r\n", "utf-16")
    assert cli("image", *arguments, "--requirements", "needs.txt", "--out", "second")[0] == 0
    assert Path("second/requirements/agent.txt").read_text() == "scipy>=1\n"


def test_a_wrapper_from_a_library_is_installed_and_not_copied(cli):
    wrapper = "env_params.wrappers=gymnasium.wrappers:NormalizeReward"
    assert cli("image", "bandit:SPEC", "--set", wrapper, "--out", "out")[0] == 0
    assert files("out/compo") == ["bandit.py", "image.yaml"]


@pytest.mark.parametrize(
    ("arguments", "has_torch"),
    [
        ("jerk", False),
        ("pathfinder --checkpoint none", False),
        ("pathfinder", True),
        ("dqn:SPEC", True),
    ],
)
def test_it_has_torch_only_if_the_agent_needs_it(cli, arguments, has_torch):
    assert cli("image", *arguments.split(), "--out", "out")[0] == 0
    assert ("ARG TORCH" in Path("out/Dockerfile").read_text()) == has_torch


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("jerk --out .", "never overwritten"),
        ("jerk --out out --include absent", "does not exist"),
        ("jerk --out out --include ..", "inside the working folder"),
        ("jerk --out out --requirements absent", "Cannot read"),
        ("bandit:SPEC --out out --set env_params.wrappers=typo:W", "needs the module typo"),
        (
            "ppo --out out --checkpoint practice --set env_params.wrappers=wraps:TwoActions",
            "does not fit",
        ),
        ("dqn:SPEC --out out --checkpoint practice", "a checkpoint of ppo"),
    ],
)
def test_mistakes_are_named_and_write_nothing(cli, arguments, message):
    code, _, err = cli("image", *arguments.split())
    assert (code, message in err, Path("out").exists()) == (2, True, False), err
