"""What a worker must have in common with its learner: versions and ROMs."""

from collections.abc import Iterable, Mapping
from typing import Any

from sonic_agents.errors import UserError
from sonic_agents.games.importing import require_roms
from sonic_agents.runs.provenance import versions

Needs = Mapping[str, Any]


def needs_of(games: Iterable[str]) -> Needs:
    return {
        "versions": _releases(),
        "roms": {game.name: game.rom_hash for game in require_roms(games)},
    }


def shortfall(needs: Needs) -> str | None:
    """Why this machine cannot work for that learner, if it cannot."""
    ours = _releases()
    for package, version in needs["versions"].items():
        if ours.get(package) != version:
            has = f"{package} {ours[package]}" if ours.get(package) else f"no {package}"
            return f"it has {has}, and the learner has {version}"
    for name, sha in needs["roms"].items():
        try:
            (game,) = require_roms([name])
        except UserError as error:
            return f"it cannot play {name}: {str(error).splitlines()[0].rstrip('.')}"
        if game.rom_hash != sha:
            return f"its ROM of {name} is {game.rom_hash}, and the learner's is {sha}"
    return None


def _releases() -> dict[str, str | None]:
    """Of all that computes a result. A build's suffix, such as torch's `+cpu`, may differ."""
    found = versions()
    return {name: v and v.partition("+")[0] for name, v in found.items() if name != "python"}
