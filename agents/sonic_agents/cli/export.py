import argparse
from pathlib import Path

from sonic_agents.errors import UserError
from sonic_agents.machine import bundled
from sonic_agents.machine.outputs import reserving
from sonic_agents.runs.checkpoints import load_checkpoint, save_checkpoint, weights_only

EXAMPLE = "sonic-agents export runs/a --out small.safetensors"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("checkpoint", metavar="CHECKPOINT")
    parser.add_argument("--out", "-o", type=Path, required=True, metavar="FILE")


def run(args: argparse.Namespace) -> None:
    source, out = bundled.checkpoint(args.checkpoint), args.out.expanduser()
    if out.suffix.lower() != ".safetensors":
        raise UserError(f"Cannot export to {out}: name a file that ends in .safetensors.")
    checkpoint = weights_only(load_checkpoint(source))
    with reserving([out]):
        if out.exists():
            raise UserError(f"{out} exists, and a checkpoint is never overwritten. Choose another.")
        save_checkpoint(out, checkpoint)
    sizes = (f"{path.stat().st_size / 1e6:.1f}" for path in (out, source))
    print("{}: {} MB, from {} in {}".format(out, *sizes, source))
