import argparse
import json

from sonic_agents.bench.measure import Work, benchmark
from sonic_agents.cli import options
from sonic_agents.games.level_lists import read_levels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--games", default="airstriker.csv", metavar="LIST", help="its first level is played")
    add("--steps", type=options.count, default=6144, metavar="N", help="timed steps in a round")
    add("--envs", type=options.count, default=8, metavar="N", help="emulators (default: 8)")
    add("--rounds", type=options.count, default=3, metavar="N", help="medians of N (default: 3)")
    add("--seed", type=options.seed, default=0, metavar="N")
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add("--json", action="store_true", help="print one JSON object")
    add("--quiet", action="store_true", help="print only the result")


def run(args: argparse.Namespace) -> None:
    work = Work(read_levels(args.games)[0], args.steps, args.envs, args.seed, args.device)
    result = benchmark(work, args.rounds)
    if args.json:
        print(json.dumps(result))
        return
    print(f"{work.level}, {work.envs} environments, median of {args.rounds} rounds")
    print(f"{result['cpu']}, {result['cores']} cores, {result['device']}, {result['precision']}")
    for name, speed in result["steps_per_second"].items():
        print(f"  {name.replace('_', ' '):<28}{speed:>10,.0f} steps/s")
    print(f"Training runs at {result['speedup']:.2f}x the stock baseline.")
    print(f"Both bonuses take {result['bonus_share']:.1%} of an environment step.")
    print(f"Over a socket, random keeps {result['socket_share']:.0%} of its speed.")
