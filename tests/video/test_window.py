import gzip
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np
import pytest

from sonic_agents import make_env
from sonic_agents.envs.window import Window
from sonic_agents.games.catalog import Level
from sonic_agents.games.hosted import open_emulator
from sonic_agents.games.movies import read_bk2
from sonic_agents.games.rules import BUTTONS
from sonic_agents.video.keyboard import describe_controls
from support.consoles import lua_game
from support.runs import TINY, start, wait_for

WORK_RAM = slice(16, 16 + 65536)  # In a Genesis's state. The rest differs between processes.


@pytest.fixture
def screen(monkeypatch, tmp_path):
    """A virtual display. Calling the fixture's value gives its middle 320x224 pixels."""
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    options = "-displayfd 1 -nolisten tcp -screen 0 320x224x24 -fbdir"
    with subprocess.Popen(
        ["Xvfb", "-noreset", *options.split(), tmp_path], stdout=subprocess.PIPE
    ) as server:
        monkeypatch.setenv("DISPLAY", f":{int(server.stdout.readline())}")
        monkeypatch.setenv("SDL_VIDEODRIVER", "x11")

        def picture():
            pixels = (tmp_path / "Xvfb_screen0").read_bytes()[-320 * 224 * 4 :]
            return cv2.cvtColor(
                np.frombuffer(pixels, np.uint8).reshape(224, 320, 4), cv2.COLOR_BGRA2RGB
            )

        yield picture
        server.terminate()


def shows_the_start(screen, state):
    with make_env("Dasher-Genesis", state) as env:
        first = env.reset()[0]
    return lambda: (screen() == first)[:-18].all(axis=2).mean() > 0.95  # Above the overlay.


def press(*words):
    subprocess.run(["xdotool", "mousemove", "99", "99", *words], check=True)


def test_play_is_recorded_and_a_moment_is_saved_as_a_start(screen, store):
    Path("mine.bk2").write_text("an earlier recording")
    with start("watch", "--state", "DuneZone.Act2", "--scale", 1, "--out", "mine.bk2") as watch:
        try:
            wait_for(at_start := shows_the_start(screen, "DuneZone.Act2"))
            assert (screen()[-18:-16] == 110).all()  # The overlay's progress bar, still empty.
            press("keydown", "Right")
            wait_for(lambda: not at_start())
            press("key", "s")
            score = float(watch.stdout.readline().split()[1])
            assert score > 200  # It runs into the first hazard.
            wait_for(at_start)
            wait_for(lambda: not at_start())
            press("keyup", "Right", "key", "Escape")
            assert watch.wait(30) == 0
            assert "spin dash" in watch.stderr.read()
        finally:
            watch.kill()
    assert Path("mine.bk2").read_text() == "an earlier recording"
    whole, cut_short = (read_bk2(Path(f"mine-{n}.bk2")).plain_score() for n in (2, 3))
    assert whole == pytest.approx(score, abs=0.1) and 0 < cut_short <= whole
    with make_env("Dasher-Genesis", "DuneZone.Act2.Saved1", variables=True) as env:
        variables = env.reset()[1]
    assert variables["x"] > variables["start_x"] and variables["zone"] == 1


def test_a_game_with_no_state_starts_from_power_on_and_gets_its_first(screen, own_games, store):
    (lua_game(own_games) / "Level1.state").unlink()
    with start("watch", "--game", "Mine-Genesis", "--scale", 1, "--out", "a.bk2") as watch:
        try:
            wait_for(lambda: screen()[:-18].any())  # The game draws later than the overlay.
            press("keydown", "Return", "key", "s")
            wait_for((saved := store / "Mine-Genesis" / "Saved1.state").exists)
            press("keyup", "Return", "key", "Escape")
            assert watch.wait(30) == 0
        finally:
            watch.kill()
    movie, moments = read_bk2(Path("a.bk2")), []
    assert 1 << BUTTONS.index("START") in movie.pads
    with closing(open_emulator(movie.level, filtered=False, plain=True)) as emulator:
        emulator.start(movie.level, movie.state)
        for pad in movie.pads:
            emulator.advance([pad])
            moments.append(hash(emulator.console_state()[WORK_RAM]))
    assert moments[0] != hash(gzip.decompress(saved.read_bytes())[WORK_RAM]) in moments
    with make_env("Mine-Genesis") as env:
        assert env.level.state == "Saved1" and env.reset()[0].shape == (224, 320, 3)


def test_an_agent_plays_in_the_window(screen, cli, one_thread):
    cli("train", "ppo", *TINY, "--games", "practice_small", "--steps", 2, "--run-dir", "run")
    arguments = ("--checkpoint", "run/checkpoints/last.safetensors", "--episodes", 8, "--scale", 1)
    with start("watch", *arguments, "--set", "env_params.max_episode_steps=5") as watch:
        try:
            wait_for(shows_the_start(screen, "MeadowZone.Act1"))
            out, err = watch.communicate(timeout=60)
        finally:
            watch.kill()
    assert (watch.returncode, out.count("score")) == (0, 8), err


def test_watch_plays_a_games_sound_and_describes_its_own_pad(screen, cli, monkeypatch):
    monkeypatch.setenv("SDL_AUDIODRIVER", "disk")
    monkeypatch.setenv("SDL_DISKAUDIOFILE", "heard.raw")
    level = Level("Airstriker-Genesis", "Level1")
    watch = ("watch", "random", "--game", level.game, "--episodes", 1, "--scale", 1)
    watch += ("--set", "env_params.max_episode_steps=15")
    assert cli(*watch, "--no-sound")[0] == 0 and not Path("heard.raw").exists()
    assert cli(*watch)[0] == 0 and np.fromfile("heard.raw", np.int16).std() > 100
    with Window("controls") as window:
        controls = describe_controls(window, level)
    assert "A: Z, B: X or Space, C: C, START: Return" in controls and "dash" not in controls


@pytest.mark.parametrize(
    ("game", "state", "has_spin_dash"),
    [
        ("SonicTheHedgehog-Genesis", "GreenHillZone.Act1", False),
        ("SonicTheHedgehog2-Genesis", "EmeraldHillZone.Act1", True),
    ],
)
def test_the_spin_dash_is_described_only_where_the_game_has_one(game, state, has_spin_dash):
    assert ("spin dash" in describe_controls(None, Level(game, state))) == has_spin_dash


def test_render_mode_human_shows_the_game_and_plays_on_when_the_window_is_closed(screen):
    import pygame

    with make_env("Dasher-Genesis", render_mode="human") as env:
        env.reset()
        frame = [env.step(np.eye(12)[7])[0] for _ in range(10)][-1]
        assert env.render() is None
        shown = pygame.surfarray.array3d(pygame.display.get_surface()).swapaxes(0, 1)
        assert (shown[::3, ::3] == frame).all() and screen().any()
        pygame.event.post(pygame.event.Event(pygame.QUIT))
        assert [env.step(np.eye(12)[7])[1] > 0 for _ in range(2)] == [True, True]
        assert not pygame.display.get_init()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_points_to_record():
    blind = {k: v for k, v in os.environ.items() if not re.search("DISPLAY|XDG_RUN|SDL", k)}
    with start("watch", env=blind) as watch:
        _, err = watch.communicate(timeout=60)
    assert (watch.returncode, "sonic-agents record" in err) == (2, True)
