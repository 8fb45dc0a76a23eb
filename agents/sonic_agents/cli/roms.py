import argparse
import sys
from pathlib import Path

from sonic_agents.cli.tables import print_table
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog
from sonic_agents.games.importing import (
    apply_patches,
    import_as,
    import_dropped,
    import_roms,
    share_roms,
)
from sonic_agents.games.store import check_store, store_dir

EXAMPLE = "sonic-agents roms import ~/Games/sonic.zip"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    importer = actions.add_parser("import", help="copy ROMs into the store, known by their content")
    importer.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="file, folder or zip")
    importer.add_argument(
        "--as", dest="game", metavar="GAME", help="use a hack or stand-in as GAME"
    )
    lister = actions.add_parser("list", help="the games that have a ROM, and the contest's")
    lister.add_argument("--all", action="store_true", help="every known game")


def run(args: argparse.Namespace) -> None:
    check_store()
    if args.action == "list":
        _list(args.all)
        return
    paths, imported = [path.expanduser() for path in args.paths], False
    for outcome in [import_as(paths, args.game)] if args.game else import_roms(paths):
        print(outcome)
        imported |= outcome.game is not None
    if not imported:
        raise UserError("No ROM was imported. For the known games: sonic-agents roms list --all")
    for outcome in apply_patches():
        print(outcome)


def _list(everything: bool) -> None:
    for outcome in (*import_dropped(), *share_roms()):
        print(outcome, file=sys.stderr)
    print(f"ROM store: {store_dir()}")
    catalog = Catalog()
    rows: list[tuple[str, ...]] = []
    for game in catalog.games():
        if everything or game.rom or game.name in CONTEST_GAMES:
            status = "missing" if not game.rom else "stand-in" if game.is_stand_in else "ready"
            levels = f"{len(game.states)} level{'s' * (len(game.states) != 1)}"
            rows.append((game.name, status, levels))
    print_table(rows)
