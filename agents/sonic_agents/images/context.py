"""A build context: a Dockerfile, this package, and an agent's code, config and weights.

It copies the package as it is installed, so it needs neither a checkout nor a package index.
"""

import json
import logging
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from string import Template

import sonic_agents
from sonic_agents import bundled, registry
from sonic_agents.api.checks import uses_torch
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.files import PARTIAL_SUFFIX, read_text, write_whole
from sonic_agents.imports import references_in
from sonic_agents.own_code import find_own_code
from sonic_agents.runs.checkpoints import read_description

logger = logging.getLogger(__name__)

_HERE = Path(__file__).parent
_WORKING_FOLDER = "/root/compo"  # As in the contest.
_TORCH = """ARG TORCH="torch==$version --index-url https://download.pytorch.org/whl/cpu"
RUN python3 -m pip install --no-cache-dir "pip>=23.2.1" \\
    && python3 -m pip install --no-cache-dir $$TORCH
"""
_IGNORED = shutil.ignore_patterns("__pycache__", ".*")
_MAX_REQUIREMENTS_BYTES = 1 << 20


def write_context(
    agent: str,
    config: Config,
    out: Path,
    requirements: Path | None = None,
    included: Sequence[Path] = (),
) -> None:
    """`included` are further files and folders, which keep their paths from the working folder."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UserError(
            f"{out} is not an empty folder, and is never overwritten. Choose another --out."
        )
    code = find_own_code(references_in([agent, config.model_dump(mode="json")]))
    files = code.files | {_place_of(path, out): path for path in included}
    own = read_text(requirements, _MAX_REQUIREMENTS_BYTES) if requirements else None
    has_torch = _needs_torch(agent, config, code.libraries)
    groups = [
        "play",
        *["torch"] * has_torch,
        *["frames"] * bool(code.files or config.env_params.wrappers),
    ]
    ours = _requirements(groups)
    with _filling(out) as folder:
        _copy_package(folder / "package" / "sonic_agents")
        for place, path in files.items():
            _copy(path, folder / "compo" / place)
        weights = []
        for number, path in enumerate(config.train_params.checkpoints, 1):
            _copy(path, folder / "compo" / (place := Path("weights", f"{number}{path.suffix}")))
            weights.append(f"{_WORKING_FOLDER}/{place}")
        baked = config.changed("train_params", weights_path=tuple(weights))
        write_whole(folder / "compo" / "image.yaml", baked.to_yaml())
        write_whole(
            folder / "requirements" / "package.txt", "".join(f"{r}\n" for r in ours.values())
        )
        write_whole(
            folder / "requirements" / "agent.txt",
            _pinned(code.libraries, ours) if own is None else own,
        )
        write_whole(folder / "sonic-agents", '#!/bin/sh\nexec python3 -m sonic_agents "$@"\n')
        write_whole(folder / "Dockerfile", _dockerfile(agent, has_torch))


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


def _place_of(path: Path, out: Path) -> Path:
    if not path.exists():
        raise UserError(f"--include {path} does not exist.")
    whole = Path(os.path.normpath(path.absolute()))
    if not whole.is_relative_to(Path.cwd()) or out.resolve().is_relative_to(path.resolve()):
        raise UserError(
            f"--include {path} should lie inside the working folder, and not hold --out."
        )
    return whole.relative_to(Path.cwd())


def _copy_package(place: Path) -> None:
    shutil.copytree(Path(sonic_agents.__file__).parent, place, ignore=_IGNORED)
    for folder in (bundled.CONFIGS, bundled.GAME_LISTS, bundled.PRACTICE_CHECKPOINT.parent):
        _copy(folder, place / "_bundled" / folder.name)


def _copy(source: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, place, ignore=_IGNORED, dirs_exist_ok=True)
    else:
        shutil.copyfile(source, place)


@contextmanager
def _filling(out: Path) -> Iterator[Path]:
    """Yield a scratch folder, whose contents move to `out` if the block succeeds."""
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".", out) as scratch:
        yield Path(scratch)
        for path in Path(scratch).iterdir():
            path.rename(out / path.name)
