"""The package as people install it, away from the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.runs import rows

ROOT = Path(__file__).parents[1]


@pytest.mark.parametrize("source", ["wheel", pytest.param("git", marks=pytest.mark.slow)])
def test_an_installed_copy_finds_its_bundled_files_and_takes_an_own_agent(tmp_path, source):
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
    where = "from sonic_agents.machine import bundled; print(bundled.CONFIGS)"
    assert run(sys.executable, "-c", where, env=environment).startswith(str(tmp_path / "site"))
    assert Path("site/sonic_agents/_bundled/checkpoints/practice.safetensors").is_file()

    def installed(*words):
        return run(tmp_path / "site/bin/sonic-agents", *words, env=environment)

    assert "Dasher-Genesis" in installed("levels", "practice_easy")
    if source == "wheel":
        own_agent_from_training_to_its_image(installed)


def own_agent_from_training_to_its_image(installed):
    shutil.copy(ROOT / "examples" / "dqn.py", ".")
    short = ("--set", "env_params.max_episode_steps=20", "train_params.learning_starts=10")
    assert "run/video.mp4" in installed(
        "train", "dqn:SPEC", *short, "--steps", 80, "--run-dir", "run"
    )
    assert float(rows(Path("run/progress.csv"))[-1]["loss"]) > 0
    playing = (
        "dqn:SPEC",
        "--checkpoint",
        "run",
        "--steps",
        105,
        *short,
        "train_params.epsilon=0.5",
    )
    installed("evaluate", *playing, "--games", "practice_easy.csv", "--run-dir", "scores")
    installed("image", *playing, "--out", "image")

    # Run what the Dockerfile would, with only what the context holds.
    compo = Path("image/compo").absolute()
    config = compo / "image.yaml"
    config.write_text(config.read_text().replace("/root/compo", str(compo)))
    command = json.loads(Path("image/Dockerfile").read_text().partition("\nCMD ")[2])
    inside = {
        "PYTHONPATH": str(compo.with_name("package")),
        "PATH": str(Path(sys.executable).parent),
    }
    (compo / "json.py").write_text("raise SystemExit('imported from the working folder')")
    Path("dqn.py").unlink()
    shutil.rmtree("run")
    level = ("Dasher-Genesis", "MeadowZone.Act1", "--max-episode-steps", 20, "--steps", 105)
    with subprocess.Popen(
        [sys.executable, compo.with_name(command[0]), *command[1:]], cwd=compo, env=inside
    ) as player:
        installed("serve", *level, "--socket-dir", compo / "tmp/sock", "--wait", 90)
    assert player.returncode == 0
    folders = (Path("results"), Path("scores/Dasher-Genesis/MeadowZone.Act1/0"))
    served, evaluated = ([row["r"] for row in rows(path / "monitor.csv")] for path in folders)
    assert served == evaluated and len(set(served)) > 2
