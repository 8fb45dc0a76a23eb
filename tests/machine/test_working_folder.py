"""Nothing is imported from the working folder unless the user named it.

tests/workers/ray_scenario.py checks the same of Ray's workers.
"""

import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import sonic_agents
from sonic_agents.machine.processes import Child, module_command

pytestmark = pytest.mark.cold_children

PLANTED = ("json", "random", "linecache", "numpy", "gymnasium", "yaml")


@pytest.fixture
def planted():
    for name in PLANTED:
        Path(f"{name}.py").write_text("open('RAN', 'a').write(__name__)")
    yield
    assert not Path("RAN").exists(), Path("RAN").read_text()


def test_a_child_imports_only_the_module_that_is_named(planted):
    Path("mine.py").write_text("import beside\ndef play(env, config, checkpoints): pass")
    Path("beside.py").write_text("open('BESIDE', 'w')")
    Path("lib").mkdir()
    Path("lib/loader.py").write_text(
        "from sonic_agents.machine import imports\n"
        "class Loader:\n"
        "    def __init__(self, memory): pass\n"
        "    def load(self, name): return imports.load(name).__name__\n"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(Path("lib").absolute()), *filter(None, sys.path)])
        with closing(Child("loader:Loader", {}, 1, {})) as child:
            assert child.call("load", "mine:play") == "play"
    assert Path("BESIDE").exists()


@pytest.mark.parametrize(
    "command",
    [
        [sys.executable, "-m", "sonic_agents"],
        [sys.executable, "-umsonic_agents"],
        module_command("sonic_agents"),
    ],
    ids=["-m", "joined", "module_command"],
)
def test_the_package_is_run_as_a_module_without_it(planted, command):
    assert sonic_agents.__version__ in subprocess.check_output([*command, "--version"], text=True)


def test_another_module_that_is_run_keeps_its_working_folder():
    Path("mine").mkdir()
    Path("mine/__init__.py").write_text("import sonic_agents")
    Path("mine/__main__.py").write_text("import beside")
    Path("beside.py").write_text("print('found')")
    command = [sys.executable, "-m", "mine", "-m", "sonic_agents"]
    assert subprocess.check_output(command, text=True) == "found\n"
