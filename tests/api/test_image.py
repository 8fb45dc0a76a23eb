"""`image`. `make test-images` builds and plays such a context."""

import errno
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
import yaml

from sonic_agents.machine import bundled
from support.cartridges import treadmill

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


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The working folder, in which every file that holds PLANTED should stay out of an image."""
    contents = {
        "outside/notes.txt": "PLANTED",
        "project/tiny.py": "def play(env, config, checkpoints): pass",
        "project/data/.vocab": "needed",
        "project/data/tokens.txt": "needed",
        "project/data/README.md": "needed",
        "project/id_rsa": "PLANTED",
        "project/.env": "PLANTED",
        "project/.git/config": "PLANTED",
        "project/data/.env.local": "PLANTED",
        "project/data/wandb_token.txt": "PLANTED",
        "project/data/server": "-----BEGIN OPENSSH PRIVATE KEY-----PLANTED",
        "project/roms/SonicTheHedgehog-Genesis/rom.md": "PLANTED",
    }
    for name, text in contents.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    monkeypatch.chdir("project")
    cartridge = treadmill("SonicTheHedgehog-Genesis") + b"PLANTED"
    Path("data/game.dat").write_bytes(cartridge)
    with zipfile.ZipFile("data/games.zip", "w") as archive:
        archive.writestr("game.dat", cartridge)
    links = {"more": "../../outside", "note": "../../outside/notes.txt", "key": "../id_rsa"}
    for name, target in (links | {"git": "../.git/config", "up": "..", "v": ".vocab"}).items():
        Path("data", name).symlink_to(target)
    yield
    sys.modules.pop("tiny", None)


def test_from_a_folder_it_takes_no_key_or_rom_and_lists_what_it_does(cli, project):
    code, out, err = cli("image", "tiny:play", "--include", ".", "--out", "../image")
    assert code == 0, err
    taken = ["data/.vocab", "data/README.md", "data/tokens.txt", "data/v", "tiny.py"]
    assert files("../image/compo") == sorted([*taken, "image.yaml"])
    assert all(f"  {name}\n" in out for name in taken)
    for line in ("id_rsa: a key", "data/game.dat: a ROM", "data/more: a link that leads out"):
        assert line in err


def test_a_file_that_is_named_on_its_own_is_taken_with_a_warning(cli, project):
    named = ("id_rsa", "data/game.dat", "data/note")
    code, _, err = cli("image", "tiny:play", "--include", "data", *named, "--out", "../image")
    assert code == 0 and {*named} < {*files("../image/compo")}
    assert "holds id_rsa, which looks like a key" in err and "data/game.dat: a ROM" not in err


def test_it_names_the_checkpoint_that_it_packs_and_of_a_run_that_is_the_best(cli):
    Path("runner.py").write_text("def play(env, config, checkpoints): pass")
    Path("run/checkpoints").mkdir(parents=True)
    for name in ("best", "last"):
        Path(f"run/checkpoints/{name}.safetensors").write_text(name)
    out = cli("image", "runner:play", "--checkpoint", "run", "--out", "a")[1]
    assert "Checkpoint: run/checkpoints/best.safetensors" in out
    assert Path("a/compo/weights/1.safetensors").read_text() == "best"

    assert "Checkpoint: practice" in cli("image", "ppo", "--out", "b")[1]
    packed = Path("b/compo/weights/1.safetensors").read_bytes()
    assert packed == bundled.PRACTICE_CHECKPOINT.read_bytes()

    assert "Checkpoint: none" in cli("image", "ppo", "--checkpoint", "none", "--out", "c")[1]
    baked = yaml.safe_load(Path("c/compo/image.yaml").read_text())
    assert baked["train_params"]["weights_path"] == ["none"]


def test_it_clears_what_a_killed_command_left(cli):
    Path("out/.f2vlgljv.partial/package").mkdir(parents=True)
    assert cli("image", "jerk", "--out", "out")[0] == 0
    assert not list(Path("out").glob(".*")) and Path("out/Dockerfile").exists()


def test_a_full_disk_is_one_line(cli, monkeypatch):
    def copy(source, place):
        raise OSError(errno.ENOSPC, "No space left on device", str(place))

    monkeypatch.setattr(shutil, "copyfile", copy)
    code, _, err = cli("image", "jerk", "--out", "out")
    assert (code, err) == (1, "error: Cannot write out: No space left on device.\n")
    assert files("out") == []
