"""Each key of each agent in the registry is used, or else it is refused.

The quick test sees which keys an agent reads. The slow one changes each key, and compares the runs.
"""

import sys
from dataclasses import replace
from functools import partial
from typing import Literal, get_args, get_origin

import pytest

from sonic_agents import registry
from sonic_agents.api.inputs import config_sources
from sonic_agents.config.env import EnvParams
from sonic_agents.config.sections import LogParams
from sonic_agents.config.values import Section
from sonic_agents.config.workers import PoolParams
from sonic_agents.errors import UserError
from sonic_agents.runs import resolving
from sonic_agents.runs.resolving import resolve
from support.tiny_runs import TinyRuns

# To read a key in one of these is not to use it.
CHECKS = {"resolve", "playing_config", "check_agent", "model_validate", "checkpoint_settings"}
# The commands around `play` read these.
OF_THE_REFEREE = {"env_params.game_states", "env_params.socket_dir", "log.log_dir"}
# They say where and how fast the work is done, and what is logged.
NO_PART_IN_A_RESULT = {
    *("device", "threads", "chunk_size", "log_interval", "save_interval", "socket_dir"),
    *("weights_path", "game_states", "movies", "max_seconds", *PoolParams.model_fields),
    *("round_steps", "round_gradients"),
}
# They act only at ledges or obstacles, in long play or in large updates. The quick test sees them
# read.
NEED_MORE_THAN_THE_TOY = {
    *("timed_moves", "timing_cycle", "y_bin", "longest_jump", "height", "rush_stake"),
    *("repeat_cost", "memory", "planning", "review_steps", "clip_value", "stall_decisions"),
    "behaviour_times",  # For most agents it changes only the record of a generation.
}
# Where the rule in `other_values` gives no valid value.
OTHER_VALUES = {
    "actions": [["LEFT", "RIGHT", "B"]],
    "adam_stats": ["all", "weight_stats"],
    "backtracking": [False, True],
    "behaviour_times": [[1, 3]],
    "cnn": ["small"],
    "device": ["cuda"],
    "eval_games": ["practice_easy.csv"],
    "exp_const": [[0.5]],
    "exp_type": [["x"]],
    "frame_size": [[40, 40]],
    "gammas": [[0.2, 0.3]],
    "max_seconds": [1000],
    "movies": ["toy.bk2"],
    "moves": [{"run": {"pads": "RIGHT*4"}, "back": {"pads": "LEFT*4"}}],
    "position": [["y"]],
    "routes": ["toy.bk2"],
    "skill": [1],
    "socket_dir": ["sockets"],
    "term_limits": [{"step_cost": 9}],
    "wandb": ["project"],
    "workers": [2],
    "wrappers": [["support.toys:Inverted"]],
}


@pytest.fixture
def runs(monkeypatch, no_workers, one_thread):
    return TinyRuns(monkeypatch)


@pytest.fixture
def read(monkeypatch):
    """The keys that have been read."""
    names, sections = set(), {EnvParams: "env_params", LogParams: "log"}

    def noting(section, key):
        kind = type(section)
        name = f"{sections.get(kind, 'train_params')}.{key}"
        if key in kind.__pydantic_fields__ and name not in names and not is_checking():
            names.add(name)
        return object.__getattribute__(section, key)

    monkeypatch.setattr(Section, "__getattribute__", noting)
    return names


def is_checking():
    frame = sys._getframe()
    while (
        frame and frame.f_code.co_name not in CHECKS and "pydantic" not in frame.f_code.co_filename
    ):
        frame = frame.f_back
    return frame is not None


def uses_of(agent, runs):
    """(the use, the settings, a function of settings that runs it) for each use of the agent."""
    start = {}
    if registry.find_agent(agent).trains:
        folders, small = [], runs.small(agent)
        yield "training", small, lambda settings: folders.append(runs.train(agent, settings))
        start = {"weights_path": str(folders[0])}
    play = partial(runs.play, agent)
    yield "test time", runs.small(agent, False, **start), play
    yield "frozen", runs.small(agent, False, frozen=True, **start), play


def config_of(agent, use, settings, **options):
    sources = config_sources(agent, (), settings)
    return resolve(agent, sources, test_time=use != "training", **options)


def keys_of(config):
    return [f"{section}.{key}" for section, keys in config.model_dump().items() for key in keys]


