"""Which zone and seed each named level is."""

from practice.art.zones import ZONES
from sonic_agents.games.catalog import MAX_SEED

GAME = "Dasher-Genesis"
ZONE_NAMES = [f"{zone.name}Zone" for zone in ZONES]
ACTS = [f"{zone}.Act{act}" for zone in ZONE_NAMES for act in range(1, 6)]


def zone_and_seed(state: str) -> tuple[int, int]:
    """An act's seed lies past every `Seed<N>`, so a user's seeds never repeat a listed level."""
    zone, _, name = state.partition(".")
    number = int(name.removeprefix("Act").removeprefix("Seed"))
    return ZONE_NAMES.index(zone), MAX_SEED + number if name.startswith("Act") else number
