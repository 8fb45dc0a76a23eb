import argparse
import logging
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from sonic_agents.api.inputs import chosen_level
from sonic_agents.api.progress import ProgressDisplay, time_left
from sonic_agents.cli import options
from sonic_agents.config.env import MAX_ACTIONS, MIN_ACTIONS
from sonic_agents.config.layers import resolve_env_params
from sonic_agents.config.workers import MAX_LOCAL_WORKERS
from sonic_agents.envs.pads import check_actions
from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_levels
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.games.rules import FRAMES_PER_SECOND
from sonic_agents.machine.outputs import SharedFolder, reserving
from sonic_agents.machine.processes import available_cores
from sonic_agents.runs.stopping import Stopped, StopRequest
from sonic_agents.solve.moves import SPARE_ACTIONS
from sonic_agents.solve.routes import Kept, RouteFiles, RouteFolder
from sonic_agents.solve.solver import Solution, Solver, most_workers
from sonic_agents.video.encoding import VIDEO_FORMATS
from sonic_agents.video.filming import check_output

logger = logging.getLogger(__name__)

MAX_LEVELS = 10_000

EXAMPLE = "sonic-agents solve --game Dasher-Genesis --state CavernZone.Act5 --out cave.bk2 cave.mp4"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--game", help="default: Dasher")
    add("--state", help="a level of that game, such as DuneZone.Act2 or DuneZone.Seed7")
    add("--games", metavar="LIST", help="solve each level of a list. --out is then a folder")
    add("--out", "-o", nargs="+", type=Path, required=True, metavar="FILE", help=".bk2, .mp4, .gif")
    add(
        "--seconds",
        type=options.seconds,
        default=300,
        metavar="S",
        help="for each level (default: 300)",
    )
    add("--workers", type=options.count, metavar="N", help="default: one for each core")
    add(
        "--memory",
        type=options.count,
        default=2048,
        metavar="MIB",
        help="for the whole search (default: 2048)",
    )
    add(
        "--actions",
        nargs="+",
        metavar="BUTTONS",
        help="such as LEFT RIGHT+jump NOOP (default: PPO's, and more once it is stuck)",
    )
    add("--seed", type=options.seed, default=0, metavar="N", help="default: 0")
    options.add_overlay(parser)
    add("--quiet", action="store_true", help="print only results and warnings")


def run(args: argparse.Namespace) -> None:
    paths = [path.expanduser() for path in args.out]
    levels = _levels(args, paths)
    if args.actions and not MIN_ACTIONS <= len(args.actions) <= MAX_ACTIONS:
        raise UserError(f"--actions takes {MIN_ACTIONS} to {MAX_ACTIONS} actions to choose from.")
    actions = resolve_env_params({"actions": args.actions} if args.actions else {}).actions
    games = require_levels(levels)
    check_actions(actions, games)
    for game in games:
        warn_of_changes(game)
    workers = args.workers or max(1, min(available_cores(), most_workers(args.memory)))
    if workers > MAX_LOCAL_WORKERS:
        raise UserError(f"--workers is at most {MAX_LOCAL_WORKERS}.")
    with ExitStack() as stack:
        keeper: RouteFiles | RouteFolder
        if args.games:
            keeper = RouteFolder(stack.enter_context(SharedFolder(paths[0], "solve")))
            levels = keeper.unsolved(levels, args.seconds)
        else:
            stack.enter_context(reserving(paths))
            keeper = RouteFiles(paths, args.overlay)
        if not levels:
            return
        if args.games:
            logger.info(
                "Levels to search: %s, each for up to %g s.", f"{len(levels):,}", args.seconds
            )
        solver = stack.enter_context(closing(Solver(levels[0], workers, args.memory)))
        for level in levels:
            _solve(solver, level, actions, keeper, args)


def _levels(args: argparse.Namespace, paths: Sequence[Path]) -> list[Level]:
    if not args.games:
        for path in paths:
            check_output(path)
        return [chosen_level(args.game, args.state, [])]
    if args.game or args.state:
        raise UserError("Give --games for a list, or --game and --state for one level, not both.")
    if len(paths) > 1 or paths[0].is_file() or paths[0].suffix.lower() in (".bk2", *VIDEO_FORMATS):
        raise UserError("With --games, --out is one folder, which gets a .bk2 for each level.")
    if len(levels := list(dict.fromkeys(read_levels(args.games)))) > MAX_LEVELS:
        raise UserError(
            f"{args.games} has {len(levels):,} levels, over the limit of {MAX_LEVELS:,}."
        )
    return levels


def _solve(
    solver: Solver,
    level: Level,
    actions: Sequence[Sequence[str]],
    keeper: RouteFiles | RouteFolder,
    args: argparse.Namespace,
) -> None:
    """However the search ends, its best route is offered to `keeper`."""
    best: Solution | None = None
    spare_actions = () if args.actions else SPARE_ACTIONS

    def status() -> str:
        assert best is not None
        left = time_left(max(0, args.seconds - display.seconds))
        return f"{level.state}  score {best.score:,.0f}  {best.cells:,} cells  at most {left}"

    with StopRequest() as stop_request:
        try:
            with ProgressDisplay(args.quiet) as display:
                for best in solver.solutions(level, actions, args.seed, spare_actions):  # noqa: B007
                    stop_request.check()
                    if display.seconds >= args.seconds:
                        break
                    display.update(display.seconds / args.seconds, status)
        except (Stopped, RunError):
            if best:
                _show(best, keeper.keep(best, display.seconds), display.seconds)
            raise
    assert best is not None
    _show(best, kept := keeper.keep(best, display.seconds), display.seconds)
    if all(each.note.falls_short for each in kept):
        logger.warning("%s is not finished. Give more --seconds, or other --actions.", level.state)


def _show(best: Solution, kept: Sequence[Kept], searched: float) -> None:
    level, seconds = best.movie.level, len(best.movie.pads) / FRAMES_PER_SECOND
    outcome = "finished" if best.is_finished else "the best so far"
    new = f"score {best.score:,.1f} ({outcome}, after {searched:.0f} s of search)"
    for path, note, is_new in kept:
        if is_new:
            print(f"{path}: {level}, {seconds:.1f} s, {new}", flush=True)
        else:
            print(f"{path}: kept, with score {note.score:,.1f}. This search had {new}", flush=True)
