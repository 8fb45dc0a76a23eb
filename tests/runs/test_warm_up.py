"""A warm-up counts over all the parts of a run, and what learns nothing says so."""

from pathlib import Path

import pytest

from sonic_agents.runs.checkpoints import load_checkpoint
from support.runs import same
from support.tiny_runs import TinyRuns

NO_UPDATE = "made no update"
LAST = Path("run/checkpoints/last.safetensors")


@pytest.fixture
def runs(monkeypatch, no_workers, one_thread):
    return TinyRuns(monkeypatch)


@pytest.mark.parametrize("agent", ["dreamer", "mb-mpo", "rainbow", "cerl"])
def test_parts_that_are_each_shorter_than_the_warm_up_still_learn(agent, runs, caplog):
    settings = runs.small(agent) | {"env_params.action_repeat": 2}
    settings |= {"train_params.learning_starts": 90, "train_params.buffer_size": 100}
    group = "learner0" if agent == "cerl" else "weights"

    runs.train(agent, settings, steps=60, run_dir="run")
    first = load_checkpoint(LAST)
    assert f"This run {NO_UPDATE}" in caplog.text and "learning_starts from 90" in caplog.text
    assert not LAST.with_stem("best").exists()
    caplog.clear()
    steps = first.description.steps + 170
    runs.train(agent, {}, steps=steps, run_dir="run", resume=True)
    assert NO_UPDATE not in caplog.text
    assert not same(first.group(group), load_checkpoint(LAST).group(group))

    runs.train(agent, {}, steps=steps, run_dir="run", resume=True)  # There is nothing left to do.
    assert NO_UPDATE not in caplog.text


@pytest.mark.parametrize("agent", ["ppo", "es", "dreamer"])
def test_a_trial_that_is_too_short_to_learn_says_so_unless_frozen(agent, runs, caplog):
    start, short = str(runs.train(agent, runs.small(agent))), {"env_params.budget": 5}
    runs.play(agent, runs.small(agent, False, weights_path=start, frozen=True) | short)
    assert NO_UPDATE not in caplog.text
    runs.play(agent, runs.small(agent, False, weights_path=start) | short)
    assert f"This trial {NO_UPDATE}" in caplog.text


def test_a_run_that_the_clock_ends_says_that_it_will_not_repeat(runs, caplog):
    runs.train("a3c", runs.small("a3c"))
    assert "repeat" not in caplog.text
    runs.train("a3c", runs.small("a3c", max_seconds=1000))
    assert "the same seed will not repeat it" in caplog.text
