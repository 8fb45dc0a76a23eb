"""What can be checked of the images without building them. `make test-images` builds them."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
spec = importlib.util.spec_from_file_location("install", ROOT / "docker" / "install.py")
install = importlib.util.module_from_spec(spec)
spec.loader.exec_module(install)


def test_the_groups_cover_the_projects_dependencies():
    everything = install.requirements(ROOT / "pyproject.toml", list(install.GROUPS))
    listed = (
        (ROOT / "pyproject.toml").read_text().partition("dependencies = [")[2].partition("]")[0]
    )
    assert set(everything) == {line.strip(' ",') for line in listed.strip().splitlines()}


@pytest.mark.parametrize(
    ("agent", "absent"),
    [
        ("jerk", "stable_retro torch cv2 rich pandas psutil"),
        ("pathfinder --checkpoint none", "stable_retro torch cv2 rich pandas psutil"),
        *(
            (agent, "stable_retro rich pyxdelta")
            for agent in (
                "pathfinder",
                "ppo",
                "rainbow",
                "actor-critic",
                "maml",
                "es",
                "cerl",
                "reward-evolution",
            )
        ),
    ],
)
def test_play_gets_as_far_as_the_socket_without_what_its_image_lacks(agent, absent):
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({absent.split()}));"
        "from sonic_agents.cli.main import main; main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, "play", *agent.split()]
    command += ["--socket-dir", "s", "--wait", "0.1"]
    assert "No referee started" in subprocess.run(command, capture_output=True, text=True).stderr
