"""Reading 2018's evolution files, which are JSON of another shape."""

import logging
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sonic_agents.envs.rules import MAX_EPISODE_STEPS
from sonic_agents.errors import UserError, suggestion
from sonic_agents.games.catalog import CONTEST_GAMES
from sonic_agents.runs.config import TOP_LEVEL, Layer

logger = logging.getLogger(__name__)

_RENAMED = {
    "config.episodes_per_batch": "population",
    "config.eval_prob": "eval_prob",
    "config.l2coeff": "weight_decay",
    "config.noise_stdev": "sigma",
    "config.snapshot_freq": "save_interval",
    "optimizer.type": "optimizer",
    "optimizer.args.stepsize": "lr",
    "optimizer.args.momentum": "momentum",
    "optimizer.args.beta1": "momentum",
    "policy.args.nonlin_type": "activation",
    "population_size": "n_parents",
    "num_elites": "elites",
    "novelty_search.k": "neighbours",
    "novelty_search.population_size": "n_parents",
    "novelty_search.num_rollouts": "behaviour_episodes",
    "novelty_search.selection_method": "selection",
}
_CHOICES: dict[str, Mapping[Any, Any]] = {
    "policy.type": {"ESAtariPolicy": 128, "GAAtariPolicy": 0},  # The virtual batch.
    "algo_type": {"ns": "ns-es", "nsr": "nsr-es"},
    "config.return_proc_mode": {"centered_rank": None, "centered_sign_rank": None},
    "config.calc_obstat_prob": {0: None},
}
_OTHERS = ("env_id", "config.episode_cutoff_mode", "config.timesteps_per_batch")
_SHORTEST_EPISODE = 10


def translate(layer: Layer, agent: str, known: Collection[str]) -> Layer:
    """Keys for which `agent` has no use, since they are not in `known`, are dropped."""
    document = {**layer, **layer.get(TOP_LEVEL, {})}
    document.pop(TOP_LEVEL, None)
    old = {name: _whole(value) for name, value in _leaves(document)}
    for name, value in old.items():
        if name not in (names := [*_RENAMED, *_CHOICES, *_OTHERS]):
            raise UserError(f"unknown key {name}. {suggestion(name, names).rstrip('.')}")
        if name in _CHOICES and value not in list(_CHOICES[name]):
            raise UserError(f"{name} should be {' or '.join(map(str, _CHOICES[name]))}")
    train = {new: old[name] for name, new in _RENAMED.items() if name in old and new in known}
    if "policy.type" in old:
        train["virtual_batch"] = _CHOICES["policy.type"][old["policy.type"]]

    meant = _CHOICES["algo_type"].get(old.get("algo_type")) or (
        "ga" if "num_elites" in old else "es"
    )
    if meant != agent:
        logger.warning("This 2018 file is for %s, but the command line wins: %s.", meant, agent)
    steps, episodes = old.get("config.timesteps_per_batch"), train.get("population")
    if (
        isinstance(steps, int)
        and isinstance(episodes, int)
        and steps > episodes * _SHORTEST_EPISODE
    ):
        logger.warning("timesteps_per_batch is ignored: episodes_per_batch sets a generation.")

    env: dict[str, Any] = {}
    if "env_id" in old:
        env["game_states"] = f"{CONTEST_GAMES[0]}/{old['env_id']}"
    if (limit := old.get("config.episode_cutoff_mode", "env_default")) != "env_default":
        env["max_episode_steps"] = (
            min(limit, MAX_EPISODE_STEPS) if isinstance(limit, int) else limit
        )
    return {"train_params": train, "env_params": env}


def _whole(value: Any) -> Any:
    """JSON has one kind of number, so 5000.0 and 5e3 are 5000."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _leaves(document: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in document.items():
        if isinstance(value, dict) and prefix.count(".") < 2:
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value
