import argparse

from sonic_agents.api.inputs import playing_config
from sonic_agents.cli import options
from sonic_agents.runs.resolving import resolve

EXAMPLE = "sonic-agents config ppo --set train_params.lr=3e-4 train_params.n_envs=4"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_training_arguments(parser)
    parser.add_argument("--test-time", action="store_true", help="as `evaluate` and `play` have it")


def run(args: argparse.Namespace) -> None:
    options.refuse_unused(args, "`config` makes no run folder", "exp_name")
    options.level_as_list(args)
    sources = options.config_sources(args)
    config = resolve(args.agent, sources, with_checkpoint=False, test_time=args.test_time)
    # A config can be looked at before the weights that it names exist.
    if args.checkpoint or all(path.exists() for path in config.train_params.checkpoints):
        config = (playing_config if args.test_time else resolve)(args.agent, sources)
    print(config.to_yaml(), end="")
