import argparse
from pathlib import Path

from sonic_agents.errors import UserError, nearest
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.level_lists import format_levels, read_levels

EXAMPLE = "sonic-agents levels Dasher-Genesis"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("list", metavar="LIST|GAME", help="a CSV file, a bundled list, or a game")


def run(args: argparse.Namespace) -> None:
    print(format_levels(_levels(args.list)), end="")


def _levels(name: str) -> list[Level]:
    if Path(name).expanduser().is_file():
        return read_levels(name)
    catalog = Catalog()
    if game := catalog.match(name):
        return game.levels
    try:
        return read_levels(name)
    except UserError:
        meant = name if "-" in name else f"{name}-Genesis"
        if "/" not in name and nearest(meant, (game.name for game in catalog.games()), 0.8):
            catalog.game(name)  # Refuses it, with the nearest game's name.
        raise
