"""What `record` and `watch` share: which agent plays, with what config, on which level."""

import argparse
import logging

from sonic_agents import registry
from sonic_agents.api.checks import check_agent, check_games
from sonic_agents.api.inputs import agent_of, chosen_level
from sonic_agents.cli import options
from sonic_agents.config.layers import read_setting
from sonic_agents.config.sections import Config
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.importing import require_roms
from sonic_agents.runs.resolving import resolve

logger = logging.getLogger(__name__)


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
    if args.checkpoint and not args.agent:
        agent = agent_of(args.checkpoint[0])
    sources = options.config_sources(args, agent)
    config = resolve(agent, sources)
    if registry.find_agent(agent).trains and not config.train_params.weights_path:
        if agent != "ppo" or args.checkpoint:
            raise UserError(f"{agent} has nothing to show without --checkpoint FILE.")
        logger.info("No --checkpoint: showing the one that was trained on the practice game.")
        config = resolve(agent, [*sources, read_setting("train_params.weights_path=practice")])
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
