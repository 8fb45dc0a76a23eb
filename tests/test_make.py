"""What the Makefile's targets install and run. pip and Docker are mocks."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).parents[1]
spec = importlib.util.spec_from_file_location("installer", ROOT / "scripts" / "fill_venv.py")
installer = importlib.util.module_from_spec(spec)
spec.loader.exec_module(installer)


def make(*words):
    command = ["make", "-s", "-C", ROOT, *words]
    return subprocess.run(command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]})


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def pip(monkeypatch, tmp_path):
    """`calls` has its arguments. The first `refusals` calls for torch's CPU build fail."""
    state = SimpleNamespace(calls=[], refusals=0, torch=None, has_gpu=False)

    def install(*arguments, quietly=False):
        state.calls.append(line := " ".join(arguments))
        if "+cpu" in line and state.refusals:
            state.refusals -= 1
            raise subprocess.CalledProcessError(1, "pip", stderr="No matching distribution")
        if "torch==" in line:
            state.torch = "2.13.0"

    def distributions(name):
        return [SimpleNamespace(version=state.torch)] if state.torch else []

    monkeypatch.setattr(installer, "pip_install", install)
    monkeypatch.setattr(installer, "has_nvidia_gpu", lambda: state.has_gpu)
    monkeypatch.setattr(installer, "metadata", SimpleNamespace(distributions=distributions))
    fake_sys = SimpleNamespace(prefix=str(tmp_path), platform="linux", stderr=sys.stderr)
    monkeypatch.setattr(installer, "sys", fake_sys)
    return state


@pytest.mark.parametrize(
    ("target", "level"),
    [
        ("demo", "demo"),
        ("demo ARGS=--checkpoint=practice", "package"),
        ("demo ARGS=--set=train_params.seed=1", "demo"),
        ("train", "package"),
        ("test", "dev"),
    ],
)
def test_a_target_asks_for_what_it_needs(target, level):
    lines = make("-n", *target.split()).stdout.splitlines()
    assert [line.split()[-1] for line in lines if "scripts/fill_venv.py" in line] == [level]


def test_each_level_adds_to_the_last_and_is_installed_once(pip):
    installer.install("demo", "")
    demo = " ".join(pip.calls).replace(str(ROOT), "ROOT")
    assert "stable-retro" in demo and demo.endswith("--no-deps --editable ROOT")
    assert not any(name in demo for name in ("torch", "baselines", "ray", "wandb", "mypy"))
    for level, last in (("package", str(ROOT)), ("dev", f"{ROOT}[dev]")):
        installer.install(level, "")
        assert pip.calls[-1] == f"--editable {last}"
    pip.calls.clear()
    for level in installer.LEVELS:
        installer.install(level, "")
    assert pip.calls == []


CPU, PYPI = f"--no-deps {installer.TORCH}+cpu", installer.TORCH
FROM_PYTORCH = f"{CPU} --index-url {installer.CPU_INDEX} --retries 2"


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ({}, [CPU]),
        ({"refusals": 1}, [CPU, FROM_PYTORCH]),
        ({"refusals": 2}, [CPU, FROM_PYTORCH, PYPI]),
        ({"has_gpu": True}, [PYPI]),
        ({"torch": "2.10.0"}, []),
        ({"torch": "2.1.0+cpu"}, [CPU]),
    ],
)
def test_torch_is_the_cpu_build_unless_there_is_a_gpu(pip, machine, expected):
    vars(pip).update(machine)
    installer.install("package", "")
    assert pip.calls[0].startswith("pip>=23.2.1")  # An older one rejects PyTorch's index.
    assert pip.calls[1:-1] == expected


def test_a_changed_torch_is_installed_over_the_last(pip):
    installer.install("package", "")
    for _ in range(2):
        installer.install("package", "torch==2.12.0")
    assert pip.calls.count("--force-reinstall torch==2.12.0") == 1


def test_a_changed_or_unclaimed_python_is_refused(tmp_path):
    def check(venv, python):
        command = ["sh", ROOT / "scripts/make_venv.sh", venv, python]
        return subprocess.run(command, capture_output=True, text=True)

    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "venv"], check=True)
    Path("venv/bin/pip").touch()
    assert check("venv", "").returncode == check("venv", sys.executable).returncode == 0
    changed = check("venv", script(tmp_path / "other", "echo Python 3.99 from /other"))
    assert changed.returncode == 2 and "3.99" in changed.stderr and "rm -r venv" in changed.stderr
    unclaimed = check("new", script(tmp_path / "old", "exit 1"))
    assert unclaimed.returncode == 2 and "3.10 to 3.14" in unclaimed.stderr


def test_make_passes_its_variables_as_plain_text(tmp_path):
    venv, spaced = tmp_path / "venv", tmp_path / "my config.yaml"
    script(venv / "bin/sonic-agents", 'printf "%s\\n" "$@"')
    spaced.touch()

    def arguments(*variables):
        return make("--old-file=install", "train", f"VENV={venv}", *variables).stdout.splitlines()

    assert arguments() == ["train", "ppo", "--config", "ppo_endless.yaml"]
    assert arguments("ARGS=--resume") == ["train", "ppo", "--resume"]
    assert arguments("AGENT=maml") == ["train", "maml"]
    assert arguments(f"CONFIG={spaced}") == ["train", "ppo", "--config", str(spaced)]
    assert arguments("AGENT=x", "GAMES=it's; a.csv", "STEPS=1e6", "CONFIG=a b") == [
        *("train", "x", "--games", "it's; a.csv", "--steps", "1e6", "--config", "a", "b")
    ]
    assert arguments("AGENT=x", "GAME=Airstriker-Genesis", "STATE=Level1") == [
        *("train", "x", "--game", "Airstriker-Genesis", "--state", "Level1")
    ]


@pytest.mark.parametrize("flag", ["--abort-on-container-failure", ""], ids=["new", "old"])
@pytest.mark.parametrize("codes", ["0 0", "0 1"])
def test_make_contest_works_with_an_older_compose_and_fails_with_a_container(tmp_path, flag, codes):
    docker = script(
        tmp_path / "docker",
        f"""case "$*" in
        *"up --help") echo "Options: {flag}";;
        *" up"*) echo "$*" | sed 's/.* up/up/' > {tmp_path}/up;;
        wait*) printf '%s\\n' {codes};;
        esac""",
    )
    Path("roms").mkdir()
    command = ["make", "-s", "-f", ROOT / "Makefile", "contest", f"DOCKER={docker}"]
    done = subprocess.run(command, capture_output=True, env={"PATH": os.environ["PATH"]})
    assert Path("up").read_text().split() == ["up", *flag.split()]
    assert (done.returncode == 0) == (codes == "0 0")


def test_make_contest_says_that_it_needs_compose():
    assert "needs Docker Compose 2" in make("contest", "DOCKER=false").stderr
