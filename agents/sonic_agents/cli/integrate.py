import argparse
import dataclasses
from pathlib import Path

from sonic_agents.cli import options
from sonic_agents.cli.tables import print_table
from sonic_agents.integrate.findings import Request
from sonic_agents.integrate.procedure import FIRST_LEVEL, integrate

EXAMPLE = "sonic-agents integrate my_game.nes --name MyGame"


def _path(text: str) -> Path:
    return Path(text).expanduser()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rom", type=_path, metavar="ROM", help="the game's file, or a zip that holds it")
    add("--name", required=True, help="the game becomes NAME-<Console>")
    add("--console", help="such as Nes or Genesis, if the file does not show it")
    add("--state", metavar="S", help=f"the level's name (default: {FIRST_LEVEL})")
    add("--replace", action="store_true", help="make the game afresh, and keep its old folder")
    add("--seed", type=options.seed, default=0, metavar="N", help="default: 0")
    add("--quiet", action="store_true", help="print only results and warnings")

    add = parser.add_argument_group("where the level starts and ends").add_argument
    add("--press", metavar="PRESSES", help="from power-on, such as 'WAIT:3 START DOWN*2 A'")
    add("--start", type=_path, metavar="FILE", help="the end of a .bk2 movie, or a save state")
    add("--after", metavar="S", help="the exit of that level (default: of the newest one)")
    add("--goal", type=options.count, metavar="X", help="the hero's x at the end, in pixels")
    text = f"to search for the end (default: {Request.seconds:g})"
    add("--seconds", type=options.seconds, metavar="S", help=text)

    add = parser.add_argument_group("to correct a guess").add_argument
    add("--jump", metavar="BUTTON")
    add("--run", metavar="BUTTON", help="or none")
    add("--x", metavar="SUM", help="in pixels, such as '0x86 + 0x6D * 256' or '0x25:<u2 / 16'")
    add("--y", metavar="SUM", help="the same")
    add("--death", metavar="TEST", help="such as '0x75A falls' or '0x4B == 0 or 0x5A >= 5'")


def run(args: argparse.Namespace) -> None:
    values = {field.name: getattr(args, field.name) for field in dataclasses.fields(Request)}
    request = Request(**{name: value for name, value in values.items() if value is not None})
    if args.goal and not (args.state and not (args.start or args.press)):
        options.refuse_unused(args, "With --goal, nothing is searched for", "seconds")
    level, folder, findings, evidence, replaced = integrate(request)
    print(f"{level} is in {folder}")
    print_table(findings)
    print(f"Check the evidence in {evidence}")
    if replaced:
        print(f"The earlier folder is kept as {replaced}")
    print(
        f"To try it: sonic-agents record jerk --game {level.game} --state {level.state} -o jerk.mp4"
    )
