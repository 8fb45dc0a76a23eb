"""The package as people install it, away from the checkout."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.runs import TINY

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_trains_and_finds_its_bundled_files(tmp_path, source):
    def run(*command, **options):
        return subprocess.check_output(list(map(str, command)), text=True, **options)

    if source == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", "--outdir", "dist", ROOT)
        (package,) = Path("dist").glob("*.whl")
    else:
        ignored = shutil.ignore_patterns(".*", "__pycache__")
        for name in ("agents", "checkpoints", "configs", "game_lists"):
            shutil.copytree(ROOT / name, Path("clone", name), ignore=ignored)
        for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
            shutil.copy(ROOT / name, "clone")
        git = ("git", "-C", "clone", "-c", "user.name=test", "-c", "user.email=test@example.com")
        for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "copy"]):
            run(*git, *command)
        package = f"git+{(tmp_path / 'clone').as_uri()}"
    pip = (
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-build-isolation",
        "--no-index",
    )
    run(*pip, "--target", "site", package)

    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    where = "from sonic_agents import bundled; print(bundled.CONFIGS)"
    assert run(sys.executable, "-c", where, env=environment).startswith(str(tmp_path / "site"))
    command = ("site/bin/sonic-agents", "train", "ppo", "--config", "ppo.yaml", *TINY, "--steps", 8)
    assert "last.safetensors" in run(*command, env=environment)
    assert Path("site/sonic_agents/_bundled/checkpoints/practice.safetensors").is_file()


def test_make_passes_its_variables_as_plain_text(tmp_path):
    venv = tmp_path / "venv"
    (venv / "bin").mkdir(parents=True)
    (venv / ".installed").touch()
    (venv / "bin" / "sonic-agents").write_text('#!/bin/sh\nprintf "%s\\n" "$@"\n')
    (venv / "bin" / "sonic-agents").chmod(0o755)
    spaced = tmp_path / "my config.yaml"
    spaced.touch()

    def arguments(*variables):
        command = ["make", "-s", "-C", ROOT, "train", f"VENV={venv}", *variables]
        plain = {"PATH": os.environ["PATH"]}
        return subprocess.check_output(command, text=True, env=plain).splitlines()

    assert arguments() == ["train", "ppo"]
    assert arguments(f"CONFIG={spaced}") == ["train", "ppo", "--config", str(spaced)]
    assert arguments("AGENT=x", "GAMES=it's; a.csv", "STEPS=1e6", "CONFIG=a b") == [
        *("train", "x", "--games", "it's; a.csv", "--steps", "1e6", "--config", "a", "b")
    ]
