"""What can be checked of the images without building them. `make test-images` builds them."""

import importlib.util
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from sonic_agents import registry

ROOT = Path(__file__).parents[1]
spec = importlib.util.spec_from_file_location("install", ROOT / "docker" / "install.py")
install = importlib.util.module_from_spec(spec)
spec.loader.exec_module(install)


def test_the_groups_cover_the_projects_dependencies():
    everything = install.requirements(ROOT / "pyproject.toml", list(install.GROUPS))
    project = install.tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(everything) == set(project["dependencies"])


def test_dependencies_are_found_however_the_toml_is_laid_out(monkeypatch):
    Path("p.toml").write_text("[project]\ndependencies=['a>=1', # \"c>=0\"\n 'b>=2,<3']")
    monkeypatch.setitem(install.GROUPS, "some", ["b", "a"])
    assert install.requirements(Path("p.toml"), ["some"]) == ["b>=2,<3", "a>=1"]


@pytest.mark.parametrize(
    ("variables", "emulated"),
    [
        (["AGENT=referee"], True),
        (["AGENT=worker"], True),
        (["AGENT=es", "ARGS=--target train"], True),
        (["AGENT=ppo"], False),
    ],
)
def test_an_image_with_the_emulator_is_built_for_the_platform_of_its_wheel(variables, emulated):
    command = ["make", "-s", "-C", ROOT, "image", "DOCKER=echo", *variables]
    assert ("--platform linux/amd64" in subprocess.check_output(command, text=True)) == emulated


def test_make_contest_builds_and_runs_the_referee_on_that_platform_too():
    plan = subprocess.check_output(["make", "-n", "-C", ROOT, "contest", "DOCKER=true"], text=True)
    assert "--platform linux/amd64 -f docker/referee.Dockerfile" in plan
    services = yaml.safe_load((ROOT / "docker" / "compose.yaml").read_text())["services"]
    assert services["referee"]["platform"] == "linux/amd64"


SCRIPTED = ["jerk", "simple", "random", "pathfinder --checkpoint none"]


@pytest.mark.parametrize(
    ("agents", "absent"),
    [
        (SCRIPTED, "stable_retro torch cv2 rich pandas"),
        ([name for name in registry.SPECS if name not in SCRIPTED], "stable_retro rich pyxdelta"),
    ],
)
def test_play_gets_as_far_as_the_socket_without_what_its_image_lacks(agents, absent):
    commands = [f"play {name} --socket-dir s --wait 0.01" for name in agents]
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent.split()}));"
        "from sonic_agents.cli.main import main; [main(line.split()) for line in sys.argv[1:]]"
    )
    result = subprocess.run(
        [sys.executable, "-c", script, *commands], capture_output=True, text=True
    )
    assert result.stderr.count("No referee started") == len(agents), result.stderr


def test_the_generated_files_are_up_to_date():
    """They are the manual's config keys and the named Dockerfiles. `make generated` writes them."""
    files = runpy.run_path(ROOT / "scripts" / "generate.py")["generated"]()
    assert len(files) == 7
    assert [path.name for path, text in files.items() if path.read_text() != text] == []


def test_the_workers_run_on_that_platform_too():
    services = yaml.safe_load((ROOT / "docker" / "compose.workers.yaml").read_text())["services"]
    assert {service["platform"] for service in services.values()} == {"linux/amd64"}


def test_both_kinds_of_build_context_take_every_file_of_the_package(cli):
    package = ROOT / "agents" / "sonic_agents"
    listed = subprocess.run(["git", "ls-files"], cwd=package, capture_output=True, text=True)
    if not (names := {Path(name) for name in listed.stdout.splitlines()}):
        pytest.skip("needs a git checkout")
    assert cli("image", "jerk", "--out", "out")[0] == 0
    assert {name for name in names if not Path("out/package/sonic_agents", name).exists()} == set()

    lines = (ROOT / ".dockerignore").read_text().splitlines()
    taken = {path for line in lines if line.startswith("!agents") for path in ROOT.glob(line[1:])}
    assert {name for name in names if not {package / name, package / name.parent} & taken} == set()


@pytest.mark.parametrize(
    ("checkpoint", "expected"), [("chose", "best"), ("plain", "last"), ("none", None)]
)
def test_a_dockerfile_takes_a_run_folders_best_checkpoint(tmp_path, cli, checkpoint, expected):
    for run, name in (("chose", "best"), ("chose", "last"), ("plain", "last")):
        Path("src", run, "checkpoints").mkdir(parents=True, exist_ok=True)
        Path("src", run, "checkpoints", f"{name}.safetensors").write_text(name)
    script = (ROOT / "docker" / "finish.sh").read_text().replace("python3 -m pip", ": pip")
    script = script.replace("/src", f"{tmp_path}/src").replace("/root/compo", f"{tmp_path}/compo")
    out = subprocess.check_output(["sh", "-c", f"CHECKPOINT={checkpoint}\n{script}"], text=True)
    assert [path.read_text() for path in Path("compo/weights").iterdir()] == [expected] * bool(
        expected
    )
    if expected:
        assert f"{checkpoint}/checkpoints/{expected}.safetensors" in out
    else:  # It must not fall back on the bundled policy, and an agent without weights takes it too.
        for agent in ("pathfinder", "jerk"):
            code, shown, err = cli("config", agent, "--test-time", "--config", "compo/image.yaml")
            assert (code, "practice.safetensors" in shown) == (0, False), err
