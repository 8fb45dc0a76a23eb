"""The meta-learners' config: PPO's for the inner loop, and the reading of 2018's files."""

import logging
from typing import Annotated, Any, ClassVar

from pydantic import Field

from sonic_agents.envs.params import Count, NonNegative, Whole
from sonic_agents.envs.rules import BUDGET
from sonic_agents.errors import UserError
from sonic_agents.ppo.config import PPOConfig, PPOParams
from sonic_agents.runs.config import Layer, key_set, keys_of
from sonic_agents.workers.config import PoolParams

logger = logging.getLogger(__name__)

# The keys of 2018's config.yaml, less those that a trimmed copy might drop.
_COMPLETE_2018 = key_set(
    "lr lr_meta vf_coef ent_coef cliprange gamma lam n_steps n_opt_epochs batch_size "
    "max_grad_norm n_traj1 n_traj2 exp_type exp_const color stack scale_rew"
)
# The keys of the four files that it layered over that one.
_OVERLAYS_2018 = [
    key_set(names)
    for names in (
        "ep_info_len game_states max_episode_steps",
        "n_steps n_opt_epochs batch_size n_traj1 n_traj2 game_states max_episode_steps",
        "max_steps weights ep_info_len socket_dir log log_dir",
        "max_steps weights game_states max_episode_steps log log_dir",
    )
]
_RENAMED = {
    ("train_params", "load_adam_params"): ("train_params", "adam_stats"),
    ("train_params", "ep_info_len"): ("log", "recent_episodes"),
    ("log", "log_interval"): ("train_params", "log_interval"),
    ("log", "save_interval"): ("train_params", "save_interval"),
}


class MetaParams(PPOParams, PoolParams):
    lr_meta: NonNegative
    n_tasks: Annotated[Count, Field(le=1024)]
    n_traj1: Count
    n_traj2: Whole


class MetaConfig(PPOConfig):
    train_params: MetaParams

    algorithm: ClassVar[str]

    @classmethod
    def preset_for(cls, layer: Layer) -> str | None:
        keys = keys_of(layer)
        return "meta_2018.yaml" if keys >= _COMPLETE_2018 or keys in _OVERLAYS_2018 else None

    @classmethod
    def translate(cls, layer: Layer, test_time: bool) -> Layer:
        is_2018s = cls.preset_for(layer) and "n_tasks" not in keys_of(layer)
        layer = {section: dict(keys) for section, keys in layer.items()}
        train, log = layer.setdefault("train_params", {}), layer.setdefault("log", {})
        for (section, key), (new_section, new_key) in _RENAMED.items():
            if key in layer[section]:
                layer[new_section][new_key] = layer[section].pop(key)
        cls._note_algorithm(train.pop("meta_algo", cls.algorithm))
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

    @classmethod
    def _note_algorithm(cls, name: Any) -> None:
        if name not in ("maml", "reptile"):
            raise UserError("train_params.meta_algo should be maml or reptile")
        if name != cls.algorithm:
            logger.warning("meta_algo is %s, but the command line wins: %s.", name, cls.algorithm)


class MamlParams(MetaParams):
    n_traj2: Count


class MamlConfig(MetaConfig):
    train_params: MamlParams
    algorithm = "maml"


class ReptileConfig(MetaConfig):
    algorithm = "reptile"
