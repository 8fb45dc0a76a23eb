"""Install named groups of the project's dependencies, at the versions that pyproject.toml allows.

An image takes only the groups that it needs. Usage, beside pyproject.toml: install.py GROUP...
"""

import json
import os
import subprocess
import sys
from pathlib import Path

if sys.version_info >= (3, 11):
    import tomllib
else:
    from pip._vendor import tomli as tomllib

_HERE = Path(__file__).parent
# A Dockerfile copies it beside this script.
_GROUPS = (_HERE / "groups.json", _HERE.parent / "agents/sonic_agents/images/groups.json")
GROUPS = json.loads(next(filter(Path.exists, _GROUPS)).read_bytes())


def requirements(pyproject: Path, groups: list[str]) -> list[str]:
    listed = tomllib.loads(pyproject.read_text())["project"]["dependencies"]
    by_name = {line.partition(">=")[0]: line for line in listed}
    return [by_name[name] for group in groups for name in GROUPS[group]]


def pip_install(*arguments: str) -> None:
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "--no-cache-dir", *arguments], check=True
    )


if __name__ == "__main__":
    if "torch" in sys.argv[1:]:
        pip_install("pip>=23.2.1")  # An older one rejects PyTorch's own index.
        pip_install(*os.environ["TORCH"].split())  # First, or PyPI would supply its CUDA build.
    pip_install(*requirements(_HERE / "pyproject.toml", sys.argv[1:]))
