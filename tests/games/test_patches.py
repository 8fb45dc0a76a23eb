from pathlib import Path

import numpy as np
import pytest
import pyxdelta

from sonic_agents import make_env
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.importing import import_as, require_roms
from sonic_agents.games.level_lists import read_levels
from sonic_agents.games.patches import base_of
from support.cartridges import headed_rom, own_integration, treadmill

BASE = headed_rom()
PATCHED = BASE[:9000] + b"a new level" + BASE[9011:]
CUSTOM = "MineCustom-Genesis"
TEST_SET = read_levels("test.csv") + read_levels("leaderboard.csv")


@pytest.fixture
def custom(tmp_path, monkeypatch):
    """A game that is a patch on another, whose ROM is in base.md."""
    root = tmp_path / "integrations"
    root.mkdir()
    monkeypatch.setenv("SONIC_AGENTS_INTEGRATIONS", str(root))
    own_integration(root, "Mine-Genesis", BASE)
    folder = own_integration(root, CUSTOM, PATCHED)
    Path("base.md").write_bytes(BASE)
    Path("patched").write_bytes(PATCHED)
    assert pyxdelta.run("base.md", "patched", str(folder / "rom.delta"))
    return folder


def test_importing_the_base_makes_the_patched_game(cli, custom, store):
    assert f"imported as {CUSTOM}" in cli("roms", "import", "base.md")[1]
    assert (store / CUSTOM / "rom.md").read_bytes() == PATCHED


def test_so_does_dropping_it_in_the_store(custom, store):
    with pytest.raises(UserError, match="made from your ROMs of Mine-Genesis"):
        require_roms([CUSTOM])
    store.mkdir()
    Path("base.md").rename(store / "any name")
    assert require_roms([CUSTOM])[0].rom.read_bytes() == PATCHED


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [("rom.sha", "0" * 40, "the wrong hash"), ("rom.delta", "junk", "does not fit")],
)
def test_a_bad_result_is_not_stored(cli, custom, store, name, content, reason):
    (custom / name).write_text(content)
    code, out, _ = cli("roms", "import", "base.md")
    assert (code, reason in out, (store / CUSTOM).exists()) == (0, True, False)


def test_a_stand_in_is_not_patched(stand_ins):
    with pytest.raises(UserError, match="SonicTheHedgehog2-Genesis is a stand-in"):
        require_roms(level.game for level in TEST_SET)


@pytest.mark.parametrize("name", sorted({level.game for level in TEST_SET}))
def test_the_contests_test_levels_run_on_a_stand_in_for_their_base(name):
    catalog = Catalog()
    base = base_of(catalog.game(name), catalog).name
    assert base == f"{name.partition('Custom')[0]}-Genesis"
    Path("a.md").write_bytes(treadmill(base))
    import_as([Path("a.md")], name)
    for level in (level for level in TEST_SET if level.game == name):
        with make_env(*level) as env:
            env.reset()
            if level.state.startswith(("AquaticRuin", "Labyrinth")):  # The treadmill stalls here.
                data = env._emulator._data
                env.step(np.zeros(12))
                data.set_value("x", data.lookup_value("x") + 240)
            assert sum(env.step(np.eye(12)[7])[1] for _ in range(10)) > 50, level
