"""Install named groups of the project's dependencies, at the versions that pyproject.toml allows.

An image takes only the groups that it needs. Usage, beside pyproject.toml: install.py GROUP...
"""

import os
import subprocess
import sys
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    from pip._vendor import tomli as tomllib

GROUPS = {
    "play": "chardet gymnasium numpy platformdirs psutil pydantic pyyaml safetensors tabulate",
    "torch": "torch stable-baselines3 sb3-contrib opencv-python-headless",
    "emulator": "stable-retro opencv-python-headless pyxdelta",
    "train": "imageio-ffmpeg matplotlib pandas pygame-ce pyro5 rich",
}


def requirements(pyproject: Path, groups: list[str]) -> list[str]:
    listed = tomllib.loads(pyproject.read_text())["project"]["dependencies"]
    by_name = {line.partition(">=")[0]: line for line in listed}
    return [by_name[name] for group in groups for name in GROUPS[group].split()]


def pip_install(*arguments: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-cache-dir", *arguments], check=True
    )


if __name__ == "__main__":
    if "torch" in sys.argv[1:]:
        pip_install("pip>=23.2.1")  # An older one rejects PyTorch's own index.
        pip_install(*os.environ["TORCH"].split())  # First, or PyPI would supply its CUDA build.
    pip_install(*requirements(Path(__file__).with_name("pyproject.toml"), sys.argv[1:]))
