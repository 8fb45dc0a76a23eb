"""An agent's own map of a level, which `evaluate` keeps and `report` draws."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict

from sonic_agents.errors import UserError, refuse_newer_format

FORMAT = 1
MAP_FILE = "map.json"  # In a trial's folder.


class MapDrawing(BaseModel):
    """x is in pixels right of the start, and y in pixels below it."""

    model_config = ConfigDict(allow_inf_nan=False)

    format: int = FORMAT
    visits: list[tuple[float, float, int]] = []  # x, y, and the moves that began there
    deaths: list[tuple[float, float, int]] = []  # x, y, and how many
    route: list[tuple[float, float]] = []  # The places along the best way.


def read_map(path: Path) -> MapDrawing:
    try:
        values = json.loads(path.read_bytes())
        refuse_newer_format(values["format"], FORMAT, path)
        return MapDrawing.model_validate(values)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} has been altered, and cannot be read.") from None
