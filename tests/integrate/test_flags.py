"""What a user tells `integrate`, rightly or wrongly."""

import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

from sonic_agents import make_env
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, Level, known_consoles
from sonic_agents.games.movies import Movie
from sonic_agents.integrate.pictures import likeness, scroll_between
from sonic_agents.integrate.presses import read_presses
from sonic_agents.machine.outputs import reserving
from support.hoppers import HOPPERS, build

TOLD = (
    *("--press", "start*2", "--jump", "c", "--run", "none", "--goal", 900),
    *("--x", HOPPERS["Split"].x, "--y", "0xff0062:>u2/16", "--death", "0xFF0031 != 3"),
)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_given_values_are_used_and_a_game_is_replaced_only_if_asked_and_then_kept(cli, store):
    with zipfile.ZipFile("game.zip", "w") as archive:
        archive.write(build("Split"), "GAME.GEN")
        archive.writestr("README.md", "Not a ROM.")
        archive.writestr("__MACOSX/._GAME.GEN", b"\x00\x05\x16\x07" + bytes(200))
    command, folder = ("integrate", "game.zip", "--name", "Mine"), store / "Mine-Genesis"
    code, out, err = cli(*command, "--press", "WAIT", *TOLD[2:])
    assert (code, "LEFT and RIGHT still do nothing" in err, folder.exists()) == (2, True, False)
    code, out, err = cli(*command, "--press", "WAIT START*2", *TOLD[2:])
    assert (code, out.count("  given")) == (0, 7), err
    assert json.loads((folder / "metadata.json").read_text())["controls"] == {"jump": "C"}
    before = files(folder)

    with make_env("Mine-Genesis", variables=True) as env:
        assert env.reset()[1].items() >= {"x": 40, "y": 176, "death": 3}.items()
    Path("other.md").write_bytes(build("Tough").read_bytes())
    for arguments, message in [
        (command, "already has Level1"),
        ((*command, "--state", "level1"), "already has Level1"),
        ((*command, "--state", "Two", "--jump", "A"), "--jump is for the whole game"),
        ((*command, "--state", "Two", "--after", "Levl1"), "Did you mean Level1"),
        ((*command, "--state", "Two", "--after", "Level1", "--press", "A"), "not both"),
        (("integrate", "other.md", "--name", "Mine", "--state", "Two"), "is not the ROM of"),
    ]:
        code, _, err = cli(*arguments)
        assert (code, message in err) == (2, True), err
    assert files(folder) == before

    Movie(Level("Mine-Genesis", "Level1"), [1 << 7] * 50).write_bk2(Path("walk.bk2"))
    assert cli(*command, "--state", "Later", "--start", "walk.bk2", "--goal", 300)[0] == 0
    assert "return 140, 300 end -- Later" in (folder / "levels.lua").read_text()

    before = files(folder)
    Path("plain.state").write_bytes(gzip.decompress(before["Later.state"]))
    again = (*command, "--replace", "--start", "plain.state", *TOLD[2:-1])
    assert "would end as soon as it began" in cli(*again, "0xFF0031 == 3")[2]
    assert files(folder) == before
    code, out, _ = cli(*again, "0xFF0031 falls")
    (kept,) = store.glob(".replaced*")
    assert (code, str(kept) in out, files(kept)) == (0, True, before)
    assert Catalog().game("Mine-Genesis").levels == [("Mine-Genesis", "Level1")]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("missing.nes",), "does not exist"),
        ((".",), "is a folder"),
        (("notes.txt",), "Give --console"),
        (("notes.txt", "--console", "Nez"), "Did you mean Nes"),
        (("notes.txt", "--console", "nes"), "plain text"),
        (("junk.nes",), "cannot run"),
        (("Split.bin", "--name", "../Up"), "letters and digits"),
        (("Split.bin", "--name", "dasher"), "already a known game"),
        (("Split.bin", "--state", "../Up"), "plain new name"),
        (("Split.bin", "--after", "Level1"), "is new"),
        (("Split.bin", "--jump", "Q"), "has no button 'Q'"),
        (("Split.bin", "--jump", "left"), "another use"),
        (("cut.nes",), "is cut short"),
        (("Split.bin", "--jump", "A", "--run", "a"), "another use"),
        (("Split.bin", "--x", "0x86"), "0xFF0000 to 0xFFFFFF"),
        (("Split.bin", "--x", "os.exit()"), "not a sum"),
        (("Split.bin", "--y", "0xFFFFFF:>u2"), "not in the console's RAM"),
        (("Split.bin", "--death", "0xFF0031"), "not a test"),
        (("Split.bin", "--press", "A*999"), "at most 600 seconds"),
        (("Split.bin", "--press", "A;B"), "is not a press"),
        (("Split.bin", "--start", "notes.txt"), "refuses the save state"),
        (("Split.bin", "--start", "gone.bk2"), "no file"),
        (("Split.bin", "--goal", "500", "--seconds", "5"), "--seconds"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(cli, store, arguments, message):
    if "Split.bin" in arguments:
        build("Split")
    Path("notes.txt").write_text("hello")
    Path("cut.nes").write_bytes(b"NES\x1a\x02\x01" + bytes(10) + bytes(range(256)) * 64)
    Path("junk.nes").write_bytes(bytes(range(256)) * 64)
    code, _, err = cli("integrate", "--name", "Mine", *arguments)
    assert (code, message in err) == (2, True), err
    assert list(store.glob("*")) == []


def test_no_two_commands_make_one_game(cli, store):
    with reserving([store / ".mine-genesis"]):
        assert "Another run is using" in cli("integrate", build("Split"), "--name", "Mine")[2]


def test_written_presses():
    nes, start, right_a = known_consoles()["Nes"], 1 << 3, 1 << 7 | 1 << 8
    tap = [start] * 6 + [0] * 54
    assert read_presses("wait:0.5, Start*2 RIGHT+A:1", nes) == [0] * 30 + tap * 2 + [right_a] * 60
    with pytest.raises(UserError, match="no button 'C'"):
        read_presses("C", nes)


def scenery(seed, rows=160):
    shades = np.random.default_rng(seed).integers(4, size=(rows // 4, 100, 1), dtype=np.uint8)
    return np.kron(shades * 60, np.ones((4, 4, 3), np.uint8))


@pytest.mark.parametrize("speed", [-7, 0, 2, 12])
def test_the_scroll_is_the_grounds_and_not_the_distances_or_a_sprites(speed):
    far, ground, sprite = scenery(0, 120), scenery(1, 40), scenery(2, 24)[:, :24]

    def picture(x, sprite_x):
        both = np.vstack([far[:, x // 2 :][:, :256], ground[:, x:][:, :256]])
        both[90:114, sprite_x : sprite_x + 24] = sprite
        return both

    assert scroll_between(picture(40, 100), picture(40 + speed, 115)) == speed


def test_likeness_passes_over_a_fade_and_an_animation():
    place, other = scenery(0), scenery(1)
    assert (likeness(place, place // 2), likeness(place, np.roll(other, 2, 1)) < 0.1) == (1, True)
    animated, later = (np.vstack([np.roll(other, shift, 1)[:80], place[80:]]) for shift in (1, 2))
    assert likeness(place, animated) < 0.6 and likeness(place, animated, later) > 0.95
