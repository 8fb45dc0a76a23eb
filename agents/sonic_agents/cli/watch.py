import argparse
import logging
import math
from contextlib import closing
from pathlib import Path

from sonic_agents.cli import options, showing
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.window import Window
from sonic_agents.errors import UserError
from sonic_agents.games.movies import Movie
from sonic_agents.machine.outputs import reserving_unused
from sonic_agents.video.filming import check_output, perform, write_movie
from sonic_agents.video.keyboard import describe_controls, play_by_keyboard
from sonic_agents.video.presenter import Presenter

logger = logging.getLogger(__name__)

EXAMPLE = "sonic-agents watch pathfinder --state DuneZone.Act2"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    showing.add_arguments(parser, "default: 3")
    parser.add_argument("--episodes", type=options.count, default=math.inf, metavar="N")
    parser.add_argument(
        "--out", "-o", type=Path, metavar="FILE", help="record your play as .bk2, .mp4 or .gif"
    )
    parser.add_argument(
        "--sound", action=argparse.BooleanOptionalAction, default=True, help="play the game's sound"
    )
    parser.epilog = "With no agent and no checkpoint, you play. "


def run(args: argparse.Namespace) -> None:
    out = args.out.expanduser() if args.out else None
    if out:
        if args.agent or args.checkpoint:
            raise UserError("--out records your own play. For an agent's: sonic-agents record")
        check_output(out)
        with reserving_unused(out):  # To find now that it cannot be written.
            pass
    player = showing.choose_agent(args) if args.agent or args.checkpoint else None
    if not player:
        options.refuse_unused(args, "With no agent, you play", *showing.AGENT_FLAGS, "allow")
    level = showing.choose_level(args, player)

    def report(score: float) -> None:
        print(f"score {score:.1f}", flush=True)

    def record(movie: Movie) -> None:
        if out:
            with reserving_unused(out) as path:  # Play cannot be done again.
                write_movie(movie, path, overlay=args.overlay)
            logger.info("Recorded in %s", path)

    with (
        Window(f"sonic-agents: {level}", args.scale or 3) as window,
        closing(Presenter(window, level, args.overlay, args.sound)) as presenter,
    ):
        if player:
            agent, config = player
            game = ContestEnv(level, config.env_params.max_episode_steps, plain=args.sound)
            game.on_frame = lambda pad, picture: presenter.present(
                picture, game.sound(), game.score, pad
            )
            referee = Referee(game, Budget(episodes=args.episodes), config.train_params.seed)
            referee.on_episode = lambda episode: report(episode.score)
            perform(agent, config, referee)
        else:
            logger.info("%s", describe_controls(window, level))
            play_by_keyboard(window, level, args.episodes, report, record, presenter)
