import argparse
from itertools import chain

from sonic_agents.api.doctor import COMPARED_STEPS, run_checks
from sonic_agents.cli import options
from sonic_agents.cli.loading import check_agents, check_commands
from sonic_agents.games.rules import MAX_EPISODE_STEPS

EXAMPLE = "sonic-agents doctor --steps 500"


def _steps(text: str) -> int:
    if (number := options.count(text)) > MAX_EPISODE_STEPS:
        raise argparse.ArgumentTypeError(f"{text!r} should be at most {MAX_EPISODE_STEPS}")
    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "to play on each level, on the fast path and the plain one (default: %(default)s)"
    parser.add_argument("--steps", type=_steps, default=COMPARED_STEPS, metavar="N", help=text)
    parser.epilog = "Exits 1 if it finds a fault."


def run(args: argparse.Namespace) -> int:
    failed = False
    for status, text in chain(check_commands(), check_agents(), run_checks(args.steps)):
        print(f"{status:<6}{text}", flush=True)
        failed |= status == "FAIL"
    return int(failed)
