import argparse
import logging
import re
import shlex
from pathlib import Path

from sonic_agents import registry
from sonic_agents.api.checks import check_loads
from sonic_agents.api.inputs import describe_checkpoints
from sonic_agents.cli import options
from sonic_agents.images.contents import Contents
from sonic_agents.images.context import write_context
from sonic_agents.images.private import what_is_private
from sonic_agents.machine.imports import module_of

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
        help="files or folders that your agent reads. From a folder, no key or ROM is taken",
    )


def run(args: argparse.Namespace) -> None:
    config, out = options.playing_config(args), args.out.expanduser()
    spec = registry.find_agent(args.agent)
    check_loads(args.agent, config)
    if spec.trains and not config.train_params.checkpoints:
        logger.warning("With no checkpoint, the agent will learn each level from scratch.")
    requirements = args.requirements.expanduser() if args.requirements else None
    included = [path.expanduser() for path in args.include]
    contents = write_context(args.agent, config, out, requirements, included)
    if start := describe_checkpoints(args.agent, config):
        print(f"Checkpoint: {start}")
    _list(contents, out)
    name = re.sub("[^a-z0-9]+", "-", module_of(args.agent).lower()).strip("-")
    print(f"Build it with: docker build -t sonic-agents-{name or 'own'} {shlex.quote(str(out))}")


def _list(contents: Contents, out: Path) -> None:
    if contents.files:
        print(f"Copied into {out / 'compo'}:")
    for place, path in sorted(contents.files.items()):
        print(f"  {place}" if _short(path) == place else f"  {place}, from {_short(path)}")
    for path in dict.fromkeys(contents.files.values()):
        if kind := what_is_private(path):
            logger.warning("The image holds %s, which looks like %s.", _short(path), kind)
    if lines := [f"\n  {_short(path)}: {why}" for path, why in sorted(contents.left_out.items())]:
        logger.warning("Left out. To take one, name it with --include:%s", "".join(lines))


def _short(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
