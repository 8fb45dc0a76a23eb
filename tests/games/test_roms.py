import gzip
import json
import os
import zipfile
from pathlib import Path

import pytest

import sonic_agents
from sonic_agents.errors import UserError
from sonic_agents.games import store as rom_store
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.importing import require_roms
from sonic_agents.integrate.cartridge import read_cartridge
from support.cartridges import airstriker_rom, headed_rom, interleaved, own_integration, treadmill

MINE, SONIC = "Mine-Genesis", "SonicTheHedgehog-Genesis"
ROM = headed_rom()
MARIO, NES_ROM = "SuperMarioBros-Nes", b"NES\x1a\x01\x01" + bytes(10 + 16384 + 8192)
ATTRIBUTES = b"\x00\x05\x16\x07" + bytes(200)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A game that knows ROM by its hash."""
    monkeypatch.setenv("SONIC_AGENTS_INTEGRATIONS", str(tmp_path / "integrations"))
    (tmp_path / "integrations").mkdir()
    return own_integration(tmp_path / "integrations", MINE, ROM)


def write(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content)
    return name


@pytest.mark.parametrize(
    ("name", "dump"),
    [
        *((name, lambda: ROM) for name in ("a.md", "b.bin", "c.gen", "D_W.68K", "no extension")),
        ("e.smd", lambda: interleaved(ROM)),
        ("interleaved but called.bin", lambda: interleaved(ROM)),
        ("headerless.smd", lambda: interleaved(ROM)[512:]),
        ("linear but called.smd", lambda: ROM),
        ("copier header.bin", lambda: bytes(512) + ROM),
        ("swapped.bin", lambda: bytes(ROM[i ^ 1] for i in range(len(ROM)))),
    ],
)
def test_a_rom_is_known_by_its_content(cli, mine, store, name, dump):
    assert cli("roms", "import", write(name, dump())) == (0, f"{name}: imported as {MINE}\n", "")
    assert (store / MINE / "rom.md").read_bytes() == ROM
    assert not (mine / "rom.md").exists()


def test_folders_and_zips_get_a_line_for_each_file(cli, mine, store):
    write("steam/notes.txt", b"hello")
    os.mkfifo("steam/pipe")
    with zipfile.ZipFile(write("steam/deep/er/roms.zip", b""), "w") as archive:
        archive.writestr("../../escape.smd", interleaved(ROM))
        archive.writestr("huge.bin", bytes(33 << 20), zipfile.ZIP_DEFLATED)
    code, out, _ = cli("roms", "import", "steam")
    assert code == 0
    assert out.splitlines() == [
        "steam/notes.txt: passed over: not a ROM of any known game",
        "steam/pipe: passed over: not a regular file",
        f"steam/deep/er/roms.zip:../../escape.smd: imported as {MINE}",
        "steam/deep/er/roms.zip:huge.bin: passed over: larger than any cartridge (32 MiB)",
    ]
    assert sorted(path.name for path in store.rglob("*")) == [MINE, "rom.md", "store.json"]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("s1.md", lambda: headed_rom("GM 00001009-00"), "wrong revision or a modified copy"),
        ("s2.md", lambda: headed_rom("GM 00001051-00"), "needs an unmodified Rev A"),
        ("s3.md", lambda: headed_rom("GM MK-1079 -00"), "Sonic 3 without Knuckles"),
        ("g0001.pak", lambda: b"\x01" * 999, "Steam .pak"),
        ("cut.md", lambda: ROM[:40000], "truncated: 40,000 bytes, where its header says 65,536"),
        ("cut.smd", lambda: interleaved(ROM)[:40000], "truncated"),
        ("homebrew.md", lambda: airstriker_rom()[:50000], "perhaps truncated"),
        ("cut.zip", lambda: b"PK\x03\x04" + bytes(99), "truncated or damaged zip"),
        ("a.7z", lambda: b"7z\xbc\xaf" + bytes(99), "unpack it first"),
        ("empty.md", lambda: b"", "an empty file"),
        ("other.md", lambda: ROM, "an unknown Genesis ROM (A TEST)"),
    ],
)
def test_a_file_that_is_passed_over_gets_its_reason(cli, store, name, content, reason):
    code, out, err = cli("roms", "import", write(name, content()))
    assert (code, reason in out, "No ROM was imported" in err) == (2, True, True), out
    assert not store.exists()


def test_as_takes_a_stand_in_with_a_warning_and_loses_nothing(cli, store):
    code, _, err = cli("roms", "import", write("a.bin", treadmill(SONIC)), "--as", SONIC.lower())
    assert (code, "stand-in" in err) == (0, True)
    assert f"{SONIC} stand-in 17 levels" in " ".join(cli("roms", "list")[1].split())
    _, out, _ = cli("roms", "import", write("b.bin", airstriker_rom()), "--as", f"{SONIC}-v0")
    (kept,) = (store / f"{SONIC}-v0").glob("replaced-*")
    assert kept.read_bytes() == treadmill(SONIC)
    assert str(kept) in out


@pytest.mark.parametrize(
    ("content", "game", "message"),
    [
        (lambda: b"some text", SONIC, "no SEGA header"),
        (lambda: ROM[:40000], SONIC, "truncated"),
        (lambda: airstriker_rom()[:50000], "Airstriker-Genesis", "truncated: the first 50,000"),
        (lambda: ROM, "SonicTheHedghog-Genesis", f"Did you mean {SONIC}?"),
    ],
)
def test_as_refuses_what_cannot_be_the_game(cli, store, content, game, message):
    code, _, err = cli("roms", "import", write("a.md", content()), "--as", game)
    assert (code, message in err, store.exists()) == (2, True, False), err


def test_as_refuses_to_choose_between_roms(cli):
    code, _, err = cli("roms", "import", write("a", ROM), write("b", ROM), "--as", SONIC)
    assert (code, "takes one ROM" in err) == (2, True)


def test_both_commands_find_the_rom_in_a_finder_zip(cli, store):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.writestr("__MACOSX/game/._a.nes", ATTRIBUTES)
        archive.writestr("game/.DS_Store", b"\0\0\0\1Bud1" + bytes(99))
        archive.writestr("game/a.nes", NES_ROM)
        archive.extractall("unpacked")
    for path in ("a.zip", "unpacked"):
        code, out, err = cli("roms", "import", path, "--as", MARIO)
        assert (code, "a.nes: imported" in out) == (0, True), err
    assert Catalog().game(MARIO).rom.read_bytes() == NES_ROM
    assert read_cartridge(Path("a.zip"), None)[0] == NES_ROM


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: NES_ROM[:-1], "cut short: it has 24,591 bytes, and its header counts 24,592"),
        (lambda: NES_ROM[:9], "cut short: it has only 9 bytes"),
        (lambda: ATTRIBUTES, "macOS keeps attributes in it"),
    ],
)
def test_both_commands_refuse_what_is_no_whole_nes_rom(cli, content, message):
    write("a.nes", content())
    for command in (("roms", "import", "a.nes", "--as", MARIO), ("integrate", "a.nes")):
        code, _, err = cli(*command, *["--name", "Mine"] * ("integrate" in command))
        assert (code, message in err) == (2, True), err
    assert Catalog().game(MARIO).rom is None


def test_a_nes_header_that_gives_its_size_as_a_power_is_not_read_as_banks(cli):
    rom = b"NES\x1a\x38\x01\x00\x08\x00\x0f" + NES_ROM[10:]
    assert cli("roms", "import", write("a.nes", rom), "--as", MARIO)[0] == 0


def test_a_rom_dropped_in_the_store_is_found_and_left_there(mine, store):
    dropped = Path(write(store / "My Games" / "anything.smd", interleaved(ROM)))
    assert require_roms([MINE])[0].rom.read_bytes() == ROM
    assert dropped.exists()


def test_a_dropped_rom_does_not_displace_a_chosen_stand_in(cli, mine, store):
    cli("roms", "import", write("hack.md", airstriker_rom()), "--as", MINE)
    write(store / "original.md", ROM)
    cli("roms", "list")
    assert Catalog().game(MINE).rom.read_bytes() == airstriker_rom()


def test_a_missing_game_is_explained_with_the_files_that_were_tried(store):
    write(store / "sonic.md", headed_rom("GM 00001009-00"))
    with pytest.raises(UserError, match=f"(?s)No ROM for {SONIC}.*REV01.*roms import.*train ppo"):
        require_roms([SONIC, "Airstriker-Genesis"])


def test_a_damaged_rom_in_the_store_is_refused(store):
    write(store / f"{SONIC}-v0" / "rom.md", b"not a ROM")
    with pytest.raises(UserError, match="Import the ROM again"):
        sonic_agents.make_env(SONIC, "GreenHillZone.Act1")


def test_a_users_integration_plays_and_a_bad_state_is_refused(mine):
    (mine / "rom.md").write_bytes(airstriker_rom())
    with sonic_agents.make_env(MINE, "level1") as env:
        assert env.reset()[0].any()
    (mine / "Short.state").write_bytes(gzip.compress(b"short"))
    (mine / "Cut.state").write_bytes((mine / "Level1.state").read_bytes()[:500])
    for state in ("Short", "Cut"):
        with pytest.raises(UserError, match="damaged"):
            sonic_agents.make_env(MINE, state)
    (mine / "scenario.json").unlink()
    with pytest.raises(UserError, match="to define a reward"):
        sonic_agents.make_env(MINE, "Level1")


def test_where_the_store_is(monkeypatch, tmp_path, store):
    Path("roms").mkdir()
    assert rom_store.store_dir() == store
    monkeypatch.delenv("SONIC_AGENTS_ROMS")
    assert rom_store.store_dir() == tmp_path / "roms"
    Path("roms").rmdir()
    assert rom_store.store_dir().parts[-2:] == ("sonic-agents", "roms")


def test_the_store_has_a_version(cli, mine, store):
    cli("roms", "import", write("a.md", ROM))
    assert json.loads((store / "store.json").read_text()) == {"format": 1}
    (store / "store.json").write_text('{"format": 2}')
    assert "newer sonic-agents" in cli("roms", "list")[2]


def test_an_import_replaces_the_rom_in_use_whatever_its_folder_is_called(cli, store):
    write(store / SONIC / "rom.md", airstriker_rom())
    cli("roms", "import", write("a.md", ROM), "--as", SONIC)
    assert Catalog().game(SONIC).rom.read_bytes() == ROM
