import re
import subprocess
import zipfile
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
import pytest
import safetensors.numpy
import stable_retro
from PIL import Image

from sonic_agents import make_env
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import OUR_INTEGRATIONS, Level
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.movies import Movie, read_bk2
from sonic_agents.games.rules import BUTTONS
from sonic_agents.machine import bundled
from sonic_agents.reports import videos
from sonic_agents.runs.checkpoints import Checkpoint, load_checkpoint, weights_only
from sonic_agents.runs.folder import RunFolder
from sonic_agents.video import filming
from sonic_agents.video.overlay import Overlay
from support.runs import TINY, play_scores

pytestmark = pytest.mark.usefixtures("one_thread")
STRIP = 18  # The rows that the overlay covers.
CHECKPOINT = ("--checkpoint", "run/checkpoints/last.safetensors")


def video_frames(path):
    capture, frames = cv2.VideoCapture(str(path)), []
    while (frame := capture.read()[1]) is not None:
        frames.append(frame[..., ::-1])
    return frames


@pytest.fixture
def trained(cli):
    arguments = ("--games", "practice_small", "--steps", 4, "--set", "log.video=true")
    code, out, err = cli("train", "ppo", *TINY, *arguments, "--run-dir", "run")
    assert code == 0, err
    return out


def test_training_leaves_a_video_of_the_level_that_it_plays_best(cli, trained, monkeypatch):
    assert "run/video.mp4" in trained
    assert len(video_frames("run/video.mp4")) == 1 + 10 * 4

    scores = [(1, "Meadow", 9000), (3, "Meadow", 10), (4, "Cavern", 500), (4, "Dune", 20)]
    lines = (f"{steps},Dasher-Genesis,{zone}Zone.Act1,{score},1\n" for steps, zone, score in scores)
    Path("run/episodes.csv").write_text("steps,game,state,score,length\n" + "".join(lines))
    best = videos.best_levels(RunFolder(Path("run")), 3)
    assert [level.state for level in best] == [
        "CavernZone.Act1",
        "DuneZone.Act1",
        "MeadowZone.Act1",
    ]
    filmed = []
    monkeypatch.setattr(videos, "best_levels", lambda _, count: best[:count])
    monkeypatch.setattr(filming, "write_movie", lambda movie, *_, **__: filmed.append(movie.level))
    assert cli("train", "ppo", "--resume", "--run-dir", "run", "--steps", 6)[0] == 0
    assert [level.state for level in filmed] == ["CavernZone.Act1"]


def test_the_overlay_shows_the_level_score_progress_and_buttons():
    def drawn(state="DuneZone.Act1", score=0.0, pad=0):
        picture = np.full((224, 320, 3), 200, np.uint8)
        Overlay(Level("Dasher-Genesis", state)).draw(picture, score, pad)
        return picture

    def changed_columns(**change):
        columns = np.flatnonzero((drawn(**change) != drawn())[4 - STRIP :].any(axis=(0, 2)))
        return columns.min(), columns.max()

    assert (drawn()[:-STRIP] == 200).all()
    lit = [(drawn(score=score)[-STRIP, :, 0] == 255).mean() for score in (-5, 2250, 9900)]
    assert lit == [0, 0.25, 1]
    left, right, jump = (1 << BUTTONS.index(name) for name in ("LEFT", "RIGHT", "B"))
    changes = [
        {"state": "DuneZone.Act2"},
        {"score": 900},
        *({"pad": p} for p in (left, right, jump)),
    ]
    edges = [edge for change in changes for edge in changed_columns(**change)]
    assert edges == sorted(edges)  # Each part has a place of its own, from left to right.


def test_an_mp4_has_the_games_sound_for_as_long_as_its_pictures():
    movie = Movie(Level("Airstriker-Genesis", "Level1"), [1, 1, 0, 0] * 30)
    filming.write_movie(movie, Path("a.mp4"), scale=1)
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", "a.mp4", "-f", "s16le", "-ac", "1", "-"]
    heard = np.frombuffer(subprocess.check_output(command), np.int16).astype(float)
    made = np.concatenate(list(movie.sounds())).mean(axis=1)
    assert len(heard) / 44100 == pytest.approx(121 / 60, abs=0.05)
    assert made.std() > 100 and heard.std() == pytest.approx(made.std(), rel=0.15)


