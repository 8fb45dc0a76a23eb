"""Workers check a GPU's memory before they use it. The GPUs here are mocks."""

import sys
import uuid
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from sonic_agents.api import checks
from sonic_agents.api.checks import plan_jobs
from sonic_agents.errors import UserError
from sonic_agents.machine import gpus, memory
from sonic_agents.runs.resolving import resolve
from support.runs import settings

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="CUDA is for Linux")


@pytest.fixture
def cards(monkeypatch):
    """Call it with each card's free GiB, of 8. It returns the cards on which a context opens."""

    def install(gibibytes):
        names, opened = [uuid.uuid4() for _ in gibibytes], []

        def free_and_total(gpu):
            opened.append(gpu)
            if not gibibytes[gpu]:
                raise RuntimeError("CUDA error: out of memory")
            return gibibytes[gpu] * 2**30, 8 << 30

        def properties(gpu):
            return SimpleNamespace(uuid=names[gpu], total_memory=8 << 30)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(gibibytes))
        monkeypatch.setattr(torch.cuda, "mem_get_info", free_and_total)
        monkeypatch.setattr(torch.cuda, "get_device_properties", properties)
        monkeypatch.setattr(torch.cuda, "set_device", lambda gpu: None)
        return opened

    return install


def new_worker(device):
    return gpus.worker_device.__wrapped__(device)  # A process asks once.


@pytest.mark.parametrize(
    ("device", "gibibytes", "expected"),
    [
        ("auto", [8, 8], "cuda:0 cuda:1 cuda:0 cuda:1"),
        ("auto", [3, 0, 5], "cuda:0 cuda:2 cuda:2 cpu"),
        ("cuda:1", [8, 3], "cuda:1 cpu"),
        ("auto", [1], "cpu cpu"),
        ("cpu", [8], "cpu"),
    ],
)
def test_workers_take_turns_on_the_gpus_that_have_room(cards, device, gibibytes, expected):
    cards(gibibytes)
    assert [new_worker(device) for _ in expected.split()] == expected.split()


def test_a_worker_opens_no_context_on_a_gpu_whose_places_are_taken(cards, caplog):
    opened = cards([8])
    assert [new_worker("auto") for _ in range(16)] == ["cuda:0"] * 4 + ["cpu"] * 12
    assert len(opened) == 4 and "uses the CPU" in caplog.text


@pytest.mark.parametrize(
    ("device", "count", "expected"),
    [
        ("auto", 1, "cuda:0 cuda:0"),
        ("cuda", 2, "cuda:0 cuda:1 cuda:0"),
        ("cuda:1", 2, "cuda:1 cuda:1"),
        ("cpu", 2, "cpu cpu"),
    ],
)
def test_ranks_take_turns_on_the_gpus_and_know_when_they_share(cards, device, count, expected):
    cards([8] * count)
    places = [gpus.rank_device(device, rank) for rank in range(len(expected.split()))]
    assert [name for name, _ in places] == expected.split()
    assert len({card for _, card in places}) == len(set(expected.split()))


@pytest.mark.parametrize(("agent", "expected"), [("es", "cpu"), ("dads", "cpu"), ("ppo", "cuda:0")])
def test_only_an_agent_that_plays_on_a_gpu_is_limited_by_its_memory(cards, agent, expected):
    opened, on_cpu = cards([3]), expected == "cpu"
    _, devices = plan_jobs(agent, resolve(agent, [], test_time=True), wanted=4, trials=4)
    assert (devices, not opened) == ([expected] * (4 if on_cpu else 1), on_cpu)


def test_the_main_memory_must_hold_cuda_for_each_job(cards, monkeypatch, caplog):
    cards([80])
    caplog.set_level("INFO", "sonic_agents")
    monkeypatch.setattr(checks, "available_cores", lambda: 6)
    monkeypatch.setattr(memory, "free_memory", lambda: 4 << 30)
    config = resolve("ppo", [], test_time=True)
    assert plan_jobs("ppo", config.changed("train_params", device="cpu"), None, 9)[0] == 6
    assert "share a GPU" not in caplog.text
    assert plan_jobs("ppo", config, None, 9)[0] == 2
    assert "share a GPU" in caplog.text


@pytest.mark.parametrize(
    ("agent", "fits"), [("maml", False), ("reward-evolution", False), ("a3c", True), ("es", True)]
)
def test_and_for_each_worker_that_uses_the_gpu(cards, monkeypatch, agent, fits):
    cards([80])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda gpu: (9, 0))
    monkeypatch.setattr(memory, "free_memory", lambda: 4 << 30)
    config = resolve(agent, []).changed("train_params", workers="4")
    with nullcontext() if fits else pytest.raises(UserError, match="or use --device cpu"):
        checks.check_agent(agent, config, training=True)


@pytest.mark.parametrize("agent", ["maml", "reptile", "reward-evolution", "placed:SPEC"])
def test_a_task_runs_on_the_device_that_its_worker_found(
    cli, no_workers, own_code, monkeypatch, agent
):
    Path("placed.py").write_text(
        "import dataclasses, dqn\n"
        "def make(config, setup):\n"
        "    assert 'cuda' not in config.train_params.device, config.train_params.device\n"
        "    return dqn.SPEC.make(config, setup)\n"
        "SPEC = dataclasses.replace(dqn.SPEC, make=make)\n"
    )
    asked = []
    monkeypatch.setattr(gpus, "worker_device", lambda name: asked.append(name) or "cuda:77")
    small = settings("env_params", frame_size="[36,36]")
    code, _, err = cli(
        "train", agent, "--games", "practice_easy", "--workers", 1, "--steps", 50, *small
    )
    # No machine has that GPU, so the task that asks for it ends the run, and names it.
    assert (asked[:1], code != 0, "cuda:77" in err) == (["auto"], True, True), err
