import argparse
from pathlib import Path

from sonic_agents import bundled
from sonic_agents.errors import UserError
from sonic_agents.runs.checkpoints import load_checkpoint, save_checkpoint, weights_only

EXAMPLE = "sonic-agents export runs/a --out small.safetensors"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT")
    parser.add_argument("--out", "-o", type=Path, required=True, metavar="FILE")


def run(args: argparse.Namespace) -> None:
    source, out = bundled.checkpoint(args.checkpoint), args.out.expanduser()
    checkpoint = weights_only(load_checkpoint(source))
    if out.exists():
        raise UserError(f"{out} exists, and a checkpoint is never overwritten. Choose another.")
    save_checkpoint(out, checkpoint)
    print(f"{out}: {out.stat().st_size / 1e6:.1f} MB, from {source.stat().st_size / 1e6:.1f}")
