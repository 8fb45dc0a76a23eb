"""The flags that several commands share, and their meaning as config layers."""

import argparse

from sonic_agents.envs.params import whole_number
from sonic_agents.registry import AGENTS
from sonic_agents.runs.layers import Source, read_file, read_setting

_FLAGS = {
    "games": ("env_params", "game_states"),
    "eval_games": ("log", "eval_games"),
    "steps": ("train_params", "max_steps"),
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


def add_training_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("agent", metavar="AGENT", help=", ".join(AGENTS))
    add("--games", metavar="LIST", help="the levels to train on: a CSV file or a bundled name")
    add("--eval-games", metavar="LIST", help="held-out levels to score on at intervals")
    add("--steps", metavar="N", help="environment steps in all, such as 50000, 1e6 or 500k")
    add("--checkpoint", nargs="+", metavar="FILE", help="weights to start from")
    add("--exp_name", "--exp-name", metavar="NAME", help="the start of the run folder's name")
    add_config_arguments(parser)


def config_sources(args: argparse.Namespace) -> list[Source]:
    """Files, then `--set`, then the other flags: each wins over those before it."""
    flags = [
        Source(f"--{flag.replace('_', '-')}", {section: {key: value}})
        for flag, (section, key) in _FLAGS.items()
        if (value := getattr(args, flag, None)) is not None
    ]
    return [*map(read_file, args.config), *map(read_setting, args.set), *flags]
