import argparse
from pathlib import Path

from sonic_agents.cli import options
from sonic_agents.runs.layers import resolve


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_training_arguments(parser)


def run(args: argparse.Namespace) -> None:
    sources = options.config_sources(args)
    config = resolve(args.agent, sources, with_checkpoint=False)
    # A config can be looked at before the weights that it names exist.
    if args.checkpoint or all(
        Path(name).expanduser().exists() for name in config.train_params.weights_path
    ):
        config = resolve(args.agent, sources)
    print(config.to_yaml(), end="")
