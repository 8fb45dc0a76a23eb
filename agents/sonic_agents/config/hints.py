"""The key that a user meant by an unknown one: a slip of the hand, or another library's name."""

import difflib
from collections.abc import Collection

# Names in stable-baselines3, rl-zoo and CleanRL, and our keys for the same thing. An agent has one
# of them at most. With none, we have no such setting, however like one of ours the name looks.
_NAMES = {
    "learning_rate": "lr",
    "anneal_lr": "lr_schedule",
    "n_timesteps total_timesteps timesteps steps": "max_steps",
    "gae_lambda lambda": "lam",
    "discount": "gamma",
    "clip_range clip_coef": "cliprange",
    "clip_range_vf clip_vloss": "clip_value",
    "n_epochs update_epochs noptepochs": "n_opt_epochs",
    "minibatch_size": "batch_size",
    "num_steps": "n_steps",
    "num_envs": "n_envs",
    "lstm_hidden_size": "lstm_size",
    "features_extractor_class": "cnn",
    "train_freq train_frequency": "steps_per_update decisions_per_update",
    "target_update_interval target_network_frequency": "target_interval",
    "exploration_initial_eps start_e": "epsilon_start",
    "exploration_final_eps end_e": "epsilon_end",
    "exploration_fraction": "epsilon_steps",
    "n_atoms": "atoms",
    "prioritized_replay": "prioritized",
    "prioritized_replay_alpha": "priority_alpha",
    "prioritized_replay_beta prioritized_replay_beta0": "priority_beta",
    "prioritized_replay_eps": "priority_epsilon",
    "pop_size": "population",
    "delta_std": "sigma",
    "n_top": "top_directions",
    "frame_stack n_stack": "stack",
    "frame_skip frameskip": "action_repeat",
    "screen_size": "frame_size",
    "env_wrapper": "wrappers",
    "env_id": "game_states",
    "cuda": "device",
    "eval_freq": "eval_interval",
    "n_eval_episodes": "eval_episodes",
    "save_freq": "save_interval",
    "stats_window_size": "recent_episodes",
    "tensorboard_log": "tensorboard",
    "track wandb_project_name": "wandb",
    "capture_video": "video",
    # Ours, for other agents.
    "n_step": "",
    "skill": "",
}
_OURS = {name: keys.split() for names, keys in _NAMES.items() for name in names.split()}
_ALIKE = 0.85  # `stall_steps` and `start_steps` come to 0.82.


def meant_key(name: str, keys: Collection[str]) -> str | None:
    """Which of `keys` it stands for, if that is beyond doubt."""
    name = name[:200].casefold().replace("-", "_")
    if name in keys:
        return name
    if name in _OURS:
        return next((key for key in _OURS[name] if key in keys), None)
    close = difflib.get_close_matches(name, keys, 1, _ALIKE)
    # A short name is unlike itself with one letter doubled, or with two swapped.
    slips = (key for key in keys if set(key) == set(name) and abs(len(key) - len(name)) < 2)
    return next(iter(close), None) or next(slips, None)
