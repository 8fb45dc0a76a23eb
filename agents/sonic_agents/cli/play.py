import argparse
import logging

from sonic_agents.api.checks import check_agent
from sonic_agents.api.inputs import describe_checkpoints
from sonic_agents.cli import options
from sonic_agents.contest.client import connect
from sonic_agents.contest.contestant import run_agent
from sonic_agents.errors import UserError

logger = logging.getLogger(__name__)

EXAMPLE = "sonic-agents play jerk --socket-dir tmp/sock --steps 20k"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_playing_arguments(parser)
    parser.add_argument("--socket-dir", metavar="DIR", help="shared with the referee")
    parser.add_argument("--exp_name", "--exp-name", help=argparse.SUPPRESS)  # As 2018's images did.
    options.add_wait(parser, "referee")


def run(args: argparse.Namespace) -> None:
    config = options.playing_config(args)
    params = config.env_params
    if not params.socket_dir:
        raise UserError("Give --socket-dir DIR, the folder that is shared with the referee.")
    check_agent(args.agent, config)
    if start := describe_checkpoints(args.agent, config):
        logger.info("Checkpoint: %s.", start)
    with connect(
        params.socket_dir, wait=args.wait, max_episode_steps=params.max_episode_steps
    ) as env:
        logger.info("%s", run_agent(args.agent, config, env))
