import argparse

from sonic_agents.checkup import run_checks


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exits 1 if it finds a fault."


def run(args: argparse.Namespace) -> int:
    failed = False
    for status, text in run_checks():
        print(f"{status:<6}{text}", flush=True)
        failed |= status == "FAIL"
    return int(failed)
