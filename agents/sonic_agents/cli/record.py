import argparse
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from sonic_agents import registry
from sonic_agents.cli import options, showing
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.movies import Movie, read_bk2
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.games.rules import FRAMES_PER_SECOND, FRAMES_PER_STEP
from sonic_agents.machine.outputs import reserving
from sonic_agents.video.filming import check_output, film, write_movie
from sonic_agents.video.side_by_side import write_side_by_side

EXAMPLE = "sonic-agents record --checkpoint practice --state DuneZone.Act2 --out dune.mp4"

_PLAYING_FLAGS = (*showing.AGENT_FLAGS, "game", "state", "episodes")
_EPISODES = 5  # One alone may be an early death, which says little about a policy.
_VARIANT_SECONDS = 20  # One that stands still would otherwise go on for five minutes.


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
        help=f"keep the best of N (default: {_EPISODES}, and 60 for pathfinder)",
    )
    add(
        "--seconds",
        type=options.count,
        metavar="S",
        help=f"keep only the first S seconds (default: all, and {_VARIANT_SECONDS} side by side)",
    )


def run(args: argparse.Namespace) -> None:
    paths = [path.expanduser() for path in args.out]
    for path in paths:
        check_output(path)
    if args.scale and all(path.suffix.lower() == ".bk2" for path in paths):
        raise UserError("A .bk2 holds no pictures, so leave out --scale.")
    with reserving(paths, [args.replay.expanduser()] if args.replay else []):
        if args.run_dir or args.individual:
            _write(args, _individual_movie(args), paths)
        elif args.replay:
            reason = "--replay films a movie, which holds its own level and buttons"
            options.refuse_unused(args, reason, *_PLAYING_FLAGS, "allow")
            movie = read_bk2(args.replay.expanduser())
            warn_of_changes(require_roms([movie.level.game])[0])
            _write(args, movie, paths)
        else:
            _record_agent(args, paths)


def _individual_movie(args: argparse.Namespace) -> Movie:
    if not (args.run_dir and args.individual):
        raise UserError("To replay an individual, give both --run-dir and --individual.")
    reason = "--individual replays one episode as it was, and takes no settings"
    options.refuse_unused(args, reason, *_PLAYING_FLAGS, "replay")
    from sonic_agents.algorithms.evolution.replay import film_individual

    generation, number = args.individual
    movie = film_individual(args.run_dir.expanduser(), generation, number, args.allow)
    warn_of_changes(require_roms([movie.level.game])[0])
    return movie


def _record_agent(args: argparse.Namespace, paths: Sequence[Path]) -> None:
    agent, config = player = showing.choose_agent(args)
    spec, level = registry.find_agent(agent), showing.choose_level(args, player)
    variants, scores = spec.variants(config), list[float]()
    if videos := [path for path in paths if variants and path.suffix.lower() != ".bk2"]:
        _record_variants(args, agent, variants, level, args.episodes or 1, videos)
    if others := [path for path in paths if path not in videos]:
        episodes = args.episodes or (
            _EPISODES if spec.episodes_to_show == 1 else spec.episodes_to_show
        )
        movie = film(agent, config, level, episodes, scores.append)
        note = f" (the best of {len(scores)} episodes, whose mean is {fmean(scores):,.1f})"
        _write(args, movie, others, note * (len(scores) > 1))


def _write(args: argparse.Namespace, movie: Movie, paths: Sequence[Path], note: str = "") -> None:
    if args.seconds:
        movie = movie._replace(pads=movie.pads[: args.seconds * FRAMES_PER_SECOND])
    what, seconds = (
        movie.level.game if args.replay else movie.level,
        len(movie.pads) / FRAMES_PER_SECOND,
    )
    for path in paths:
        score = write_movie(movie, path, args.scale, args.overlay)
        print(f"{path}: {what}, {seconds:.1f} s, score {score:,.1f}{note}")


def _record_variants(
    args: argparse.Namespace,
    agent: str,
    variants: Mapping[str, Config],
    level: Level,
    episodes: int,
    paths: Sequence[Path],
) -> None:
    most, movies = (args.seconds or _VARIANT_SECONDS) * FRAMES_PER_SECOND // FRAMES_PER_STEP, {}
    for title, config in variants.items():
        steps = min(most, config.env_params.max_episode_steps)
        short = config.changed("env_params", max_episode_steps=steps)
        movies[title] = film(agent, short, level, episodes)
    seconds = max(len(movie.pads) for movie in movies.values()) / FRAMES_PER_SECOND
    for path in paths:
        scores = write_side_by_side(movies, path, args.scale, args.overlay)
        print(f"{path}: {level}, {seconds:.1f} s, {len(movies)} side by side")
    for title, score in scores.items():
        print(f"  {title}: score {score:,.1f}")
