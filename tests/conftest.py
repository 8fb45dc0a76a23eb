import logging
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from sonic_agents.games.importing import import_as
from sonic_agents.machine import processes
from sonic_agents.machine.gc_tuning import collect_less_often
from support import warm
from support.cartridges import X_ADDRESSES, treadmill
from support.own_code import BANDIT, PARTS, WRAPS
from support.tiny import SOURCE as TINY_AGENT

collect_less_often()
settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


def pytest_addoption(parser):
    parser.addoption("--gpu", action="store_true", help="let the tests see the GPUs, for tests/gpu")


def pytest_configure(config):
    """`auto` must mean the CPU, since many tests need a seed to repeat its run exactly."""
    if not config.getoption("--gpu"):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


@pytest.fixture(autouse=True)
def store(tmp_path, tmp_path_factory, monkeypatch):
    """Each test has an empty ROM store and a working folder of its own."""
    monkeypatch.setenv("SONIC_AGENTS_ROMS", str(tmp_path / "store"))
    for name in ("INTEGRATIONS", "SECRET", "SECRET_FILE", "TLS_CERT", "TLS_KEY"):
        monkeypatch.delenv(f"SONIC_AGENTS_{name}", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setenv("PYDANTIC_DISABLE_PLUGINS", "1")  # Each new process would search for them.
    monkeypatch.chdir(tmp_path)
    yield tmp_path / "store"
    logging.getLogger("sonic_agents").handlers.clear()


@pytest.fixture(scope="session")
def fork_servers():
    """One for each list of modules, started when a test first wants it."""
    servers = {}
    yield servers
    for server in servers.values():
        server.close()


@pytest.fixture(autouse=True)
def warm_children(request, store, fork_servers, monkeypatch):
    """Emulators, workers and trials start with their imports done. See support/warm.py."""
    if warm.IS_POSSIBLE and not request.node.get_closest_marker("cold_children"):
        has_torch = bool(request.node.get_closest_marker("torch_in_children"))
        if has_torch not in fork_servers:
            modules = warm.WITH_TORCH if has_torch else warm.WITHOUT_TORCH
            fork_servers[has_torch] = warm.ForkServer(modules)
        monkeypatch.setattr(processes, "subprocess", fork_servers[has_torch].subprocess)


@pytest.fixture(autouse=True)
def blank_curves(request, monkeypatch):
    """Every run ends by plotting curve.png, and most of the time goes on its pixels."""
    from sonic_agents.reports import curves

    def unpainted_figure(*size):
        figure = new_figure(*size)
        figure.savefig = lambda path, **_: Path(path).touch()
        return figure

    if not request.node.get_closest_marker("paints_curves"):
        new_figure = curves.new_figure
        monkeypatch.setattr(curves, "new_figure", unpainted_figure)


@pytest.fixture
def one_thread():
    from sonic_agents.machine.threads import threads

    with threads(1):
        yield


@pytest.fixture
def stand_ins(tmp_path):
    """Treadmill cartridges in the place of the three Sonic games."""
    for game in X_ADDRESSES:
        path = tmp_path / "stand-in.bin"
        path.write_bytes(treadmill(game))
        import_as([path], game)


@pytest.fixture
def own_games(tmp_path, monkeypatch):
    """An empty folder for the user's own integrations."""
    (tmp_path / "games").mkdir()
    monkeypatch.setenv("SONIC_AGENTS_INTEGRATIONS", str(tmp_path / "games"))
    return tmp_path / "games"


@pytest.fixture
def own_code(tmp_path, monkeypatch):
    """The modules `parts`, `wraps` and `bandit`, and the examples, in the working folder."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    shutil.copytree(Path(__file__).parents[1] / "examples", tmp_path, dirs_exist_ok=True)
    (tmp_path / "parts.py").write_text(PARTS)
    (tmp_path / "wraps.py").write_text(WRAPS)
    (tmp_path / "bandit.py").write_text(BANDIT)
    yield
    for path in tmp_path.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.fixture
def tiny(monkeypatch, no_jobs):
    """The module `tiny`, and the lists train.csv and held.csv, in the working folder."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    Path("tiny.py").write_text(TINY_AGENT)
    Path("train.csv").write_text("Dasher-Genesis,MeadowZone.Act1\n")
    Path("held.csv").write_text("Dasher-Genesis,DuneZone.Act3\n")
    yield
    sys.modules.pop("tiny", None)


@pytest.fixture
def cli(capsys):
    """Run the command in this process: (exit code, stdout, stderr)."""
    from sonic_agents.cli.main import main

    def run(*arguments):
        capsys.readouterr()
        code = main([str(argument) for argument in arguments])
        return (code, *capsys.readouterr())

    return run


@pytest.fixture
def no_workers(monkeypatch):
    """Tasks run in this process, which saves each run the seconds that a worker takes to start."""
    from sonic_agents.workers import local
    from support.inline import InlinePool

    monkeypatch.setattr(local, "LocalPool", lambda params, size: InlinePool(params))


@pytest.fixture
def no_jobs(monkeypatch, one_thread):
    """The trials of `evaluate` run in this process too."""
    from sonic_agents.evaluation import protocol
    from support.inline import InlineJob

    monkeypatch.setattr(protocol, "Job", InlineJob)


@pytest.fixture
def fleet():
    """Pyro5 processes, with a name server already up as `fleet.names`."""
    from support.fleet import Fleet

    fleet = Fleet()
    fleet.names = fleet.name_server()
    yield fleet
    fleet.close()
