import argparse
import logging
import math
from contextlib import closing
from pathlib import Path

from sonic_agents.cli import options
from sonic_agents.contest.monitor import monitoring, read_scores
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.contest.server import listen, serve
from sonic_agents.envs.contest import make_env
from sonic_agents.evaluation.scores import mean_of
from sonic_agents.games.rules import BUDGET, MAX_EPISODE_STEPS
from sonic_agents.machine.files import FolderLock, set_aside
from sonic_agents.machine.outputs import check_folder

logger = logging.getLogger(__name__)

EXAMPLE = "sonic-agents serve Dasher-Genesis MeadowZone.Act3 --socket-dir tmp/sock --steps 20k"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("game", metavar="GAME")
    add("state", metavar="STATE")
    add("--socket-dir", type=Path, required=True, metavar="DIR", help="shared with the agent")
    add("--steps", type=options.count, default=BUDGET, metavar="N", help="default: 1M")
    add("--seconds", type=options.seconds, default=math.inf, metavar="S", help="wall-clock limit")
    add("--results-dir", type=Path, default=Path("results"), metavar="DIR", help="default: results")
    add("--max-episode-steps", type=options.count, default=MAX_EPISODE_STEPS, metavar="N")
    add("--seed", type=options.seed, default=0, metavar="N", help="of the sticky frames")
    add("--quiet", action="store_true", help="print only results and warnings")
    options.add_wait(parser, "agent")


def run(args: argparse.Namespace) -> None:
    folder, results = args.socket_dir.expanduser(), args.results_dir.expanduser()
    check_folder(results)
    game = make_env(args.game, args.state, max_episode_steps=args.max_episode_steps)
    with (
        closing(Referee(game, Budget(args.steps, args.seconds), args.seed)) as referee,
        listen(folder) as listener,
        closing(FolderLock(results)) as lock,
    ):
        for path in filter(Path.exists, (results / "monitor.csv", results / "log.csv")):
            logger.info("The earlier %s is kept as %s.", path.name, set_aside(path, "earlier"))
        logger.info("Refereeing %s in %s.", game.level, folder)
        with monitoring(referee, results, lock=lock):
            logger.info("%s", serve(referee, listener, folder, args.wait))
        results = lock.locate()
        score = mean_of(read_scores(results)).value
    figure = "no episode ended" if score is None else f"score {score:,.1f}"
    print(f"{game.level}: {figure} ({referee.episodes} episodes, {referee.steps:,} steps)")
    print(f"Monitor: {results / 'monitor.csv'}")
