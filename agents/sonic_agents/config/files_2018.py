"""Recognising 2018's config files, and translating their keys into ours."""

import logging
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from sonic_agents.config.values import TOP_LEVEL, Layer, key_set, keys_of
from sonic_agents.errors import UserError, suggestion
from sonic_agents.games.catalog import CONTEST_GAMES
from sonic_agents.games.rules import BUDGET, MAX_EPISODE_STEPS

logger = logging.getLogger(__name__)

# The keys of PPO's config.yaml, less those that a trimmed copy might drop.
_PPO_KEYS = key_set(
    "policy cnn lr vf_coef ent_coef cliprange gamma lam n_steps n_opt_epochs batch_size "
    "max_grad_norm n_envs nmixup exp_type exp_const color stack scale_rew"
)
# The keys of its config_train.yaml and config_test.yaml, which it layered over config.yaml.
_PPO_OVERLAYS = (
    key_set("cnn game_states max_episode_steps small_size stack"),
    key_set(
        "cnn weights_path n_envs nmixup save_interval log_interval weights_choose_eps stack "
        "exp_type exp_const socket_dir"
    ),
)

# The keys of the meta-learners' config.yaml, less those that a trimmed copy might drop.
_META_KEYS = key_set(
    "lr lr_meta vf_coef ent_coef cliprange gamma lam n_steps n_opt_epochs batch_size "
    "max_grad_norm n_traj1 n_traj2 exp_type exp_const color stack scale_rew"
)
# The keys of the four files that it layered over that one.
_META_OVERLAYS = [
    key_set(names)
    for names in (
        "ep_info_len game_states max_episode_steps",
        "n_steps n_opt_epochs batch_size n_traj1 n_traj2 game_states max_episode_steps",
        "max_steps weights ep_info_len socket_dir log log_dir",
        "max_steps weights game_states max_episode_steps log log_dir",
    )
]
_META_AGENTS = ("maml", "reptile")
_META_RENAMED = {
    ("train_params", "load_adam_params"): ("train_params", "adam_stats"),
    ("train_params", "ep_info_len"): ("log", "recent_episodes"),
    ("log", "log_interval"): ("train_params", "log_interval"),
    ("log", "save_interval"): ("train_params", "save_interval"),
}

# Every key in those files.
_ALL_KEYS = key_set("adam_stats load_adam_params meta_algo save_last").union(
    _PPO_KEYS, _META_KEYS, *_PPO_OVERLAYS, *_META_OVERLAYS
)

# Evolution's files are JSON of another shape.
_EVOLUTION_RENAMED = {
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


def preset_for(agent: str | None, layer: Layer) -> str | None:
    """The bundled preset that a file was written against, if it is one of 2018's for `agent`."""
    keys = keys_of(layer)
    if agent == "ppo":
        return "ppo_2018.yaml" if keys >= _PPO_KEYS or keys in _PPO_OVERLAYS else None
    if agent in _META_AGENTS:
        return "meta_2018.yaml" if keys >= _META_KEYS or keys in _META_OVERLAYS else None
    return "evolution_2018.yaml" if agent and layer.keys() >= {"config", "policy"} else None


@contextmanager
def quietly() -> Iterator[None]:
    """For a first look at layers that will be translated again, so that each warning comes once."""
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled


def is_original(layer: Layer) -> bool:
    """Whether it is one of 2018's files, with any values, but with no key that has come since."""
    is_yaml = any(preset_for(agent, layer) for agent in ("ppo", "maml"))
    return (is_yaml and keys_of(layer) <= _ALL_KEYS) or bool(preset_for("es", layer))


def translate(agent: str | None, layer: Layer, known: Collection[str], test_time: bool) -> Layer:
    """A layer in our own keys. `known` are the agent's `train_params`."""
    if agent is None or agent == "ppo":  # PPO has kept 2018's keys.
        return layer
    if agent in _META_AGENTS:
        return _translate_meta(layer, agent, test_time)
    return _translate_evolution(layer, agent, known) if "config" in layer else layer


def _translate_meta(layer: Layer, agent: str, test_time: bool) -> Layer:
    is_2018s = preset_for(agent, layer) and "n_tasks" not in keys_of(layer)
    layer = {section: dict(keys) for section, keys in layer.items()}
    train, log = layer.setdefault("train_params", {}), layer.setdefault("log", {})
    for (section, key), (new_section, new_key) in _META_RENAMED.items():
        if key in layer[section]:
            layer[new_section][new_key] = layer[section].pop(key)
    if (meant := train.pop("meta_algo", agent)) not in _META_AGENTS:
        raise UserError("train_params.meta_algo should be maml or reptile")
    if meant != agent:
        logger.warning("meta_algo is %s, but the command line wins: %s.", meant, agent)
    if test_time and "weights" in train:
        train["weights_path"] = train["weights"]
    if train.pop("weights", None) and not (test_time or is_2018s):
        logger.warning("Training ignores train_params.weights. To start from one: --checkpoint")
    if is_2018s and test_time and isinstance(steps := train.get("max_steps"), int):
        layer.setdefault("env_params", {}).setdefault("budget", min(steps, BUDGET))
    if log.pop("save_last", False):
        log.setdefault("keep_checkpoints", 0)
    log.pop("log", None)  # A run folder always has its logs.
    return layer


def _translate_evolution(layer: Layer, agent: str, known: Collection[str]) -> Layer:
    """Keys for which `agent` has no use, since they are not in `known`, are dropped."""
    document = {**layer, **layer.get(TOP_LEVEL, {})}
    document.pop(TOP_LEVEL, None)
    old = {name: _whole(value) for name, value in _leaves(document)}
    for name, value in old.items():
        if name not in (names := [*_EVOLUTION_RENAMED, *_CHOICES, *_OTHERS]):
            raise UserError(f"unknown key {name}. {suggestion(name, names).rstrip('.')}")
        if name in _CHOICES and value not in list(_CHOICES[name]):
            raise UserError(f"{name} should be {' or '.join(map(str, _CHOICES[name]))}")
    train = {
        new: old[name] for name, new in _EVOLUTION_RENAMED.items() if name in old and new in known
    }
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
