"""What people do to a run's folder, and what a run does when its numbers overflow."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import Level
from sonic_agents.games.movies import Movie
from sonic_agents.runs import provenance
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.runs.run import Run
from support.runs import EVOLVE, TINY, rows, settings

pytestmark = pytest.mark.usefixtures("one_thread")

LAST = Path("run/checkpoints/last.safetensors")
_trained = []


@pytest.fixture
def resume(cli, tmp_path_factory):
    """With a run of 96 steps in `run`."""
    if not _trained:
        path = tmp_path_factory.mktemp("trained") / "run"
        assert cli("train", "ppo", *TINY, "--steps", 96, "--run-dir", path)[0] == 0
        _trained.append(path)
    shutil.copytree(_trained[0], "run")
    return lambda: cli("train", "ppo", "--resume", "--run-dir", "run", "--steps", 128)


def contents():
    return {path: path.read_bytes() for path in Path("run").rglob("*") if path.is_file()}


def test_logs_that_a_spreadsheet_sorted_and_resaved_are_read_and_their_copies_kept(resume, cli):
    logs = [Path("run/progress.csv"), Path("run/episodes.csv")]
    before = [rows(path) for path in logs]
    for path in logs:
        header, *lines = path.read_text().replace(",", ";").replace(".", ",").splitlines()
        by_steps = sorted(lines, key=lambda line: -int(line.partition(";")[0]))
        path.write_text("\r\n".join([header, *by_steps, ""]), "utf-8-sig")
    resaved, notes = logs[0].read_bytes(), [Path("run/levels.csv"), Path("run/level_scores.csv")]
    for path in notes:
        path.write_text(path.read_text().replace("\n", ",note\n"))
    assert cli("report", "run", "--out", "page")[0] == 0
    assert resume()[0] == 0
    for path, old in zip(logs, before, strict=True):
        assert rows(path)[: len(old)] == old != rows(path)
    assert Path("run/resaved-1-progress.csv").read_bytes() == resaved
    assert (
        "note" in notes[0].read_text()
        and "note" in Path("run/resaved-1-level_scores.csv").read_text()
    )


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("log", "progress.csv, line 3: its steps"),
        ("export", "is an export"),
        ("foreign", "of another run"),
        ("nan", "is not finite"),
        ("provenance", "provenance.json is damaged"),
    ],
)
def test_a_refused_resume_changes_no_byte(resume, cli, harm, message):
    if harm == "log":
        log = Path("run/progress.csv")
        log.write_text(log.read_text().replace("\n64,", "\n#REF!,"))
    elif harm == "export":
        cli("export", LAST, "--out", "small.safetensors")
        shutil.move("small.safetensors", LAST)
    elif harm == "foreign":
        cli("train", "ppo", *TINY, "--steps", 2, "--run-dir", "other")
        shutil.copy("other/checkpoints/last.safetensors", LAST)
    elif harm == "nan":
        spoil(LAST, np.nan)
    else:
        Path("run/provenance.json").write_text('{"format": 1, "agent": "ppo"}')
    before = contents()
    code, _, err = resume()
    assert (code, message in err, contents() == before) == (2, True, True), err


def test_going_back_to_an_earlier_checkpoint_keeps_the_later_logs(resume):
    before = Path("run/progress.csv").read_text()
    shutil.copy(min(LAST.parent.glob("step-*")), LAST)
    assert resume()[0] == 0
    assert Path("run/abandoned-1-progress.csv").read_text() == before


@pytest.mark.parametrize("agent", ["ppo", "es"])
@pytest.mark.usefixtures("no_workers")
def test_a_renamed_folder_is_followed(cli, monkeypatch, agent):
    def save_and_rename(run, save=Run.save):
        save(run)
        if not Path("kept").exists():
            Path("run").rename("kept")

    monkeypatch.setattr(Run, "save", save_and_rename)
    arguments = [*(TINY if agent == "ppo" else EVOLVE[agent]), *settings(save_interval=1)]
    code, out, err = cli("train", agent, *arguments, "--steps", 400, "--run-dir", "run")
    assert (code, "has been renamed" in err, Path("run").exists()) == (0, True, False), err
    steps = load_checkpoint(Path("kept/checkpoints/last.safetensors")).description.steps
    assert int(rows(Path("kept/progress.csv"))[-1]["steps"]) == steps >= 400
    assert "kept/checkpoints/last" in out


def test_a_deleted_folder_stops_the_run(cli, monkeypatch):
    monkeypatch.setattr(Run, "start_clock", lambda _: shutil.rmtree("run"))
    code, _, err = cli("train", "ppo", *TINY, "--steps", 64, "--run-dir", "run")
    assert (code, "has been deleted" in err, Path("run").exists()) == (1, True, False), err


def spoil(path, value):
    with safetensors.safe_open(path, "numpy") as file:
        metadata = file.metadata()
    arrays = safetensors.numpy.load_file(path)
    for name in (name for name in arrays if name.startswith("weights/")):
        arrays[name] = np.full_like(arrays[name], value)
    safetensors.numpy.save_file(arrays, path, metadata)


SMALL = ["--games", "practice_easy.csv", *settings("log", video="false")]
SMALL += settings("env_params", max_episode_steps=10)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("agent", "arguments"),
    [
        ("es", EVOLVE["es"]),
        ("ppo", TINY),
        ("ppo", [*TINY, *settings(policy="lstm", lstm_size=8, lstm_sequence=8)]),
        ("actor-critic", SMALL),
        ("rainbow", [*SMALL, *settings(learning_starts=20)]),
    ],
)
def test_a_run_that_diverges_says_so_and_saves_only_finite_weights(cli, agent, arguments):
    arguments = [*arguments, *settings(lr=1e30, save_interval=1), "--steps", 2000]
    code, _, err = cli("train", agent, *arguments, "--run-dir", "run")
    assert (code, "Training diverged" in err, "Traceback" in err) == (1, True, False), err
    assert LAST.exists() and "--resume" not in err
    for path in LAST.parent.iterdir():
        assert all(np.isfinite(w).all() for w in safetensors.numpy.load_file(path).values())


def test_weights_that_are_not_finite_are_never_committed(cli, monkeypatch):
    def commit_spoilt(run, groups, commit=Run.commit):
        spoilt = {**groups, "weights": {"w": np.array([np.inf])}}
        with pytest.raises(RunError if run.steps else UserError, match="weights/w"):
            commit(run, spoilt)
        commit(run, groups)

    monkeypatch.setattr(Run, "commit", commit_spoilt)
    assert cli("train", "ppo", *TINY, "--steps", 2, "--run-dir", "run")[0] == 0


@pytest.mark.parametrize(("value", "status"), [(np.nan, 2), (np.inf, 2), (1e30, 1)])
def test_such_weights_are_one_line_when_played(resume, cli, value, status):
    spoil(LAST, value)
    code, _, err = cli("record", "--checkpoint", LAST, "--out", "a.bk2", "--quiet")
    assert (code, "not finite" in err, err.count("\n")) == (status, True, 1), err


def test_a_movie_or_an_archive_is_not_called_a_pickle(cli):
    Movie(Level("Dasher-Genesis", "MeadowZone.Act1"), [0] * 4).write_bk2(Path("a.bk2"))
    Path("some").mkdir()
    Path("some/notes.txt").touch()
    for path, message in (
        ("a.bk2", "a .bk2 movie"),
        (shutil.make_archive("a", "zip", "some"), "zip"),
    ):
        code, _, err = cli("record", "ppo", "--checkpoint", path, "--out", "b.gif")
        assert (code, message in err, "is a pickle" in err) == (2, True, False)


def test_a_record_holds_the_diff_of_the_package_and_its_configs_alone(tmp_path, monkeypatch):
    names = ("agents/sonic_agents/__init__.py", "configs/ppo.yaml", "docker/compose.yaml")
    for path in map(Path, names):
        path.parent.mkdir(parents=True)
        path.touch()
    git = ("git", "-c", "user.name=test", "-c", "user.email=test@example.com")
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "copy"]):
        subprocess.run([*git, *command], check=True, capture_output=True)
    for name, text in zip(names, ("my_code", "my_config", "my_secret"), strict=True):
        Path(name).write_text(text)
    monkeypatch.setattr(provenance.bundled, "PACKAGE", (tmp_path / names[0]).parent)
    record = json.dumps(provenance.describe(0, []))
    assert ["my_code" in record, "my_config" in record, "my_secret" in record] == [
        True,
        True,
        False,
    ]
