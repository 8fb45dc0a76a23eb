import argparse
import re
from pathlib import Path

from sonic_agents import registry
from sonic_agents.cli import options, showing
from sonic_agents.errors import UserError
from sonic_agents.games.importing import require_roms
from sonic_agents.games.movies import read_bk2
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.games.rules import FRAMES_PER_SECOND
from sonic_agents.reports.filming import check_output, film, write_movie

EXAMPLE = "sonic-agents record --checkpoint practice --state DuneZone.Act2 --out dune.mp4"


def _individual(text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"([0-9]{1,9}):([0-9]{1,9})", text)):
        raise argparse.ArgumentTypeError(f"{text!r} should be GENERATION:NUMBER, as in 12:3")
    return int(match[1]), int(match[2])


def add_arguments(parser: argparse.ArgumentParser) -> None:
    showing.add_arguments(parser, "default: 2 for MP4, 1 for GIF")
    add = parser.add_argument
    add("--out", "-o", nargs="+", type=Path, required=True, metavar="FILE", help=".mp4, .gif, .bk2")
    add("--replay", type=Path, metavar="BK2", help="film this movie, in place of an agent")
    add("--run-dir", type=Path, metavar="DIR", help="an evolution run, for --individual")
    add("--individual", type=_individual, metavar="G:N", help="replay number N of generation G")
    add(
        "--episodes",
        type=options.count,
        metavar="N",
        help="keep the best of N (default: 1, and 60 for pathfinder)",
    )
    options.add_allow(parser, "--individual")
    add("--seconds", type=options.count, metavar="S", help="keep only the first S seconds")


def run(args: argparse.Namespace) -> None:
    paths = [path.expanduser() for path in args.out]
    for path in paths:
        check_output(path)
    if args.run_dir or args.individual:
        if not (args.run_dir and args.individual):
            raise UserError("To replay an individual, give both --run-dir and --individual.")
        others = (args.agent, args.checkpoint, args.game, args.state, args.replay, args.seed)
        if any(others) or args.config or args.set or (args.episodes or 1) > 1:
            raise UserError("--individual replays one episode as it was, and takes no settings.")
        from sonic_agents.evolution.replay import film_individual

        generation, number = args.individual
        movie = film_individual(args.run_dir.expanduser(), generation, number, args.allow)
    elif args.replay:
        if args.agent or args.checkpoint or args.game or args.state:
            raise UserError(
                "--replay takes no agent, checkpoint or level: the movie holds its own."
            )
        if any(path.resolve() == args.replay.expanduser().resolve() for path in paths):
            raise UserError(f"--out would overwrite {args.replay}. Choose another name.")
        movie = read_bk2(args.replay.expanduser())
    else:
        player = showing.choose_agent(args)
        episodes = args.episodes or registry.find_agent(player[0]).episodes_to_show
        movie = film(*player, showing.choose_level(args, player), episodes)
    if args.replay or args.individual:
        warn_of_changes(require_roms([movie.level.game])[0])
    if args.seconds:
        movie = movie._replace(pads=movie.pads[: args.seconds * FRAMES_PER_SECOND])
    for path in paths:
        score = write_movie(movie, path, args.scale, args.overlay)
        what = movie.level.game if args.replay else movie.level
        print(f"{path}: {what}, {len(movie.pads) / FRAMES_PER_SECOND:.1f} s, score {score:,.1f}")
