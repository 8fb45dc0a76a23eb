from pathlib import Path

import psutil
import pytest

from sonic_agents import registry
from sonic_agents.api.checks import check_agent, plan_jobs
from sonic_agents.errors import UserError
from sonic_agents.machine import memory
from sonic_agents.runs.resolving import resolve

GIB = 1 << 30


@pytest.mark.parametrize(
    ("line", "root", "limit", "used"),
    [
        ("0::/job/step", "", "memory.max", "anon"),
        ("4:cpu,memory:/job/step", "memory", "memory.limit_in_bytes", "total_rss"),
    ],
)
def test_the_tightest_cgroup_counts_less_what_cannot_be_evicted(tmp_path, line, root, limit, used):
    Path("proc/self").mkdir(parents=True)
    Path("proc/self/cgroup").write_text(f"3:cpuset:/\n{line}\n")
    for name, value in (("job/step", "max"), ("job", 700 << 20), ("", 8 * GIB)):
        (folder := Path("sys/fs/cgroup", root, name)).mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{value}\n")
        (folder / "memory.stat").write_text(f"file {GIB}\n{used} {600 << 20}\n")
    ours = psutil.Process().memory_info()
    assert memory.free_memory(tmp_path) - (ours.rss - ours.shared) == pytest.approx(
        100 << 20, abs=10 << 20
    )


@pytest.mark.parametrize(
    "agent", [name for name in registry.SPECS if registry.find_agent(name).trains]
)
def test_every_learner_is_held_to_the_memory_of_its_parallel_jobs(monkeypatch, agent):
    config = resolve(agent, [], test_time=True)
    needs = registry.find_agent(agent).memory(config, False)
    monkeypatch.setattr(memory, "free_memory", lambda: 2 * (needs.buffer_bytes + (600 << 20)))
    monkeypatch.setattr("sonic_agents.api.checks.available_cores", lambda: 16)
    assert plan_jobs(agent, config, None, 100)[0] == 2
    check_agent(agent, config, 2)
    with pytest.raises(UserError, match=r"in each of 16 jobs.*ower --jobs"):
        check_agent(agent, config, 16)
