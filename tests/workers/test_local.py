import itertools
import signal
import time
from contextlib import closing

import numpy as np
import pytest

from sonic_agents.config.workers import Address
from sonic_agents.errors import RunError, UserError
from sonic_agents.workers import needs, tasks
from sonic_agents.workers.dispatch import DispatchPool
from support.fleet import echoes, numbers, pool_of
from support.runs import is_gone
from support.warm import children


def test_results_come_in_order_with_their_arrays_and_closing_ends_the_processes():
    with pool_of(2) as pool:
        results = pool.run([*echoes(1, 0.6, size=3), *echoes(3, size=5)])
        processes = children()
    assert numbers(results) == [0, 0, 1, 2]
    assert [len(result.arrays["w"]) for result in results] == [3, 5, 5, 5]
    assert results[0].seconds >= 0.6
    assert len(processes) == 2 and all(map(is_gone, processes))


def test_a_stream_makes_each_task_when_a_worker_is_free_and_waits_for_no_slow_one():
    made, arrived = [], []

    def next_task():
        made.append(len(arrived))
        return echoes(1, 0 if made[1:] else 60)[0]

    # Remote workers' stream. Local ones take turns, so that a run repeats.
    with pool_of(2) as pool, closing(DispatchPool.stream(pool, next_task)) as stream:
        for task, result in itertools.islice(stream, 3):
            arrived.append((task.arguments["seconds"], result.values["seconds"]))
    assert (made, arrived) == ([0, 0, 1, 2], [(0, 0)] * 3)


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_a_killed_or_frozen_process_is_replaced_and_a_slow_one_is_not(number, caplog):
    with pool_of(1, worker_silence=1) as pool:
        pool.run(echoes(1, 1.6))
        assert caplog.text == ""
        victims, start = children(), time.monotonic()
        pool.while_waiting = lambda: (
            time.monotonic() > start + 0.2 and victims and victims.pop().send_signal(number)
        )
        (result,) = pool.run(echoes(1, 0.8))
    assert result.arrays["w"].tolist() == [0, 1, 2, 3]
    assert caplog.text.count("will run again") == 1


def test_a_task_that_ends_every_process_is_given_up():
    with pool_of(1) as pool, pytest.raises(RunError, match="So did each before it"):
        pool.while_waiting = lambda: [child.kill() for child in children()]
        pool.run(echoes(1, 30))


@pytest.mark.parametrize(("limit", "restarts"), [(1, True), (4096, False)])
def test_a_process_over_its_memory_limit_is_restarted(limit, restarts):
    with pool_of(1, worker_memory=limit) as pool:
        assert numbers(pool.run(echoes(2))) == [0, 1]
        assert (children() == []) == restarts


def test_a_task_is_a_name_from_the_table_and_a_failure_is_not_retried():
    with pool_of(1) as pool:
        with pytest.raises(RunError, match="no task called 'os:system'"):
            pool.run([echoes(1)[0]._replace(name="os:system")])
        with pytest.raises(RunError, match="sleep length must be non-negative"):
            pool.run(echoes(3, -1))
        with pytest.raises(TypeError, match="not JSON serializable"):
            pool.run(echoes(1, seed=np.int64(3)))
        assert numbers(pool.run(echoes(2))) == [0, 1]


def test_a_worker_needs_the_learners_libraries_but_not_its_build(monkeypatch):
    ours, found = needs.needs_of([]), needs.versions()
    for torch, reason in {
        f"{ours['versions']['torch']}+cu999": None,
        "1.0": f"it has torch 1.0, and the learner has {ours['versions']['torch']}",
        None: f"it has no torch, and the learner has {ours['versions']['torch']}",
    }.items():
        monkeypatch.setattr(needs, "versions", lambda torch=torch: {**found, "torch": torch})
        assert needs.shortfall(ours) == reason


def test_arrays_past_the_limit_are_refused():
    with pytest.raises(UserError, match="over the limit of 128"):
        tasks.Payload.of({"w": np.zeros(tasks.MAX_ARRAY_BYTES, np.uint8)})


@pytest.mark.parametrize(
    ("text", "address"), [("a.b", ("a.b", 9090)), ("[::1]:7", ("::1", 7)), ("h:80/", ("h", 80))]
)
def test_addresses(text, address):
    assert Address.parse(text) == Address.parse(str(Address(*address))) == address


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *((f"train maml --workers {w}", "should be auto") for w in ("0", "-1", "2.5", "http://a")),
        *((f"train maml --workers {w}", "a host and a port") for w in ("pyro://", "pyro://a:0")),
        ("train ppo --workers 2", "does not train on a pool"),
        ("worker --port 70000", "should be a port"),
        ("worker --ns-host a:9090", "with no port"),
    ],
)
def test_mistakes(cli, arguments, message):
    code, _, err = cli(*arguments.split())
    assert (code, message in err) == (2, True), err
