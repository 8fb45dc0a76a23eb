import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from sonic_agents.errors import RunError
from sonic_agents.games.importing import import_as
from support.cartridges import treadmill
from support.fleet import Relay, echoes, free_port, has_begun, numbers, pool_of
from support.runs import is_gone, wait_for


@pytest.fixture
def background():
    with ThreadPoolExecutor() as threads:
        yield threads.submit


def behind_relay(fleet):
    relay = Relay(port := free_port())
    return relay, fleet.worker("--port", port, "--nat-host", "127.0.0.1", "--nat-port", relay.port)


@pytest.mark.parametrize("fault", ["killed", "frozen", "cut off"])
def test_a_lost_workers_task_goes_to_one_that_joins_and_counts_once(
    fleet, background, caplog, fault
):
    relay, first = behind_relay(fleet)
    with pool_of(fleet.url, worker_silence=2) as pool:
        running = background(pool.run, echoes(2, 1))
        wait_for(lambda: has_begun(first))
        relay.cut = fault == "cut off"
        first.send_signal({"killed": signal.SIGKILL, "frozen": signal.SIGSTOP}.get(fault, 0))
        second = fleet.worker()
        assert numbers(running.result(60)) == [0, 1]
        assert has_begun(second) and caplog.text.count("Lost the worker") == 1
        if fault != "killed":  # It comes back, and its old result reaches nobody.
            second.kill()
            relay.cut = False
            first.send_signal(signal.SIGCONT)
            assert [r.values["tag"] for r in pool.run(echoes(2, tag="new"))] == ["new"] * 2


def test_a_long_task_and_a_long_pause_are_not_silence(fleet, caplog):
    fleet.worker()
    with pool_of(fleet.url, worker_silence=1.5) as pool:
        assert pool.run(echoes(1, 3.2))[0].seconds > 3
        subprocess.run(["sleep", "2"])
        pool.run(echoes(1))
    assert "Lost" not in caplog.text


def test_a_worker_outlives_its_tasks_process(fleet, background, caplog):
    worker = fleet.worker()
    with pool_of(fleet.url) as pool:
        running = background(pool.run, echoes(1, 1))
        wait_for(lambda: has_begun(worker))
        psutil.Process(worker.pid).children()[0].kill()
        assert running.result(60)[0].arrays["w"].tolist() == [0, 1, 2, 3]
    assert "will run again" in caplog.text and "Lost" not in caplog.text


def test_a_restarted_name_server_or_learner_finds_the_same_workers(fleet):
    fleet.worker()
    with pool_of(fleet.url) as pool:
        pool.run(echoes(1))
        fleet.names.kill()
        fleet.names.wait()
        assert numbers(pool.run(echoes(2))) == [0, 1]
    with pool_of(fleet.url) as pool:  # This learner starts before the name server does.
        fleet.name_server()
        assert numbers(pool.run(echoes(2))) == [0, 1]


def test_a_worker_serves_one_learner_at_a_time(fleet):
    fleet.worker()
    with pool_of(fleet.url) as first:
        first.run(echoes(1))
        with (
            pool_of(fleet.url, worker_wait=0.1) as second,
            pytest.raises(RunError, match="another"),
        ):
            second.run(echoes(1))
        assert numbers(first.run(echoes(1))) == [0]


def test_arrays_cross_the_wire_once_an_update_as_raw_bytes(fleet):
    relay, _ = behind_relay(fleet)
    with pool_of(fleet.url) as pool:
        for update in (1, 2):
            tasks = echoes(5, size=250_000)
            assert all(result.data == tasks[0].payload.data for result in pool.run(tasks))
            assert relay.sent.count(tasks[0].payload.data) == update
            assert len(relay.sent) < update * 1_050_000


def test_a_worker_with_another_version_or_rom_is_turned_away(fleet, stand_ins, monkeypatch, store):
    game = "SonicTheHedgehog-Genesis"
    script = "import sys, sonic_agents.machine.bundled as b; b.VERSION = '9';"
    script += "import sonic_agents.cli.main as m;"
    old = fleet.worker(command=[sys.executable, "-c", script + "m.main(sys.argv[1:])"])
    bare = fleet.worker(SONIC_AGENTS_ROMS="empty")
    with monkeypatch.context() as patch:
        patch.setenv("SONIC_AGENTS_ROMS", "other")
        Path("rom.bin").write_bytes(treadmill("SonicTheHedgehog2-Genesis"))
        import_as([Path("rom.bin")], game)
        other = fleet.worker()
    with pool_of(fleet.url, [game], worker_wait=0.1) as pool, pytest.raises(RunError) as error:
        pool.run(echoes(1))
    assert f"{old.address}: it has sonic-agents 9, and the learner has 0." in str(error.value)
    assert f"{bare.address}: it cannot play {game}: No ROM" in str(error.value)
    assert f"{other.address}: its ROM of {game} is" in str(error.value)
    assert not any(map(has_begun, (old, bare, other)))


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_the_script_starts_workers_and_they_stop_with_it(fleet, number):
    script = Path(__file__).parents[2] / "scripts" / "start_workers.sh"
    cli, port = str(Path(sys.executable).with_name("sonic-agents")), free_port()
    arguments = ("127.0.0.1", port, 2, "127.0.0.1", "--ns-port", fleet.port)
    # As in a terminal, where SIGINT is not ignored.
    command = ["env", "--default-signal=INT", script] if sys.platform == "linux" else [script]
    process = fleet.launch(*arguments, command=command, SONIC_AGENTS=cli)
    wait_for(lambda: len(re.findall("Registered|Cannot listen", process.log.read_text())) >= 2)
    for offset in (0, 1):
        assert f"Registered as 127.0.0.1:{port + offset} " in process.log.read_text()
    workers = psutil.Process(process.pid).children()
    process.send_signal(number)
    wait_for(lambda: all(map(is_gone, workers)), 20)
    assert len(workers) == 2
    assert subprocess.run([script, "h", "x[$(id)]", "2", "h"], capture_output=True).returncode == 2


def test_a_worker_whose_processes_all_crash_does_not_stop_the_run(fleet):
    bad, _ = fleet.worker(), fleet.worker()

    def crash():
        for child in psutil.Process(bad.pid).children():
            with suppress(psutil.NoSuchProcess):
                child.kill()

    with pool_of(fleet.url) as pool:
        pool.while_waiting = crash
        assert numbers(pool.run(echoes(2, 2))) == [0, 1]
    assert "ended by a signal" in bad.log.read_text()
