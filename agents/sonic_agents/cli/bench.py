import argparse
import json
import pkgutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sonic_agents.cli import options
from sonic_agents.cli.tables import print_table
from sonic_agents.games.level_lists import read_levels

EXAMPLE = "sonic-agents bench --rounds 3"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--only", nargs="+", choices=_PARTS, help="default: every part")
    add("--against", type=Path, metavar="DIR", help="time `train ppo` beside this checkout's")
    text = "its first level is played (default: Dasher for env, else Airstriker)"
    add("--games", metavar="LIST", help=text)
    add("--steps", type=options.count, default=6144, metavar="N", help="timed steps in a round")
    add("--envs", type=options.count, default=8, metavar="N", help="emulators (default: 8)")
    add("--rounds", type=options.count, default=3, metavar="N", help="medians of N (default: 3)")
    add("--seed", type=options.seed, default=0, metavar="N")
    add("--device", default="auto", help="auto, cpu, cuda or cuda:N")
    add("--json", action="store_true", help="print one JSON object")
    add("--quiet", action="store_true", help="print only the result")


def run(args: argparse.Namespace) -> None:
    from sonic_agents.bench import checkouts, measure  # Here, so that --help needs no torch.
    from sonic_agents.bench.work import Work

    level = read_levels(args.games or "airstriker.csv")[0]
    work = Work(level, args.steps, args.envs, args.seed, args.device)
    parts = {}
    for name in args.only or (() if args.against else _PARTS):
        module, show = _PARTS[name]
        parts[name] = pkgutil.resolve_name(f"sonic_agents.bench.{module}:benchmark"), show
    if args.against:
        other_root = checkouts.package_root(args.against)
        parts["against"] = partial(checkouts.benchmark, other_root=other_root), _show_against
    result = measure.describe(work)
    if not args.json:
        shared_level = f"{work.level}, " if parts.keys() - {"env", "against"} else ""
        print(f"{shared_level}{work.envs} environments, median of {args.rounds} rounds")
        print(
            f"{result['cpu']}, {result['cores']} cores, {result['device']}, {result['precision']}"
        )
    for name, (benchmark, show) in parts.items():
        own_level = (
            read_levels("practice_easy.csv")[0] if name == "env" and not args.games else level
        )
        figures = benchmark(work._replace(level=own_level), args.rounds)
        result |= figures if name == "ppo" else {name: figures}
        if not args.json:
            show(figures)
    if args.json:
        print(json.dumps(result))


def _show_speeds(figures: dict[str, Any]) -> None:
    speeds = figures["steps_per_second"].items()
    rows = [("", str(name).replace("_", " "), f"{speed:,.0f} steps/s") for name, speed in speeds]
    print_table(rows, right=(2,))


def _show_env(figures: dict[str, Any]) -> None:
    print(f"The environments alone, on {figures['level']}:")
    _show_speeds(figures)
    print(
        f"make_env runs at {figures['speedup']:.2f}x four stock frames, and make_vec_env at "
        f"{figures['vector_speedup']:.2f}x stock under SubprocVecEnv."
    )


def _show_against(figures: dict[str, Any]) -> None:
    print("The default ppo, on its own levels:")
    _show_speeds(figures)
    print(f"It trains at {figures['speedup']:.2f}x the other checkout's speed.")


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


# Each part's module in sonic_agents.bench, and what prints its figures.
_PARTS: dict[str, tuple[str, Callable[[Any], None]]] = {
    "env": ("environments", _show_env),
    "ppo": ("measure", _show_ppo),
    "scaling": ("scaling", _show_scaling),
    "dqn": ("dqn", _show_dqn),
    "workers": ("pool", _show_workers),
    "es": ("evolution", _show_es),
}
