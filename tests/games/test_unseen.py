import shutil

import numpy as np
import pytest

from sonic_agents.games import symbols, unseen
from sonic_agents.games.catalog import PLAIN_VARIABLE, Catalog, Level
from sonic_agents.games.emulator import Emulator

DASHER = Level("Dasher-Genesis", "DuneZone.Act1")
RIGHT, JUMP = 0x80, 0x81


@pytest.fixture(autouse=True)
def fresh_trials(monkeypatch):
    """The shortcuts are tried out once for each scenario's file, so each test has its own."""
    for name in ("contest.json", "script.lua"):
        shutil.copy(Catalog().game(DASHER.game).file(name), name)
    monkeypatch.delenv(PLAIN_VARIABLE, raising=False)


def play(pads_in_a_step):
    """Whether it skipped, and what it saw at the end of each step of a few episodes."""
    game, seen = Emulator(DASHER, scenario="contest.json"), []
    try:
        for pad in np.random.default_rng(0).choice([RIGHT, RIGHT, JUMP], 900 // pads_in_a_step):
            reward, done = game.advance([int(pad)] * pads_in_a_step)
            seen.append((reward, done, game.screen()))
            if done:
                game.start(DASHER)
        return game.skips_drawing, seen
    finally:
        game.close()


@pytest.mark.parametrize("pads_in_a_step", [4, 45])  # With 45, an episode ends in mid-step.
def test_skipping_changes_nothing_that_an_agent_sees(monkeypatch, pads_in_a_step):
    skipped, quick = play(pads_in_a_step)
    if not symbols.Path("/proc/self/maps").exists():
        pytest.skip("only Linux skips")
    monkeypatch.setenv(PLAIN_VARIABLE, "1")
    skipped_too, plain = play(pads_in_a_step)
    assert (skipped, skipped_too) == (True, False)
    assert [step[:2] for step in quick] == [step[:2] for step in plain]
    assert all((a[2] == b[2]).all() for a, b in zip(quick, plain, strict=True))
    assert pads_in_a_step == 4 or any(done for _, done, _ in plain)


def test_a_rom_that_plays_otherwise_has_every_frame_drawn(monkeypatch):
    monkeypatch.setattr(unseen.UnseenFrames, "run", lambda self: None)  # It loses frames.
    assert play(300)[0] is False


def test_another_release_of_the_emulator_or_a_missing_name_turns_it_off(monkeypatch):
    game = Emulator(DASHER)
    try:
        assert symbols.addresses("genesis_plus_gx_libretro.so", ["zram", "no_such_name"]) is None
        assert symbols.addresses("no_such_library.so", ["zram"]) is None
        monkeypatch.setattr(unseen.stable_retro, "__version__", "9.0")
        assert unseen.UnseenFrames.find() is None
    finally:
        game.close()
