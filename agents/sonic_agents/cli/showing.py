"""What `record` and `watch` share: which agent plays, with what config, on which level."""

import argparse
import logging

from sonic_agents import bundled, registry
from sonic_agents.cli import options
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog, Level
from sonic_agents.games.importing import require_roms
from sonic_agents.runs.checkpoints import read_description
from sonic_agents.runs.config import Config
from sonic_agents.runs.layers import read_setting, resolve

logger = logging.getLogger(__name__)

_PRACTICE = Level("Dasher-Genesis", "MeadowZone.Act1")


def add_arguments(parser: argparse.ArgumentParser, scale_help: str) -> None:
    add = parser.add_argument
    add("agent", nargs="?", metavar="AGENT", help="default: the checkpoint's")
    add("--checkpoint", nargs=1, metavar="FILE", help="default for ppo: practice, which is bundled")
    add("--game", help="default: the first that the checkpoint trained on, or the practice game")
    add("--state", help="a level of that game, such as DuneZone.Act2 or DuneZone.Seed7")
    add("--scale", type=int, choices=range(1, 9), metavar="1-8", help=scale_help)
    options.add_config_arguments(parser)


def choose_agent(args: argparse.Namespace) -> tuple[str, Config]:
    agent = args.agent or "ppo"
    if args.checkpoint and not args.agent:
        agent = read_description(bundled.checkpoint(args.checkpoint[0])).agent
    sources = options.config_sources(args)
    config = resolve(agent, sources)
    if registry.find_agent(agent).train and not config.train_params.weights_path:
        if agent != "ppo":
            raise UserError(f"{agent} has nothing to show without --checkpoint FILE.")
        logger.info("No --checkpoint: showing the one that was trained on the practice game.")
        config = resolve(agent, [*sources, read_setting("train_params.weights_path=practice")])
    return agent, config


def choose_level(args: argparse.Namespace, player: tuple[str, Config] | None) -> Level:
    """By default, the first fitting level that the checkpoint trained on."""
    catalog, known = Catalog(), [_PRACTICE]
    if player and registry.find_agent(player[0]).train:
        path = player[1].train_params.checkpoints[0]
        known = [*read_description(path).levels, _PRACTICE]
    games = (
        [catalog.game(args.game)]
        if args.game
        else [catalog.game(name) for name in dict.fromkeys(level.game for level in known)]
    )
    game = next((game for game in games if args.state and game.match_state(args.state)), games[0])
    if args.state and not args.game and not game.match_state(args.state):
        for other in (catalog.game(name) for name in CONTEST_GAMES):
            if other.match_state(args.state):
                raise UserError(f"{game.name} has no such level. Add: --game {other.name}")
    require_roms([game.name])
    states = [*(level.state for level in known if level.game == game.name), *game.states, ""]
    return game.level(args.state or states[0])
