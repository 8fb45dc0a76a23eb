"""What `record` and `watch` share: which agent plays, with what config, on which level."""

import argparse
import logging

from sonic_agents import registry
from sonic_agents.api.checks import check_agent, check_games
from sonic_agents.api.inputs import agent_of, chosen_level, describe_checkpoints, playing_config
from sonic_agents.cli import options
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_roms

logger = logging.getLogger(__name__)

AGENT_FLAGS = ("agent", "checkpoint", "config", "set", "seed", "device")


def add_arguments(parser: argparse.ArgumentParser, scale_help: str) -> None:
    add = parser.add_argument
    options.add_agent(parser, lambda spec: True, "your own (default: the checkpoint's)", "?")
    add(
        "--checkpoint",
        nargs=1,
        metavar="FILE",
        help="or a run folder. Default for ppo: practice, which is bundled",
    )
    options.add_level_arguments(parser)
    add("--scale", type=int, choices=range(1, 9), metavar="1-8", help=scale_help)
    options.add_overlay(parser)
    options.add_config_arguments(parser)


def choose_agent(args: argparse.Namespace) -> tuple[str, Config]:
    agent = args.agent or "ppo"
    if args.checkpoint not in (None, ["none"]) and not args.agent:
        agent = agent_of(args.checkpoint[0])
    sources = options.config_sources(args, agent)
    config = playing_config(agent, sources, test_time=False, purpose="showing")
    if registry.find_agent(agent).trains and not (
        config.train_params.weights_path or args.checkpoint
    ):
        raise UserError(f"{agent} has nothing to show without --checkpoint FILE.")
    if start := describe_checkpoints(agent, config):
        logger.info("Checkpoint: %s.", start)
    if registry.find_agent(agent).prior:
        check_agent(agent, config)
    return agent, config


def choose_level(args: argparse.Namespace, player: tuple[str, Config] | None) -> Level:
    """By default, the first fitting level that the checkpoint trained on."""
    trained = player and registry.find_agent(player[0]).trains
    checkpoints = player[1].train_params.checkpoints if player and trained else []
    level = chosen_level(args.game, args.state, checkpoints)
    check_games(require_roms([level.game]), player)
    return level
