"""Short training runs, in this process or in another."""

import csv
import subprocess
import sys
import time

import psutil

from sonic_agents.config.layers import Source
from sonic_agents.contest.contestant import ContestantEnv, run_agent
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.runs.resolving import resolve

TINY = [
    *("--games", "airstriker.csv", "--device", "cpu", "--set", "log.video=false"),
    *("--set", "train_params.n_envs=2", "--set", "train_params.n_steps=16"),
    *("--set", "train_params.log_interval=1", "--set", "env_params.stack=4"),
    *("--set", "train_params.batch_size=16", "--set", "train_params.n_opt_epochs=1"),
    *("--set", "train_params.save_interval=1", "--set", "env_params.max_episode_steps=10"),
    *("--set", "env_params.frame_size=[36,36]", "--set", "env_params.actions=[LEFT,RIGHT,B]"),
    *("--set", "env_params.action_repeat=1", "--set", "env_params.color=false"),
    *("--set", "env_params.exp_type=[x,obs]", "--set", "env_params.exp_const=[0.01,0.01]"),
]
COMMAND = [sys.executable, "-m", "sonic_agents"]


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start(*arguments, **options):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def settings(section="train_params", **values):
    """Values as `--set` arguments."""
    return [word for key, value in values.items() for word in ("--set", f"{section}.{key}={value}")]


def same(first, second):
    return first.keys() == second.keys() and all((first[k] == second[k]).all() for k in first)


def play_scores(agent, env, episodes, values):
    """The score of each episode that the agent's `play` has on a toy."""
    referee, scores = Referee(env, Budget(episodes=episodes), seed=0), []
    referee.on_episode = lambda episode: scores.append(episode.score)
    config = resolve(agent, [Source("test", values)], test_time=True, purpose="unchecked")
    run_agent(agent, config, ContestantEnv(referee))
    return scores


_SHORT = [
    *("--games", "practice_small", "--workers", 1, "--set", "log.video=false"),
    *settings("env_params", max_episode_steps=12, actions="[RIGHT,RIGHT+B,DOWN]"),
    *settings("env_params", action_repeat=1),
    *settings(log_interval=1, behaviour_times="[3,6,9]", population=4),
]
_SEEDS = [*_SHORT, *settings(virtual_batch=8)]
EVOLVE = {
    **dict.fromkeys(("es", "ns-es", "nsr-es"), _SEEDS),
    "ars": [*_SEEDS, *settings(top_directions=1)],
    "random-search": [*_SEEDS, *settings(elite_episodes=1)],
    "ga": [*_SEEDS, *settings(elite_episodes=1, n_parents=2)],
    "cerl": [
        *_SHORT,
        *settings(gammas="[0.5,0.9]", rollouts=2, learning_starts=20, sync_interval=2),
    ],
    "reward-evolution": [*_SHORT, *settings(rollouts=1, n_steps=16, batch_size=16)],
}
A3C = [
    *("train", "a3c", "--device", "cpu", "--set", "log.video=false"),
    *settings("env_params", max_episode_steps=12, actions="[LEFT,RIGHT,DOWN]", action_repeat=1),
    *settings("env_params", frame_size="[36,36]", color="false", stack=1, reward_scale=0.1),
    *settings(cnn="tiny", n_steps=4, round_gradients=4, lr=0.003),
]
