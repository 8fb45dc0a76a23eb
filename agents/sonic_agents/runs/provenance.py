"""What a run was made with: versions, source, ROMs and hardware."""

import json
import platform
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from contextvars import ContextVar
from datetime import datetime, timezone
from importlib import metadata
from pathlib import Path
from typing import Any

from sonic_agents.games.catalog import Game
from sonic_agents.games.origins import describe_scenario
from sonic_agents.machine import bundled

PACKAGES = ("stable-retro", "stable-baselines3", "sb3-contrib", "torch", "gymnasium", "numpy")
# The command's own arguments. A calling script's are never stored: they may hold its secrets.
command_line: ContextVar[list[str] | None] = ContextVar("command_line", default=None)


def describe(seed: int, games: Sequence[Game]) -> dict[str, Any]:
    return {
        "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
        "command": command_line.get(),
        "seed": seed,
        "versions": versions(),
        "git": _git(),
        "roms": describe_roms(games),
        "scenarios": {game.name: describe_scenario(game) for game in games},
        "cpu": cpu_name(),
        "platform": platform.platform(),
    }


def describe_roms(games: Sequence[Game]) -> dict[str, Any]:
    return {game.name: {"sha1": game.rom_hash, "stand_in": game.is_stand_in} for game in games}


def versions() -> dict[str, str | None]:
    """None stands for a package that is not installed."""
    found: dict[str, str | None] = {
        "python": platform.python_version(),
        "sonic-agents": bundled.VERSION,
    }
    for package in PACKAGES:
        try:
            found[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            found[package] = None
    return found


def cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()


def _git() -> dict[str, str | None]:
    """The checkout that the package runs from, and never a project that it is installed inside."""
    root = bundled.PACKAGE.parents[1]

    def ask(*arguments: str) -> str | None:
        if not ((root / ".git").exists() and (root / "agents" / "sonic_agents").is_dir()):
            return None
        try:
            answer = subprocess.check_output(
                ["git", *arguments], cwd=root, stderr=subprocess.DEVNULL, timeout=20
            )
        except (OSError, subprocess.SubprocessError):
            return None
        return answer.decode(errors="replace").rstrip("\n")

    # People share runs, and the rest of a checkout may hold their secrets.
    diff = ask("diff", "--no-ext-diff", "HEAD", "--", "agents/sonic_agents", "configs")
    return {"commit": ask("rev-parse", "HEAD") or _installed_commit(), "diff": diff}


def _installed_commit() -> str | None:
    """What pip recorded, if it installed from git. The address beside it may hold a password."""
    with suppress(metadata.PackageNotFoundError, KeyError):
        origin = json.loads(
            metadata.distribution("sonic-agents").read_text("direct_url.json") or "{}"
        )
        return str(origin["vcs_info"]["commit_id"])
    return None
