"""Every output is locked, is written whole, and replaces only what its command wrote."""

from contextlib import closing
from pathlib import Path

import pytest

from sonic_agents.cli.main import COMMANDS
from sonic_agents.errors import RunError, UserError
from sonic_agents.machine.files import FolderLock
from sonic_agents.machine.outputs import SharedFolder, filling, reserving, reserving_unused
from support.tiny import EVALUATE, TRAIN


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).glob("[!.]*")}


def test_a_shared_folder_replaces_and_removes_only_what_its_command_wrote():
    Path("out").mkdir()
    Path("out/a.txt").write_text("mine")
    with SharedFolder(Path("out"), "report") as folder:
        for name in ("a.txt", "b.txt", "c.txt", "d.txt"):
            folder.write(name, b"old")
    Path("out/d.txt").write_text("edited")
    with SharedFolder(Path("out"), "report") as folder:
        assert [folder.write(name, b"new").name for name in ("a.txt", "b.txt")] == [
            *("a-2.txt", "b.txt")
        ]
        folder.remove_stale()
    assert contents("out") == {"a.txt": "mine", "a-2.txt": "new", "b.txt": "new", "d.txt": "edited"}
    with SharedFolder(Path("out"), "solve") as folder:
        folder.remove_stale()
    assert len(contents("out")) == 4


def test_a_link_in_a_shared_folder_is_never_written_through():
    Path("out").mkdir()
    Path("secret").write_text("mine")
    Path("out/a.txt").symlink_to("../secret")
    with SharedFolder(Path("out"), "report") as folder:
        folder.write("a.txt", b"new")
    Path("out/.sonic-agents-solve").symlink_to("../secret")
    with pytest.raises(UserError, match="is a link"):
        SharedFolder(Path("out"), "solve")
    assert Path("secret").read_text() == "mine"


def test_a_failure_leaves_nothing():
    with pytest.raises(RunError, match="Cannot write a: full"), filling(Path("a")) as scratch:
        (scratch / "half").touch()
        raise OSError(28, "full")
    with pytest.raises(KeyError), SharedFolder(Path("b"), "report"), reserving([Path("c.mp4")]):
        raise KeyError
    assert [path for path in Path().rglob("*") if path != Path("a")] == []


def test_an_unused_name_is_one_that_no_file_has_and_no_command_holds():
    Path("a.bk2").touch()
    with reserving_unused(Path("a.bk2")) as first, reserving_unused(Path("a.bk2")) as second:
        assert (first.name, second.name) == ("a-2.bk2", "a-3.bk2")


def folder_lock(path):
    return closing(FolderLock(path))


def file_lock(path):
    return reserving([path])


LEVEL = ("--games", "train.csv")
SWEEP = ("sweep", "jerk", "--grid", "train_params.jump_prob=1", *LEVEL, "--run-dir", "out")
WRITERS = {
    "train": ((*TRAIN, *LEVEL, "--run-dir", "out"), folder_lock),
    "evaluate": ((*EVALUATE, *LEVEL, "--run-dir", "out"), folder_lock),
    "sweep": (SWEEP, folder_lock),
    "serve": (
        ("serve", "Dasher-Genesis", "DuneZone.Act1", "--socket-dir", "s", "--results-dir", "out"),
        folder_lock,
    ),
    "image": (("image", "jerk", "--out", "out"), folder_lock),
    "solve": (("solve", "--out", "out.bk2"), file_lock),
    "solve a list": (("solve", *LEVEL, "--out", "out"), lambda path: SharedFolder(path, "solve")),
    "record": (("record", "jerk", "--out", "out.mp4"), file_lock),
    "export": (("export", "practice", "--out", "out.safetensors"), file_lock),
    "report": (("report", "run", "--out", "out"), lambda path: SharedFolder(path, "report")),
}
# `watch` takes the next free name, and `roms` names each file after its content. The store's
# lock for `integrate` has a test of its own.
OTHERS = {
    "integrate",
    "watch",
    "roms",
    "play",
    "nameserver",
    "worker",
    "levels",
    "config",
    "bench",
    "doctor",
}


def test_every_command_is_accounted_for():
    assert {name.split()[0] for name in WRITERS} | OTHERS == set(COMMANDS)


@pytest.mark.usefixtures("tiny")
@pytest.mark.parametrize("name", WRITERS)
def test_no_two_commands_write_one_output(cli, name):
    command, hold = WRITERS[name]
    if name == "report":
        cli(*TRAIN, *LEVEL, "--run-dir", "run")
    with hold(Path(command[-1])):
        code, _, err = cli(*command)
    assert (code, "Another run is using" in err) == (2, True), err
    assert not any(path.is_file() for path in (Path(command[-1]), *Path().glob("out/[!.]*")))
