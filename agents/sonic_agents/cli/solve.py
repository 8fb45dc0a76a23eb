import argparse
import logging
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from sonic_agents.api.inputs import chosen_level
from sonic_agents.api.progress import ProgressDisplay, time_left
from sonic_agents.cli import options
from sonic_agents.config.layers import resolve_env_params
from sonic_agents.config.workers import MAX_LOCAL_WORKERS
from sonic_agents.envs.pads import check_actions
from sonic_agents.errors import RunError, UserError
from sonic_agents.files import check_writable
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.games.rules import FRAMES_PER_SECOND
from sonic_agents.processes import available_cores
from sonic_agents.reports.filming import check_output, write_movie
from sonic_agents.runs.stopping import Stopped, StopRequest
from sonic_agents.search.solver import Solution, Solver, most_workers

logger = logging.getLogger(__name__)

_STOPPED = ".stopped.bk2"

EXAMPLE = "sonic-agents solve --game Dasher-Genesis --state CavernZone.Act5 --out cave.bk2 cave.mp4"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--game", help="default: the practice game")
    add("--state", help="a level of that game, such as DuneZone.Act2 or DuneZone.Seed7")
    add("--games", metavar="LIST", help="solve each level of a list. --out is then a folder")
    add("--out", "-o", nargs="+", type=Path, required=True, metavar="FILE", help=".bk2, .mp4, .gif")
    add(
        "--seconds",
        type=options.seconds,
        default=120,
        metavar="S",
        help="for each level (default: 120)",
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
        "--actions", nargs="+", metavar="BUTTONS", help="such as LEFT RIGHT+B NOOP (default: PPO's)"
    )
    add("--seed", type=options.seed, default=0, metavar="N", help="default: 0")
    options.add_overlay(parser)
    add("--quiet", action="store_true", help="print only results and warnings")


def run(args: argparse.Namespace) -> int:
    outputs = _outputs(args)
    actions = resolve_env_params({"actions": args.actions} if args.actions else {}).actions
    games = require_roms(level.game for level in outputs)
    check_actions(actions, games)
    for game in games:
        warn_of_changes(game)
    workers = args.workers or max(1, min(available_cores(), most_workers(args.memory)))
    if workers > MAX_LOCAL_WORKERS:
        raise UserError(f"--workers is at most {MAX_LOCAL_WORKERS}.")
    if not outputs:
        return 0
    with closing(Solver(next(iter(outputs)), workers, args.memory)) as solver:
        for level, paths in outputs.items():
            _solve(solver, level, actions, paths, args)
    return 0


def _outputs(args: argparse.Namespace) -> dict[Level, list[Path]]:
    """The levels to solve, and each one's files."""
    paths = [path.expanduser() for path in args.out]
    if not args.games:
        for path in paths:
            check_output(path)
            check_writable(path)
        return {chosen_level(args.game, args.state, []): paths}
    if args.game or args.state:
        raise UserError("Give --games for a list, or --game and --state for one level, not both.")
    folder = paths[0]
    if len(paths) > 1 or folder.is_file() or folder.suffix.lower() in (".bk2", ".mp4", ".gif"):
        raise UserError("With --games, --out is one folder, which gets a .bk2 for each level.")
    files = {level: folder / f"{level.game}-{level.state}.bk2" for level in read_levels(args.games)}
    check_writable(next(iter(files.values())))
    left = {level: [path] for level, path in files.items() if not path.exists()}
    if len(left) < len(files):
        logger.info(
            "%s already has %d of the %d movies.", folder, len(files) - len(left), len(files)
        )
    return left


def _solve(
    solver: Solver,
    level: Level,
    actions: Sequence[Sequence[str]],
    paths: Sequence[Path],
    args: argparse.Namespace,
) -> None:
    """However the search ends, its best route is written."""
    best: Solution | None = None

    def status() -> str:
        assert best is not None
        left = time_left(max(0, args.seconds - display.seconds))
        return f"{level.state}  score {best.score:,.0f}  {best.cells:,} cells  at most {left}"

    with StopRequest() as stop_request:
        try:
            with ProgressDisplay(args.quiet) as display:
                for best in solver.solutions(level, actions, args.seed):  # noqa: B007
                    stop_request.check()
                    if display.seconds >= args.seconds:
                        break
                    display.update(display.seconds / args.seconds, status)
        except (Stopped, RunError):
            if best:
                # In a list, a movie under its level's own name would count as done.
                cut_short = [path.with_suffix(_STOPPED) for path in paths]
                _write(best, cut_short if args.games else paths, display.seconds, args.overlay)
            raise
    assert best is not None
    _write(best, paths, display.seconds, args.overlay)
    if args.games:
        paths[0].with_suffix(_STOPPED).unlink(missing_ok=True)
    if not best.is_finished and Catalog().game(level.game).has_goal:
        logger.warning("%s is not finished. Give more --seconds, or other --actions.", level.state)


def _write(best: Solution, paths: Sequence[Path], searched: float, overlay: bool) -> None:
    level, seconds = best.movie.level, len(best.movie.pads) / FRAMES_PER_SECOND
    outcome = "finished" if best.is_finished else "the best so far"
    for path in paths:
        score = write_movie(best.movie, path, overlay=overlay)
        print(
            f"{path}: {level}, {seconds:.1f} s, score {score:,.1f} "
            f"({outcome}, after {searched:.0f} s of search)",
            flush=True,
        )
