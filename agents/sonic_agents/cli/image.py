import argparse
import logging
import re
import shlex
from pathlib import Path

from sonic_agents import registry
from sonic_agents.api.checks import check_loads
from sonic_agents.cli import options
from sonic_agents.images.context import write_context
from sonic_agents.imports import module_of

logger = logging.getLogger(__name__)

EXAMPLE = "sonic-agents image ppo --checkpoint runs/a --out image"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_playing_arguments(parser)
    add = parser.add_argument
    add("--out", "-o", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    add(
        "--requirements",
        type=Path,
        metavar="FILE",
        help="for pip (default: the libraries that your code imports, as installed here)",
    )
    add(
        "--include",
        nargs="+",
        action="extend",
        type=Path,
        default=[],
        metavar="PATH",
        help="further files or folders that your agent reads",
    )


def run(args: argparse.Namespace) -> None:
    config, out = options.playing_config(args), args.out.expanduser()
    spec = registry.find_agent(args.agent)
    check_loads(args.agent, config)
    if spec.trains and not config.train_params.checkpoints:
        logger.warning("With no --checkpoint, the agent will learn each level from scratch.")
    requirements = args.requirements.expanduser() if args.requirements else None
    write_context(args.agent, config, out, requirements, args.include)
    name = re.sub("[^a-z0-9]+", "-", module_of(args.agent).lower()).strip("-")
    print(f"Build it with: docker build -t sonic-agents-{name or 'own'} {shlex.quote(str(out))}")