def other_values(config, name):
    section, key = name.split(".")
    params = getattr(config, section)
    value, kind = getattr(params, key), type(params).model_fields[key].annotation
    if key in OTHER_VALUES:
        return [each for each in OTHER_VALUES[key] if each != value]
    if get_origin(kind) is Literal:
        return [each for each in get_args(kind) if each != value]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int):
        return [
            each for each in dict.fromkeys((value + 2, 1, value - 1, 3 * value)) if each != value
        ]
    assert isinstance(value, float), f"Give {key} a row in OTHER_VALUES."
    return [each for each in (value / 1000, value * 20, 1.0, 0.5) if each != value]


def changes(config, name):
    """Settings that give the key another value. A bonus takes two keys."""
    bonus = {"env_params.exp_const": [0.5]} if name == "env_params.exp_type" else {}
    return [{name: value, **bonus} for value in other_values(config, name)]


def is_accepted(agent, use, settings, **options):
    try:
        return bool(config_of(agent, use, settings, **options))
    except UserError:
        return False


def unread_and_accepted(agent, runs, read):
    found = []
    for use, settings, run in uses_of(agent, runs):
        read.clear()
        run(settings)
        used = read | (set() if use == "training" else OF_THE_REFEREE)
        if "train_params.workers" in used:  # A pool was opened, and a real one reads the rest.
            used |= {f"train_params.{key}" for key in PoolParams.model_fields}
        config = config_of(agent, use, settings)
        ignored = config.ignored(use == "training")
        found += [
            f"{name} ({use})"
            for name in keys_of(config)
            if name not in {*used, *ignored}
            and is_accepted(agent, use, settings | changes(config, name)[0])
        ]
    return found


@pytest.mark.parametrize("agent", registry.SPECS)
def test_each_key_is_read_or_refused(agent, runs, read, caplog):
    assert unread_and_accepted(agent, runs, read) == []
    assert "made no update" not in caplog.text


def test_a_new_key_that_nothing_reads_is_caught(runs, read, monkeypatch):
    jerk = registry.find_agent("jerk")

    class Params(jerk.config.model_fields["train_params"].annotation):
        patience: int = 3

    class Config(jerk.config):
        train_params: Params = Params()

    monkeypatch.setitem(registry.SPECS, "new", replace(jerk, config=Config))
    found = unread_and_accepted("new", runs, read)
    assert found == ["train_params.patience (test time)", "train_params.patience (frozen)"]


def outcome_of(runs, run, settings):
    try:
        run(settings)
    except UserError:
        return "refused"
    return runs.outcome


def all_changed(agent, use, settings, names):
    """With another value for each of these keys, as far as the values go together."""
    config = config_of(agent, use, settings)
    for name in names:
        tries = (settings | change for change in changes(config, name))
        valid = (each for each in tries if is_accepted(agent, use, each, purpose="unchecked"))
        settings = next(valid, settings)
    return settings


def keys_of_an_earlier_twin(agent):
    """Several agents share one `play`, and its keys need trying only once."""
    play = registry.find_agent(agent).play
    first = next(name for name in registry.SPECS if registry.find_agent(name).play is play)
    return keys_of(config_of(first, "test time", {})) if play and first != agent else []


@pytest.mark.slow
@pytest.mark.parametrize("agent", registry.SPECS)
def test_each_key_changes_the_outcome_unless_it_is_refused(agent, runs, monkeypatch):
    wrong = []
    for use, settings, run in uses_of(agent, runs):
        usual, config = outcome_of(runs, run, settings), config_of(agent, use, settings)
        names = [
            name
            for name in keys_of(config)
            if not name.startswith("log.") and name.split(".")[1] not in NO_PART_IN_A_RESULT
        ]
        ignored = [name for name in names if name in config.ignored(use == "training")]
        with monkeypatch.context() as patch:
            patch.setattr(resolving, "refuse_ignored", lambda *_: None)
            free = [name for name in ignored if name != "train_params.frozen" or use != "training"]
            run(all_changed(agent, use, settings, free))
        if runs.outcome != usual:
            wrong.append(f"One of these is refused, but matters ({use}): {free}")
        skipped = {"training": [], "test time": keys_of_an_earlier_twin(agent), "frozen": names}
        for name in names:
            if name in (*ignored, *skipped[use]) or name.split(".")[1] in NEED_MORE_THAN_THE_TOY:
                continue
            tries = [settings | change for change in changes(config, name)]
            outcomes = (outcome_of(runs, run, each) for each in tries)
            if not any(each not in (usual, "refused") for each in outcomes) and any(
                is_accepted(agent, use, each) for each in tries
            ):
                wrong.append(f"{name} changes nothing ({use})")
    assert not wrong, "\n".join(wrong)
