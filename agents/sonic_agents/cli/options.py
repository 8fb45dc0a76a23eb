"""The flags that several commands share, and their meaning as config layers."""

import argparse
import re
from collections.abc import Callable
from contextlib import suppress

from sonic_agents import registry
from sonic_agents.agent import AgentSpec
from sonic_agents.api import inputs
from sonic_agents.config.layers import Source
from sonic_agents.config.sections import Config
from sonic_agents.config.values import whole_number
from sonic_agents.contest.wire import WAIT_SECONDS
from sonic_agents.errors import UserError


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
    add(
        "--set",
        action="append",
        default=[],
        metavar="SECTION.KEY=VALUE",
        help="change one key, or several with spaces between them",
    )
    add("--seed", metavar="N", help="the same seed gives the same result on a CPU (default: 0)")
    add("--device", help="auto, cpu, cuda or cuda:N")
    add("--quiet", action="store_true", help="print only results and warnings")
    add_allow(parser, "a run folder")


def add_level_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--game", help="default: the first that the checkpoint trained on, or Dasher")
    add("--state", help="a level of that game, such as DuneZone.Act2 or DuneZone.Seed7")


def add_agent(
    parser: argparse.ArgumentParser,
    applies: Callable[[AgentSpec], object],
    own: str,
    nargs: str | None = None,
) -> None:
    """The agents that apply are listed when the help is shown, since that imports them all."""
    action = parser.add_argument("agent", nargs=nargs, metavar="AGENT")
    # Set afterwards, because from Python 3.14 `add_argument` expands the help that it is given.
    vars(action).update(help=f"%(listed)s, or {own}", listed=_AgentList(applies))


class _AgentList:
    def __init__(self, applies: Callable[[AgentSpec], object]) -> None:
        self._applies = applies

    def __str__(self) -> str:
        names = []
        for name in registry.SPECS:
            with suppress(UserError):  # An image has only the libraries of its own agent.
                names += [name] * bool(self._applies(registry.find_agent(name)))
        return ", ".join(names)


def add_overlay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overlay",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="show the level, score, progress and buttons on the picture",
    )


def add_allow(parser: argparse.ArgumentParser, reason: str) -> None:
    text = f"your own agents, encoders and wrappers that {reason} may import"
    parser.add_argument(
        "--allow", nargs="+", action="extend", default=[], metavar="MODULE:NAME", help=text
    )


def add_training_arguments(
    parser: argparse.ArgumentParser, applies: Callable[[AgentSpec], object] = lambda spec: True
) -> None:
    add = parser.add_argument
    add_agent(parser, applies, "my_module:SPEC")
    add("--games", metavar="LIST", help="the levels to train on: a CSV file or a bundled name")
    add_level_arguments(parser)
    add("--eval-games", metavar="LIST", help="held-out levels to score on")
    add(
        "--movies",
        nargs="+",
        action="extend",
        metavar="PATH",
        help="for imitation: .bk2 files, or folders",
    )
    add("--steps", metavar="N", help="environment steps in all, such as 50000, 1e6 or 500k")
    add("--checkpoint", nargs="+", metavar="FILE", help="weights to start from, or a run folder")
    add("--workers", metavar="N|URL", help="local processes, pyro://HOST:PORT or ray://HOST:PORT")
    add("--exp_name", "--exp-name", metavar="NAME", help="the start of the run folder's name")
    add_config_arguments(parser)


def add_playing_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_agent(parser, lambda spec: True, "my_module:SPEC, or my_module:play")
    add(
        "--checkpoint",
        nargs="+",
        action="extend",
        metavar="FILE",
        help="or a run folder. Of several, the best plays. For pathfinder, its prior or none",
    )
    add("--steps", dest="budget", metavar="N", help="the budget for a level (default: 1M)")
    add("--frozen", action="store_true", default=None, help="play without learning")
    add_config_arguments(parser)


def refuse_unused(args: argparse.Namespace, reason: str, *names: str) -> None:
    """Refuse the flags of these names, which would change nothing for this `reason`."""
    for name in (name for name in names if getattr(args, name) not in (None, [])):
        raise UserError(f"{reason}, so leave out {'AGENT' if name == 'agent' else f'--{name}'}.")


def level_as_list(args: argparse.Namespace) -> None:
    """Make `--game` and `--state` stand for `--games` with a list of that one level."""
    args.games = inputs.level_list(args.agent, args.games, args.game, args.state, args.checkpoint)


def playing_config(args: argparse.Namespace) -> Config:
    return inputs.playing_config(args.agent, config_sources(args))


def config_sources(args: argparse.Namespace, agent: str = "ppo") -> list[Source]:
    flags = {flag: getattr(args, flag, None) for flag in inputs.FLAGS}
    return inputs.config_sources(
        getattr(args, "agent", None) or agent, args.config, args.set, args.allow, **flags
    )
