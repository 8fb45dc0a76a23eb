import argparse
from functools import partial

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
    layered = partial(resolve, args.agent, sources, test_time=args.test_time)
    paths = layered(with_checkpoint=False, purpose="unchecked").train_params.checkpoints
    # A config can be looked at before the weights that it names exist.
    has_weights = bool(args.checkpoint) or all(path.exists() for path in paths)
    if args.test_time and has_weights:
        config = playing_config(args.agent, sources)
    else:
        config = layered(with_checkpoint=has_weights, purpose=None if args.test_time else "either")
    print(config.to_yaml(), end="")
