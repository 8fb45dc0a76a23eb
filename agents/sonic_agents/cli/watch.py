import argparse
import logging
import math

from sonic_agents.cli import options, showing
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.window import Window
from sonic_agents.reports.filming import perform
from sonic_agents.reports.window import play_by_keyboard

logger = logging.getLogger(__name__)

EXAMPLE = "sonic-agents watch pathfinder --state DuneZone.Act2"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    showing.add_arguments(parser, "default: 3")
    parser.add_argument("--episodes", type=options.count, default=math.inf, metavar="N")
    parser.epilog = "With no agent and no checkpoint, you play."


def run(args: argparse.Namespace) -> None:
    player = showing.choose_agent(args) if args.agent or args.checkpoint else None
    level = showing.choose_level(args, player)

    def report(score: float) -> None:
        print(f"score {score:.1f}", flush=True)

    with Window(f"sonic-agents: {level}", args.scale or 3) as window:
        if player:
            agent, config = player
            game = ContestEnv(level, config.env_params.max_episode_steps)
            game.on_frame = lambda _, picture: window.show(picture)
            referee = Referee(game, Budget(episodes=args.episodes), config.train_params.seed)
            referee.on_episode = lambda episode: report(episode.score)
            perform(agent, config, referee)
        else:
            logger.info(
                "Arrows move, Space jumps, Down with Space charges a dash, and Escape quits."
            )
            play_by_keyboard(window, level, args.episodes, report)
