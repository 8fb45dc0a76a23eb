"""The flags that several commands share, and their meaning as config layers."""

import argparse
import re
from collections.abc import Sequence
from pathlib import Path

from sonic_agents.contest.wire import WAIT_SECONDS
from sonic_agents.envs.pads import check_actions
from sonic_agents.envs.params import whole_number
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog, Game, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.registry import AGENTS, find_agent
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.config import Config, TrainParams
from sonic_agents.runs.layers import Source, read_file, read_setting, resolve, warn_of_other_presets

_PRACTICE_GAME = "Dasher-Genesis"
_FLAGS = {
    "games": ("env_params", "game_states"),
    "eval_games": ("log", "eval_games"),
    "steps": ("train_params", "max_steps"),
    "budget": ("env_params", "budget"),
    "socket_dir": ("env_params", "socket_dir"),
    "frozen": ("train_params", "frozen"),
    "workers": ("train_params", "workers"),
    "seed": ("train_params", "seed"),
    "device": ("train_params", "device"),
    "checkpoint": ("train_params", "weights_path"),
}


def count(text: str) -> int:
    """An argument that is a whole number, at least 1."""
    try:
        number: int = whole_number(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{text!r} {error}") from None
    if number < 1:
        raise argparse.ArgumentTypeError(f"{text!r} should be at least 1")
    return number


def seconds(text: str) -> float:
    if not 0 < (number := float(text)) < 1e9:
        raise argparse.ArgumentTypeError(f"{text!r} should be a positive number of seconds")
    return number


def seed(text: str) -> int:
    if not 0 <= (number := int(text)) < 2**32:
        raise argparse.ArgumentTypeError(f"{text!r} should be from 0 to 2^32 - 1")
    return number


def port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 65536):
        raise argparse.ArgumentTypeError(f"{text!r} should be a port, from 0 to 65535")
    return int(text)


def host(text: str) -> str:
    name = text.removeprefix("[").removesuffix("]")
    if not re.fullmatch(r"[\w.-]+|[\da-fA-F.]*(:[\da-fA-F.]*){2,}", name, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} should be a host alone, with no port")
    return name


def add_listening_arguments(parser: argparse.ArgumentParser, default_port: int) -> None:
    add = parser.add_argument
    add("--host", type=host, default="127.0.0.1", metavar="H", help="any other needs a secret")
    add("--port", type=port, default=default_port, metavar="P", help="0 is any (%(default)s)")
    add("--quiet", action="store_true", help="print only the address and warnings")


def add_wait(parser: argparse.ArgumentParser, peer: str) -> None:
    text = f"how long to wait for the {peer} to start (default: {WAIT_SECONDS:g})"
    parser.add_argument("--wait", type=seconds, default=WAIT_SECONDS, metavar="S", help=text)


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--config",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="YAML files or bundled names, layered in order over the agent's default",
    )
    add("--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="change one key")
    add("--seed", metavar="N", help="the same seed gives the same result on a CPU (default: 0)")
    add("--device", help="auto, cpu, cuda or cuda:N")
    add("--quiet", action="store_true", help="print only results and warnings")


def add_level_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--game", help="default: the first that the checkpoint trained on, or the practice game")
    add("--state", help="a level of that game, such as DuneZone.Act2 or DuneZone.Seed7")


def chosen_level(args: argparse.Namespace, checkpoints: Sequence[Path]) -> Level:
    """What `--game` and `--state` leave open comes from the levels that a checkpoint trained on."""
    catalog, known = Catalog(), read_description(checkpoints[0]).levels if checkpoints else []
    names = [args.game] if args.game else [*(level.game for level in known), _PRACTICE_GAME]
    games = [catalog.game(name) for name in dict.fromkeys(names)]
    game = next((game for game in games if args.state and game.match_state(args.state)), games[0])
    if args.state and not args.game and not game.match_state(args.state):
        for other in (catalog.game(name) for name in CONTEST_GAMES):
            if other.match_state(args.state):
                raise UserError(f"{game.name} has no such level. Add: --game {other.name}")
    require_roms([game.name])
    state = args.state or next((level.state for level in known if level.game == game.name), None)
    return game.level(state) if state else game.default_level


def level_as_list(args: argparse.Namespace) -> None:
    """Make `--game` and `--state` stand for `--games` with a list of that one level."""
    if args.game is None and args.state is None:
        return
    if args.games is not None:
        raise UserError("Give --games for a list, or --game and --state for one level, not both.")
    names = args.checkpoint if find_agent(args.agent).train else None
    args.games = str(chosen_level(args, TrainParams(weights_path=names or ()).checkpoints))


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("agent", metavar="AGENT", help=", ".join(AGENTS))
    add("--games", metavar="LIST", help="the levels to train on: a CSV file or a bundled name")
    add_level_arguments(parser)
    add("--eval-games", metavar="LIST", help="held-out levels to score on at intervals")
    add("--steps", metavar="N", help="environment steps in all, such as 50000, 1e6 or 500k")
    add("--checkpoint", nargs="+", metavar="FILE", help="weights to start from")
    add("--workers", metavar="N|URL", help="local processes, pyro://HOST:PORT or ray://HOST:PORT")
    add("--exp_name", "--exp-name", metavar="NAME", help="the start of the run folder's name")
    add_config_arguments(parser)


def add_playing_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("agent", metavar="AGENT", help=f"{', '.join(AGENTS)}, or my_module:play")
    add(
        "--checkpoint",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="of several, the best plays. For pathfinder, its prior or none",
    )
    add("--steps", dest="budget", metavar="N", help="the budget for a level (default: 1M)")
    add("--frozen", action="store_true", default=None, help="play without learning")
    add("--exp_name", "--exp-name", help=argparse.SUPPRESS)  # 2018's images passed it.
    add_config_arguments(parser)


def playing_config(args: argparse.Namespace) -> Config:
    config = resolve(args.agent, config_sources(args), test_time=True)
    params = config.train_params
    if params.frozen and find_agent(args.agent).train and not params.weights_path:
        raise UserError(f"{args.agent} has nothing to play frozen: give --checkpoint FILE.")
    for path in params.checkpoints:
        if not path.exists():
            raise UserError(f"There is no checkpoint file {path}.")
    return config


def check_games(games: Sequence[Game], player: tuple[str, Config] | None = None) -> None:
    """Before play: refuse buttons that a pad lacks, and warn of whatever is not as it seems."""
    if player and ((entry := find_agent(player[0])).train or entry.prior):
        check_actions(player[1].actions, games)
    for game in games:
        warn_of_changes(game)


def config_sources(args: argparse.Namespace, agent: str = "ppo") -> list[Source]:
    """Files, then `--set`, then the other flags: each wins over those before it."""
    flags = [
        Source(
            "--steps" if flag == "budget" else f"--{flag.replace('_', '-')}",
            {section: {key: value}},
        )
        for flag, (section, key) in _FLAGS.items()
        if (value := getattr(args, flag, None)) is not None
    ]
    files = [read_file(name) for name in args.config]
    if files:
        warn_of_other_presets(getattr(args, "agent", None) or agent, files)
    return [*files, *map(read_setting, args.set), *flags]
