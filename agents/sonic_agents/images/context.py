"""A build context: a Dockerfile, this package, and an agent's code, config and weights.

It copies the package as it is installed, so it needs neither a checkout nor a package index.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Sequence
from importlib import metadata
from pathlib import Path
from string import Template

import yaml

from sonic_agents import registry
from sonic_agents.api.checks import uses_torch
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.images.contents import Contents, absolute
from sonic_agents.machine import bundled
from sonic_agents.machine.files import read_text, write_whole
from sonic_agents.machine.imports import references_in
from sonic_agents.machine.outputs import filling
from sonic_agents.machine.own_code import find_own_code
from sonic_agents.runs.checkpoints import read_description

_HERE = Path(__file__).parent
_WORKING_FOLDER = "/root/compo"  # As in the contest.
_TORCH = """ARG TORCH="torch==$version --index-url https://download.pytorch.org/whl/cpu"
RUN python3 -m pip install --no-cache-dir "pip>=23.2.1" \\
    && python3 -m pip install --no-cache-dir $$TORCH
"""
# A script, because `python3 -m` would import from the working folder.
_LAUNCHER = """#!/usr/bin/env python3
import sys

from sonic_agents.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
"""
_CONFIG = Path("image.yaml")
# A checkout's folders may hold the user's own files too, so only these are taken.
_PACKAGE_FILES = (
    "**/*.py",
    "py.typed",
    "images/*.json",
    "images/*.template",
    "integrate/*.lua",
    "reports/*.html",
    "reports/*.js",
    "games/integrations/Dasher-Genesis-v0/*",
    "games/integrations/Looper-Genesis-v0/*",
)
_MAX_REQUIREMENTS_BYTES = 1 << 20


def write_context(
    agent: str,
    config: Config,
    out: Path,
    requirements: Path | None = None,
    included: Sequence[Path] = (),
) -> Contents:
    """`included` are further files and folders, which keep their paths from the working folder."""
    code = find_own_code(references_in([agent, config.model_dump(mode="json")]))
    checkpoints = {
        Path("weights", f"{number}{path.suffix}"): path
        for number, path in enumerate(config.train_params.checkpoints, 1)
    }
    contents = _gather(code.files | checkpoints, included, out)
    own = read_text(requirements, _MAX_REQUIREMENTS_BYTES) if requirements else None
    has_torch = _needs_torch(agent, config, code.libraries)
    groups = [
        "play",
        *["pathfinder"] * (agent == "pathfinder"),
        *["torch"] * has_torch,
        *["frames"] * bool(code.files or config.env_params.wrappers),
    ]
    ours = _requirements(groups)
    baked = yaml.safe_load(config.to_yaml())
    weights = [f"{_WORKING_FOLDER}/{place}" for place in checkpoints]
    baked["train_params"]["weights_path"] = weights or ["none"]
    with filling(out) as folder:
        _copy_package(folder / "package" / "sonic_agents")
        for place, path in contents.files.items():
            _copy(path, folder / "compo" / place)
        write_whole(folder / "compo" / _CONFIG, yaml.safe_dump(baked, sort_keys=False))
        write_whole(
            folder / "requirements" / "package.txt", "".join(f"{r}\n" for r in ours.values())
        )
        write_whole(
            folder / "requirements" / "agent.txt",
            _pinned(code.libraries, ours) if own is None else own,
        )
        write_whole(folder / "sonic-agents", _LAUNCHER)
        write_whole(folder / "Dockerfile", _dockerfile(agent, has_torch))
    return contents


def _gather(needed: dict[Path, Path], included: Sequence[Path], out: Path) -> Contents:
    """`needed` has the agent's modules, packages and checkpoints, by their places."""
    for path in included:
        if not path.exists():
            raise UserError(f"--include {path} does not exist.")
        roots = (Path.cwd(), *map(absolute, needed.values()))
        if not any(absolute(path).is_relative_to(root) for root in roots):
            raise UserError(f"--include {path} should lie inside the working folder.")
    for path in (*needed.values(), *included):
        if out.resolve().is_relative_to(path.resolve()):
            raise UserError(f"--out {out} should lie outside {path}, which goes into the image.")
    contents = Contents(included)
    for place, path in needed.items():
        contents.add(path, place)
    for path in map(absolute, included):
        if path.is_relative_to(Path.cwd()):  # The others came with the agent's package.
            contents.add(path, path.relative_to(Path.cwd()))
    if _CONFIG in contents.files:
        raise UserError(f"The image keeps its own config as {_CONFIG}. Rename your file.")
    return contents


def _needs_torch(agent: str, config: Config, libraries: set[str]) -> bool:
    spec = registry.find_agent(agent)
    if agent in registry.SPECS:
        return spec.trains or bool(spec.prior and config.train_params.checkpoints)
    has_ours = any(_is_our_network(path) for path in config.train_params.checkpoints)
    return has_ours or "torch" in libraries or uses_torch(config)


def _is_our_network(path: Path) -> bool:
    try:
        return read_description(path).agent in registry.SPECS
    except UserError:
        return False


def _requirements(groups: Sequence[str]) -> dict[str, str]:
    """By name, at the versions that this package allows."""
    members = json.loads((_HERE / "groups.json").read_bytes())
    lines = (line for line in metadata.requires("sonic-agents") or () if ";" not in line)
    by_name = {re.split("[<>=]", line)[0]: line for line in lines}
    return {name: by_name.get(name, name) for group in groups for name in members[group]}


def _pinned(libraries: set[str], present: Collection[str]) -> str:
    """The other libraries that the agent imports, at the versions that are installed here."""
    known = metadata.packages_distributions() if libraries else {}
    names = {name for library in libraries for name in known.get(library, ())[:1]}
    names = {name for name in names if name.lower().replace("_", "-") not in present}
    return "".join(f"{name}=={_public_version(name)}\n" for name in sorted(names))


def _public_version(name: str) -> str:
    return metadata.version(name).partition("+")[0]


def _dockerfile(agent: str, has_torch: bool) -> str:
    return Template((_HERE / "Dockerfile.template").read_text("utf-8")).substitute(
        agent=agent,
        python="{}.{}".format(*sys.version_info),
        torch=Template(_TORCH).substitute(version=_public_version("torch")) if has_torch else "",
        requirements="-r /opt/requirements/package.txt -r /opt/requirements/agent.txt",
    )


def _copy_package(place: Path) -> None:
    package = bundled.PACKAGE
    for path in (path for pattern in _PACKAGE_FILES for path in package.glob(pattern)):
        _copy(path, place / path.relative_to(package))
    shipped = [*bundled.CONFIGS.glob("*.yaml"), *bundled.GAME_LISTS.glob("*.csv")]
    for path in (*shipped, bundled.PRACTICE_CHECKPOINT):
        _copy(path, place / "_bundled" / path.parent.name / path.name)


def _copy(source: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, place)
    if os.access(source, os.X_OK):
        place.chmod(0o755)
