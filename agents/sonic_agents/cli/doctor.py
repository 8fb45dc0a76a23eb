import argparse
from collections.abc import Iterator
from itertools import chain

from sonic_agents.api.doctor import COMPARED_STEPS, Finding, run_checks
from sonic_agents.cli import options
from sonic_agents.cli.loading import check_agents, check_commands
from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.importing import require_levels
from sonic_agents.games.rules import MAX_EPISODE_STEPS

EXAMPLE = "sonic-agents doctor MyGame-Nes"


def _steps(text: str) -> int:
    if (number := options.count(text)) > MAX_EPISODE_STEPS:
        raise argparse.ArgumentTypeError(f"{text!r} should be at most {MAX_EPISODE_STEPS}")
    return number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("game", nargs="?", help="check this game's integration, and not the set-up")
    text = "with a game: check this level, and not the first few"
    parser.add_argument("--state", metavar="S", help=text)
    text = "to play on each level, on the fast path and the plain one (default: %(default)s)"
    parser.add_argument("--steps", type=_steps, default=COMPARED_STEPS, metavar="N", help=text)
    parser.epilog = "Exits 1 if it finds a fault."


def run(args: argparse.Namespace) -> int:
    failed = False
    findings: Iterator[Finding]
    if args.game is None:
        options.refuse_unused(args, "With no game, doctor checks the set-up", "state")
        findings = chain(check_commands(), check_agents(), run_checks(args.steps))
    else:
        findings = _check_game(args.game, args.state, args.steps)
    for status, text in findings:
        print(f"{status:<6}{text}", flush=True)
        failed |= status == "FAIL"
    return int(failed)


def _check_game(name: str, state: str | None, steps: int) -> Iterator[Finding]:
    # The set-up's checks must run even if the emulator cannot be imported.
    from sonic_agents.integrate.diagnosis import MAX_LEVELS, diagnose

    game = Catalog().game(name)
    chosen = [game.level(state)] if state else []
    try:
        if not (chosen or game.states) and (named := game.metadata.get("default_state")):
            raise UserError(
                f"{game.folders[0]} has no {str(named)[:80]}.state, which its metadata.json names."
            )
        levels = chosen or [*dict.fromkeys([game.default_level, *game.levels])][:MAX_LEVELS]
        yield from diagnose(require_levels(levels)[0], levels, steps)
    except (UserError, RunError) as error:
        yield "FAIL", str(error)
