import errno
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from sonic_agents.config.layers import read_setting
from sonic_agents.envs.pool import EnvPool, Episode
from sonic_agents.games.catalog import Level
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.runs.folder import RunFolder
from sonic_agents.runs.resolving import resolve
from sonic_agents.runs.start_or_resume import resume_run, start_run
from support.runs import TINY, is_gone, rows, start, wait_for
from support.warm import children

pytestmark = pytest.mark.usefixtures("one_thread")

RUN = Path("run")
LAST = RUN / "checkpoints" / "last.safetensors"
TRAIN = ("train", "ppo", *TINY, "--run-dir", RUN)
RESUME = ("train", "ppo", "--resume", "--run-dir", RUN)


def visits(checkpoint):
    return checkpoint.group("counts")["x/Airstriker-Genesis/Level1"].sum()


def updates(checkpoint):
    return checkpoint.group("adam")["value_net.bias/step"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_resumes_whole(cli, stop):
    with start(*TRAIN, "--steps", "1e6", start_new_session=True) as process:
        try:
            wait_for(lambda: LAST.exists() and len(rows(RUN / "progress.csv")) >= 3)
            assert "Another run is using" in cli(*RESUME)[2]
            children = psutil.Process(process.pid).children(recursive=True)
        finally:
            os.killpg(process.pid, stop)
        _, err = process.communicate(timeout=60)
    assert len(children) == 3  # Two emulators, and the process that they are forks of.
    wait_for(lambda: all(map(is_gone, children)), 10)
    if stop != signal.SIGKILL:
        assert (process.returncode, "--resume" in err, "Traceback" in err) == (
            128 + stop,
            True,
            False,
        )

    before = load_checkpoint(LAST)
    steps = before.description.steps
    logs = {name: rows(RUN / name) for name in ("progress.csv", "episodes.csv")}
    assert steps == 16 * updates(before)  # No step counts that was not learnt from.
    if stop != signal.SIGKILL:
        assert steps >= int(logs["progress.csv"][-1]["steps"])
    assert cli(*RESUME, "--steps", steps + 64)[0] == 0
    after = load_checkpoint(LAST)
    assert after.description.steps == visits(after) == steps + 64
    assert updates(after) == updates(before) + 4
    for name, added in (("progress.csv", 2), ("episodes.csv", 6)):
        kept = [row for row in logs[name] if int(row["steps"]) <= steps]
        assert rows(RUN / name)[:-added] == kept
    seconds = [float(row["seconds"]) for row in rows(RUN / "progress.csv")]
    assert seconds == sorted(seconds)


class Crash(BaseException):
    pass


def test_a_crash_at_any_file_operation_loses_and_repeats_nothing(monkeypatch):
    """The run layer alone, so that every point between two renames can be tried."""
    level = Level("Airstriker-Genesis", "Level1")
    settings = (
        "env_params.game_states=airstriker",
        "log.eval_games=airstriker",
        "log.keep_checkpoints=1",
    )
    config = resolve("ppo", [read_setting(text) for text in settings])
    replace = Path.replace

    def work(folder):
        opened = (
            resume_run("ppo", folder) if folder.is_run else start_run("ppo", config, folder.path)
        )
        with opened as run:
            while run.steps < 3:
                run.advance(1, [Episode(level, run.steps, 1)])
                run.log_progress({"loss": 0.5})
                run.log_evaluation([Episode(level, [0, 5, 9, 7][run.steps], 1)])
                run.commit({})
                run.save()

    for crash_at in range(1, 100):
        folder, calls = RunFolder(Path(f"run{crash_at}")), iter(range(1, 999))

        def crashing(source, target, calls=calls, crash_at=crash_at):
            if next(calls) == crash_at:
                raise Crash
            return replace(source, target)

        monkeypatch.setattr(Path, "replace", crashing)
        try:
            work(folder)
            break
        except Crash:
            if (folder.path / "episodes.csv").exists():
                with (folder.path / "episodes.csv").open("a") as file:
                    file.write("9,Airstr")
            work(folder)
        for name in ("episodes.csv", "progress.csv", "eval.csv"):
            assert [row["steps"] for row in rows(folder.path / name)] == ["1", "2", "3"]
        assert load_checkpoint(folder.best).description.steps == 2
        assert list(folder.numbered()) == [3]
    assert 15 < crash_at < 99


def test_a_full_disk_leaves_the_previous_checkpoint_whole(cli, monkeypatch):
    cli(*TRAIN, "--steps", 32)
    before, write_bytes = LAST.read_bytes(), Path.write_bytes

    def fill_up(path, data):
        write_bytes(path, data[:999] if "safetensors" in path.name else data)
        if "safetensors" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", fill_up)
        code, _, err = cli(*RESUME, "--steps", 96)
    assert (code, "No space left" in err, "--resume" in err) == (1, True, True)
    assert LAST.read_bytes() == before
    assert not list(RUN.rglob("*.partial"))
    assert cli(*RESUME)[0] == 0
    assert [row["steps"] for row in rows(RUN / "progress.csv")] == ["32", "64", "96"]


def test_emulators_that_keep_dying_stop_the_run_with_a_checkpoint(cli, monkeypatch):
    send, calls = EnvPool.send, iter(range(999))

    def deadly(pool, actions):
        if next(calls) >= 40:  # Each step sends to two halves.
            os.kill(pool.pids[0], signal.SIGKILL)
        send(pool, actions)

    monkeypatch.setattr(EnvPool, "send", deadly)
    code, _, err = cli(*TRAIN, "--steps", 999, "--set", "train_params.save_interval=0")
    assert (code, "Starting another" in err, "--resume" in err) == (1, True, True)
    assert load_checkpoint(LAST).description.steps == 32
    assert not children()


def test_a_new_run_never_overwrites_and_a_resumed_one_keeps_its_meaning(cli):
    Path("mine.csv").write_text("Airstriker-Genesis,Level1")
    cli(*TRAIN, "--steps", 32, "--games", "mine.csv")
    Path("mine.csv").unlink()
    files = {path: path.read_bytes() for path in RUN.rglob("*.*")}
    for arguments, message in (
        (TRAIN, "never overwrites"),
        ((*RESUME, "--set", "env_params.stack=1"), "was trained with env_params.stack"),
        ((*RESUME, "--games", "train_small.csv"), "keeps its levels"),
        ((*RESUME, "--checkpoint", LAST), "its own weights"),
        (("train", "ppo", "--resume", "--run-dir", "typo"), "holds no run"),
    ):
        code, _, err = cli(*arguments)
        assert (code, message in err) == (2, True), err
    assert files == {path: path.read_bytes() for path in RUN.rglob("*.*")}
    assert cli(*RESUME)[0] == 0  # It has finished, so there is nothing to add.
    assert len(rows(RUN / "progress.csv")) == 1


def test_resume_alone_finds_the_newest_run(cli):
    assert "no ppo run" in cli("train", "ppo", "--resume")[2]
    first, second = (RunFolder.fresh(Path("runs"), "ppo") for _ in range(2))
    for folder in (first, second):
        cli("train", "ppo", *TINY, "--steps", 2, "--run-dir", folder.path)
    cli("train", "ppo", "--resume", "--steps", 4)
    assert [load_checkpoint(folder.last).description.steps for folder in (first, second)] == [2, 4]


def test_going_back_to_an_earlier_checkpoint_or_to_none_destroys_nothing(cli):
    cli(*TRAIN, "--steps", 96)
    folder = RunFolder(RUN)
    newest = LAST.read_bytes()
    shutil.copyfile(folder.numbered()[32], LAST)
    assert "from step 32" in cli(*RESUME, "--steps", 64)[2]
    assert (folder.checkpoints / "abandoned-1-step-000000000096.safetensors").read_bytes() == newest

    episodes = (RUN / "episodes.csv").read_text()
    shutil.rmtree(folder.checkpoints)
    assert "has no checkpoint" in cli(*RESUME, "--steps", 2)[2]
    assert (RUN / "abandoned-2-episodes.csv").read_text() == episodes
