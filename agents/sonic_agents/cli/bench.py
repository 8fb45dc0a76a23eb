import argparse
import json
from typing import Any

from sonic_agents.bench import dqn, evolution, measure, pool, scaling
from sonic_agents.bench.work import Work
from sonic_agents.cli import options
from sonic_agents.games.level_lists import read_levels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", nargs="+", choices=_PARTS, default=list(_PARTS), help="default: every part")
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
    result = measure.describe(work)
    if not args.json:
        print(f"{work.level}, {work.envs} environments, median of {args.rounds} rounds")
        print(
            f"{result['cpu']}, {result['cores']} cores, {result['device']}, {result['precision']}"
        )
    for name in dict.fromkeys(args.only):
        benchmark, show = _PARTS[name]
        figures = benchmark(work, args.rounds)
        result |= figures if name == "ppo" else {name: figures}
        if not args.json:
            show(figures)
    if args.json:
        print(json.dumps(result))


def _show_speeds(figures: dict[str, Any]) -> None:
    for name, speed in figures["steps_per_second"].items():
        print(f"  {str(name).replace('_', ' '):<28}{speed:>10,.0f} steps/s")


def _show_ppo(figures: dict[str, Any]) -> None:
    _show_speeds(figures)
    print(f"Training runs at {figures['speedup']:.2f}x the stock baseline.")
    print(
        f"That is {figures['limit_share']:.0%} of this machine's limit: emulation, inference and "
        f"updates, each measured alone on one core, shared over {figures['cores']}."
    )
    print(f"Both bonuses take {figures['bonus_share']:.1%} of an environment step.")
    print(f"Over a socket, random keeps {figures['socket_share']:.0%} of its speed.")


def _show_scaling(figures: dict[str, Any]) -> None:
    print("The default ppo, by its number of environments:")
    _show_speeds(figures)


def _show_dqn(figures: dict[str, Any]) -> None:
    _show_speeds(figures)
    print(f"Plain DQN runs at {figures['speedup']:.2f}x stable-baselines3's.")
    print(
        f"A step of the full Rainbow takes {figures['rainbow_cost']:.2f}x as long as plain DQN's."
    )
    for preset, replay in figures["full_buffer"].items():
        print(
            f"With {preset}'s buffer of {replay['size']:,} full, sampling and priorities take "
            f"{replay['share']:.1%} of an update."
        )


def _show_workers(figures: dict[str, Any]) -> None:
    for name, pool_figures in figures["pools"].items():
        print(
            f"{name} workers: the pool takes {pool_figures['overhead']:.1%} of a default MAML "
            f"update, and two run at {pool_figures['two_workers']:.2f}x one."
        )
    print(
        f"A task takes {figures['task_seconds']:.2f} s, {figures['bytes_each_way'] / 1e6:.1f} MB "
        f"each way, and {figures['learner_seconds'] * 1000:.0f} ms of the learner's time: "
        f"it can feed about {figures['workers_fed']} Pyro5 workers."
    )


def _show_es(figures: dict[str, Any]) -> None:
    print(
        f"{figures['workers']} ES workers take {figures['steps_per_second']:,.0f} steps/s, and "
        f"spend {figures['episode_share']:.1%} of their time on episodes."
    )


_PARTS = {
    "ppo": (measure.benchmark, _show_ppo),
    "scaling": (scaling.benchmark, _show_scaling),
    "dqn": (dqn.benchmark, _show_dqn),
    "workers": (pool.benchmark, _show_workers),
    "es": (evolution.benchmark, _show_es),
}
