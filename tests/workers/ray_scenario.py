"""A real Ray cluster on this machine. test_ray.py runs this in a network namespace."""

import os
import sys
import threading
from pathlib import Path

import pytest

os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
import ray
from ray.cluster_utils import Cluster

from sonic_agents.cli.main import main
from sonic_agents.errors import RunError
from sonic_agents.registry import find_agent
from sonic_agents.workers.tasks import Payload, Task
from support.fleet import echoes, numbers, pool_of
from support.runs import A3C, rows

GAME = "SonicTheHedgehog-Genesis"
MINE = """
from sonic_agents import AgentSpec

SPEC = AgentSpec(play=print, tasks={"greet": lambda arguments, arrays: ({"from": __name__}, {})})
"""
SMALL = {"object_store_memory": 80 << 20}
head = {"num_cpus": 0, "include_dashboard": False, "ray_client_server_port": 10001, **SMALL}
cluster = Cluster(initialize_head=True, head_node_args=head)
os.environ["RAY_ADDRESS"] = cluster.address
try:
    nodes = [cluster.add_node(num_cpus=1, **SMALL) for _ in range(2)]
    assert main([*sys.argv[1:], "--workers", "ray://127.0.0.1:10001"]) == 0
    assert main([*A3C, "--steps", "240", "--workers", "ray://auto", "--run-dir", "a3c"]) == 0
    assert max(float(row["max_staleness"]) for row in rows(Path("a3c/progress.csv"))) >= 1

    store, os.environ["SONIC_AGENTS_ROMS"] = (
        os.environ["SONIC_AGENTS_ROMS"],
        str(Path("no").absolute()),
    )
    cluster.add_node(num_cpus=1, **SMALL)
    os.environ["SONIC_AGENTS_ROMS"] = store
    # Workers find the module that is named in the learner's folder, and import no other from it.
    Path("learner").mkdir()
    os.chdir("learner")
    Path("gymnasium.py").write_text("raise SystemExit('imported from the working folder')")
    Path("mine.py").write_text(MINE)
    find_agent("mine:SPEC")
    with pool_of("ray://auto", [GAME], worker_wait=1) as pool:
        (greeting,) = pool.run([Task("greet", {"agent": "mine:SPEC"}, Payload.of({}))])
        assert greeting.values == {"from": "mine"}
        pool.run(echoes(2, 0.5))
        assert len(pool._admitted) == 2 and ray.is_initialized()
        threading.Timer(0.7, cluster.remove_node, [nodes[0]]).start()
        assert numbers(pool.run(echoes(3, 2))) == [0, 1, 2]

        nodes.append(cluster.add_node(num_cpus=1, **SMALL))
        arrived = []
        stream = pool.stream(iter(echoes(999, 0.5)).__next__)
        while len(pool._admitted) < 2:
            arrived.append(next(stream)[1])
        arrived.append(next(stream)[1])  # The new node now has a task too.
        cluster.remove_node(nodes[2])
        while not {*range(len(arrived))} <= {*numbers(arrived)} or len(pool._admitted) > 1:
            arrived.append(next(stream)[1])
        assert sorted(numbers(arrived)) == [*range(len(arrived))]  # None is lost or repeated.
        stream.close()

        cluster.remove_node(nodes[1])
        with pytest.raises(RunError, match=f"(?s)no worker.*cannot play {GAME}"):
            pool.run(echoes(1))
finally:
    cluster.shutdown()
