"""Config files for tests."""

from pathlib import Path

import yaml

from sonic_agents.config.layers import Source
from sonic_agents.runs.resolving import resolve

# The 2018 entry's three files, as values.
BASE = {
    "train_params": {
        **{"policy": "cnn", "cnn": "openai1", "max_steps": 10**8, "lr": 0.0002, "vf_coef": 0.5},
        **{"ent_coef": 0.01, "cliprange": 0.1, "gamma": 0.99, "lam": 0.95, "n_steps": 4500},
        **{"n_opt_epochs": 3, "batch_size": 4500, "max_grad_norm": 0.5, "n_envs": 12, "nmixup": 2},
        **{"log_interval": 5, "save_interval": 20, "weights_path": None},
        **{"adam_stats": "weight_stats", "weights_choose_eps": 5},
    },
    "env_params": {
        **{"exp_type": ["x", "obs"], "exp_const": [0.005, 0.0001], "color": False, "stack": 4},
        **{"scale_rew": True, "small_size": False},
    },
}
TRAIN = {
    "train_params": {"cnn": "nature"},
    "env_params": {
        "game_states": "all.csv",
        "max_episode_steps": 4500,
        "small_size": False,
        "stack": 2,
    },
}
TEST = {
    "train_params": {
        **{"cnn": "nature", "weights_path": ["weights1.pkl", "weights2.pkl"], "n_envs": 1},
        **{"nmixup": 0, "save_interval": 0, "log_interval": 1, "weights_choose_eps": 5},
    },
    "env_params": {
        "stack": 2,
        "exp_type": ["x", "obs"],
        "exp_const": [0.005, 0.001],
        "socket_dir": "tmp/sock",
    },
}


def write(name, content):
    Path(name).parent.mkdir(exist_ok=True)
    text = content if isinstance(content, str | bytes) else yaml.safe_dump(content)
    Path(name).write_bytes(text.encode() if isinstance(text, str) else text)
    return name


def configured(agent, env=(), **params):
    """The agent's preset with these `env_params` and `train_params`, on the CPU."""
    values = {"train_params": {"device": "cpu", **params}, "env_params": dict(env)}
    return resolve(agent, [Source("test", values)], purpose="unchecked")
