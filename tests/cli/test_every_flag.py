"""In each way of using a command, each of its flags is read, or is refused.

A flag that stands for a config key is then covered by tests/runs/test_every_key.py.
"""

import argparse
import importlib
from pathlib import Path

import pytest

from sonic_agents.cli.main import COMMANDS
from support.tiny import SHORT, TRAIN

TINY = " ".join(map(str, ("tiny:SPEC", "--games", "train.csv", *SHORT)))
JERK = " ".join(("jerk", *SHORT))
USES = [
    f"train {TINY} --steps 3",
    f"train {TINY} --steps 3 --seeds 1",
    f"sweep {JERK} --games held.csv --grid train_params.jump_prob=1 --eval-steps 2 --run-dir s",
    f"evaluate {TINY} --steps 2",
    "play jerk --socket-dir nobody --wait 0.01",
    "serve Dasher-Genesis DuneZone.Act1 --socket-dir nobody --wait 0.01",
    "solve --seconds 0.01 --workers 1 --out a.bk2",
    f"record {JERK} --episodes 1 --out a.bk2",
    "record --replay movie.bk2 --out a.bk2",
    f"watch {JERK} --episodes 1",
    "report run --videos 0",
    "export practice --out a.safetensors",
    "image jerk --out i",
    "integrate missing.nes --name Mine",
    "roms list",
    "levels train.csv",
    "config ppo",
    "bench --only env --steps 2 --envs 1 --rounds 1",
    "doctor --steps 1",
    "nameserver --port 0",
    "worker --ns-port 1",
]
UNREAD = {
    "play": {"exp_name"},  # 2018's images pass it, and they must work unchanged.
}


class Watched(argparse.Namespace):
    def __getattribute__(self, name):
        super().__getattribute__("__dict__").setdefault("_read", set()).add(name)
        return super().__getattribute__(name)


def test_every_command_has_a_use_here():
    assert {use.split()[0] for use in USES} == set(COMMANDS)


@pytest.mark.usefixtures("tiny", "no_workers")
@pytest.mark.parametrize("use", USES, ids=lambda use: " ".join(use.split()[:2]))
def test_a_flag_is_read_or_refused(use, cli, monkeypatch):
    name, *words = use.split()
    if name == "report":
        cli(*TRAIN, "--games", "train.csv", "--run-dir", "run")
    if "--replay" in words:
        cli("record", "jerk", *SHORT, "--episodes", 1, "--out", "movie.bk2")
    for variable in ("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"):
        monkeypatch.setenv(variable, "dummy")
    monkeypatch.setattr("sonic_agents.workers.pyro.wire.Server.start", lambda self: None)
    monkeypatch.setattr("sonic_agents.workers.pyro.worker.keep_registered", lambda *_: None)
    monkeypatch.setattr("signal.pause", lambda: Path("nowhere").read_text())
    command, seen = importlib.import_module(f"sonic_agents.cli.{name}"), []

    def watching(args, run=command.run):
        seen.append(Watched(**vars(args)))
        return run(seen[0])

    monkeypatch.setattr(command, "run", watching)
    err = cli(name, *words)[2]
    flags = vars(seen[0])
    unread = flags.keys() - flags["_read"] - {"_read", "quiet"}  # `main` reads --quiet.
    assert unread == UNREAD.get(name, set()), err
