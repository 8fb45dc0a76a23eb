import argparse
from pathlib import Path

from sonic_agents.cli import options
from sonic_agents.reports.document import FORMATS
from sonic_agents.reports.page import write_report

EXAMPLE = "sonic-agents report runs/a runs/b --out report"


def _videos(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 100):
        raise argparse.ArgumentTypeError(f"{text!r} should be from 0 to 100")
    return int(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="RUN", help="folders of runs and evaluations")
    add("--out", "-o", type=Path, metavar="DIR", help="default: the first RUN")
    add("--videos", type=_videos, default=1, metavar="N", help="for each row (default: 1)")
    add(
        "--label",
        action="extend",
        nargs="+",
        default=[],
        metavar="TEXT",
        help="one for each RUN (default: the agent, and the settings that differ)",
    )
    add(
        "--format",
        action="extend",
        nargs="+",
        default=[],
        type=str.lower,
        choices=FORMATS,
        help="write the figures in these formats, as well as in PNG",
    )
    options.add_allow(parser, "filming a run")
    add("--quiet", action="store_true", help="print only results and warnings")


def run(args: argparse.Namespace) -> None:
    folders = [folder.expanduser() for folder in args.folders]
    out = args.out.expanduser() if args.out else folders[0]
    paths = write_report(
        folders, out, args.videos, args.allow, labels=args.label, formats=args.format
    )
    print(*paths, sep="\n")
