"""Short movies of the practice game."""

from pathlib import Path

from sonic_agents.games.catalog import Level
from sonic_agents.games.movies import Movie

RIGHT, LEFT, DOWN, B, A = 0x80, 0x40, 0x20, 0x01, 0x02


def write(path, state, pads, game="Dasher-Genesis"):
    Movie(Level(game, state), pads).write_bk2(Path(path))
    return str(path)
