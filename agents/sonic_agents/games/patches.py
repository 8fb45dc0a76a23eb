"""The contest's own test levels, which stable-retro ships as VCDIFF patches on the three games."""

import tempfile
from pathlib import Path

from sonic_agents.games.catalog import Catalog, Game
from sonic_agents.games.dumps import rom_hash


class PatchError(Exception):
    pass


def base_of(game: Game, catalog: Catalog) -> Game | None:
    """The game that a patched game is made from: the one whose title begins its own."""
    if not game.file("rom.delta"):
        return None
    title, dash, console = game.name.rpartition("-")
    bases = (catalog.match(f"{title[:end]}{dash}{console}") for end in range(len(title) - 1, 0, -1))
    return next(filter(None, bases), None)


def patched_rom(game: Game, base: Game) -> bytes:
    """Apply the game's patch to the ROM of `base`, and check the result's hash."""
    import pyxdelta

    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "rom")
        if not pyxdelta.decode(str(base.rom), str(game.file("rom.delta")), str(result)):
            raise PatchError(f"the patch does not fit this ROM of {base.name}")
        rom = result.read_bytes()
    if rom_hash(rom) not in game.hashes:
        raise PatchError(f"patching {base.name} gave a ROM with the wrong hash")
    return rom
