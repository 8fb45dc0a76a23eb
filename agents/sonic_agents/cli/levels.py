import argparse

from sonic_agents.games.level_lists import format_levels, read_levels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("list", metavar="LIST", help="a CSV file, or a bundled list's name")


def run(args: argparse.Namespace) -> None:
    print(format_levels(read_levels(args.list)), end="")
