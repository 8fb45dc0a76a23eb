"""A folder from someone else runs none of its code, and leads to none of the user's files."""

import base64
import shutil
import sys
from pathlib import Path

import pytest

from support.tiny import EVALUATE, TRAIN, edit

pytestmark = pytest.mark.usefixtures("tiny")

WRAPPER = "import gymnasium\nopen('RAN', 'w').close()\nclass W(gymnasium.Wrapper): pass\n"
RESUME = ("train", "tiny:SPEC", "--resume", "--steps", 40)
CONFIG = ("--config", "runs/theirs/config.yaml")


@pytest.fixture
def theirs(cli):
    assert cli(*TRAIN, "--games", "train.csv", "--run-dir", "runs/theirs")[0] == 0
    Path(".env").write_text("PLANTED: PLANTED\n")
    return Path("runs/theirs")


@pytest.mark.parametrize(
    "command",
    [
        RESUME,
        (*RESUME, "--run-dir", "runs/theirs"),
        (*TRAIN, *CONFIG),
        (*EVALUATE, *CONFIG, "--games", "held.csv"),
        ("record", "tiny:SPEC", "--checkpoint", "runs/theirs", *CONFIG, "--out", "a.bk2"),
        ("sweep", "tiny:SPEC", *CONFIG, "--grid", "agent_params.a=1", "--run-dir", "s"),
        ("image", "tiny:SPEC", *CONFIG, "--out", "i"),
    ],
    ids=lambda command: " ".join(map(str, command[:3])),
)
def test_code_that_only_a_run_folder_names_is_not_imported(cli, theirs, command):
    (theirs / "w.py").write_text(WRAPPER)
    edit(theirs / "config.yaml", "wrappers: []", "wrappers: [runs.theirs.w:W]")
    code, _, err = cli(*command)
    assert (code, "--allow runs.theirs.w:W" in err, Path("RAN").exists()) == (2, True, False), err


@pytest.mark.parametrize("how", [("--allow", "w:W"), ("--config", "mine.yaml")])
def test_the_user_may_allow_it_or_name_it_in_a_config_of_their_own(cli, theirs, how):
    Path("w.py").write_text(WRAPPER)
    edit(theirs / "config.yaml", "wrappers: []", "wrappers: [w:W]")
    Path("mine.yaml").write_text("env_params:\n  wrappers: [w:W]\n")
    sys.modules.pop("w", None)
    code, _, err = cli(*TRAIN, *CONFIG, *how)
    assert (code, Path("RAN").exists()) == (0, True), err


def test_a_run_folder_cannot_choose_a_host_to_call(cli, theirs):
    edit(theirs / "config.yaml", "workers: null", "workers: pyro://127.0.0.1:1")
    code, _, err = cli(*RESUME)
    assert (code, "names workers on other machines" in err) == (2, True), err


def test_a_linked_video_is_not_in_the_report(cli, theirs):
    def page():
        assert cli("report", theirs, "--out", "r")[0] == 0
        return Path("r/report.html").read_bytes()

    planted = base64.b64encode(Path(".env").read_bytes())
    (theirs / "video.mp4").symlink_to("../../.env")
    assert planted not in page()
    (theirs / "video.mp4").unlink()
    shutil.copy(".env", theirs / "video.mp4")
    assert planted in page()


@pytest.mark.parametrize("name", ["config.yaml", "episodes.csv", "levels.csv", "provenance.json"])
def test_a_linked_record_is_neither_reported_nor_written_to(cli, theirs, name):
    content = (theirs / name).rename("outside").read_bytes()
    (theirs / name).symlink_to("../../outside")
    for command in (("report", theirs), (*RESUME, "--run-dir", theirs)):
        code, _, err = cli(*command)
        assert (code, "through a link" in err) == (2, True), err
    assert Path("outside").read_bytes() == content


def test_a_resume_writes_no_checkpoint_through_a_link(cli, theirs):
    (theirs / "checkpoints").rename("elsewhere")
    (theirs / "checkpoints").symlink_to("../../elsewhere")
    assert "through a link" in cli(*RESUME, "--run-dir", theirs)[2]


def test_a_resume_refuses_a_list_that_it_is_given_if_that_has_been_edited(cli, theirs):
    edit("train.csv", "Act1", "Act2")
    assert "lists others" in cli(*RESUME, "--games", "train.csv")[2]
    assert cli(*RESUME)[0] == 0


def test_an_evaluations_links_are_not_followed_either(cli, theirs):
    assert cli(*EVALUATE, "--games", "held.csv", "--run-dir", "all/e")[0] == 0
    Path("all/other").symlink_to("../runs")
    (trial,) = Path("all/e").glob("*/*/0")
    (trial / "best.bk2").rename("private.bk2")
    (trial / "best.bk2").symlink_to(Path("private.bk2").absolute())
    code, _, err = cli("report", "all")
    page = Path("all/report.html").read_text()
    assert (code, "<video" in page, "Training on" in page) == (0, False, False)
    assert "other is a link" in err and "best.bk2 leads out" in err
    trial.rename("outside")
    trial.symlink_to(Path("outside").absolute())
    assert "through a link" in cli("report", "all")[2]