def test_one_episode_in_every_format_and_its_replay(cli, trained):
    level = ("--state", "glacierzone.seed12", "--set", "env_params.max_episode_steps=45")
    level += ("--seed", 3, "--episodes", 2)
    code, out, err = cli("record", *CHECKPOINT, *level, "--out", "a b.mp4", "a.gif", "deep/a.bk2")
    assert (code, "Dasher-Genesis/GlacierZone.Seed12, 3.0 s" in out) == (0, True), err
    score = re.search(r"score (\S+)", out)[1]
    code, out, _ = cli("record", "--replay", "deep/a.bk2", "--out", "b.mp4", "b.bk2")
    assert (code, f"3.0 s, score {score}\n" in out) == (0, True)
    assert Path("b.mp4").read_bytes() == Path("a b.mp4").read_bytes()
    assert read_bk2(Path("b.bk2")) == read_bk2(Path("deep/a.bk2"))

    last = [picture for picture, _ in read_bk2(Path("b.bk2")).frames()][-1]
    frames = video_frames("b.mp4")
    assert (len(frames), frames[-1].shape) == (181, (448, 640, 3))
    assert np.abs(frames[-1][::2, ::2].astype(int) - last)[:-STRIP].mean() < 8
    with Image.open("a.gif") as gif:
        gif.seek(gif.n_frames - 1)
        assert (gif.n_frames, gif.info["duration"]) == (61, 50)
        difference = np.abs(np.array(gif.convert("RGB")).astype(int) - last)
    assert difference[:-STRIP].mean() < 1 and difference[-STRIP:].mean() > 30

    assert cli("record", "--replay", "b.bk2", "--no-overlay", "--out", "bare.gif")[0] == 0
    with Image.open("bare.gif") as gif:
        gif.seek(gif.n_frames - 1)
        assert np.abs(np.array(gif.convert("RGB")).astype(int) - last).mean() < 1


def test_with_no_checkpoint_the_bundled_agent_plays(cli):
    code, _, err = cli("record", "--set", "env_params.max_episode_steps=5", "-o", "a.bk2")
    assert (code, "Checkpoint: practice" in err) == (0, True), err


@pytest.mark.slow
def test_on_average_over_unseen_levels_the_bundled_agent_beats_random_buttons_with_right_held():
    def mean_score(agent, **train_params):
        scores = []
        for seed, level in enumerate(read_levels("practice_generated.csv")):
            with make_env(*level, max_episode_steps=400) as game:
                values = {"train_params": {"seed": seed, **train_params}}
                scores += play_scores(agent, game, 1, values)
        return np.mean(scores)

    assert mean_score("ppo", weights_path="practice", frozen=True) > 2 * mean_score("simple")
    assert bundled.PRACTICE_CHECKPOINT.stat().st_size < 5e6


def test_an_export_holds_the_weights_alone_in_half_precision(cli, trained):
    assert cli("export", CHECKPOINT[1], "--out", "small.safetensors")[0] == 0
    stored = safetensors.numpy.load_file("small.safetensors")
    assert {(name.split("/")[0], str(a.dtype)) for name, a in stored.items()} == {
        ("weights", "float16")
    }
    whole, small = (load_checkpoint(Path(name)) for name in (CHECKPOINT[1], "small.safetensors"))
    assert small.description.levels == whole.description.levels
    for name, array in small.group("weights").items():
        assert array.dtype == np.float32
        np.testing.assert_allclose(array, whole.group("weights")[name], 1e-3, 1e-7)
    assert "never overwritten" in cli("export", CHECKPOINT[1], "--out", "small.safetensors")[2]
    with pytest.raises(UserError, match="too large for half"):
        weights_only(Checkpoint(whole.description, {"weights": {"a": np.float32([1e5])}}))


def test_movies_pass_to_and_from_stock_stable_retro(cli, monkeypatch):
    integrations = stable_retro.data.Integrations
    monkeypatch.setattr(integrations, "CUSTOM_PATHS", [str(OUR_INTEGRATIONS)], raising=False)
    options = {"inttype": integrations.ALL, "render_mode": None}
    pads = np.random.default_rng(0).integers(2, size=(90, 12))
    pads[:, 6:8] = 0, 1
    with stable_retro.make("Dasher-Genesis-v0", "DuneZone.Act1", record=".", **options) as env:
        env.reset()
        steps = [env.step(pad) for pad in pads]
        env.stop_record()
    (theirs,) = Path().glob("*.bk2")
    *_, (picture, score) = read_bk2(theirs).frames()
    assert (picture == steps[-1][0]).all()
    assert score == pytest.approx(sum(step[1] for step in steps))

    assert cli("record", "--replay", theirs, "--out", "ours.bk2")[0] == 0
    movie = stable_retro.Movie("ours.bk2")
    movie.step()
    with stable_retro.make(movie.get_game(), **options) as env:
        env.initial_state = movie.get_state()
        env.reset()
        while movie.step():
            picture = env.step([movie.get_key(button, 0) for button in range(12)])[0]
    assert (picture == steps[-1][0]).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rainbow --out a.mp4", "without --checkpoint"),
        ("ppo --out a.avi", ".mp4, .gif or .bk2"),
        ("--replay text.bk2 --out a.gif", "not a whole .bk2"),
        ("--replay empty.bk2 --out a.gif", "has no Core.bin"),
        ("--replay none.bk2 --out a.gif", "No such file"),
        ("--replay text.bk2 --out text.bk2", "would overwrite"),
    ],
)
def test_mistakes(cli, arguments, message):
    Path("text.bk2").write_text("hello")
    zipfile.ZipFile("empty.bk2", "w").close()
    code, _, err = cli("record", *arguments.split())
    assert (code, message in err) == (2, True), err
