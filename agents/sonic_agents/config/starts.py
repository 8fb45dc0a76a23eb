"""The config keys that choose where training episodes start."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from sonic_agents.config.values import Count, Positive, Section, Share, as_list


def _absolute(name: str) -> str:
    """So that a run can be resumed from any folder."""
    return str(Path(name).expanduser().absolute())


Paths = Annotated[tuple[Annotated[str, AfterValidator(_absolute)], ...], BeforeValidator(as_list)]
_Chance = Annotated[Share, Field(le=0.95)]  # Some episodes must be ordinary ones.


class StartParams(Section):
    level_replay: _Chance = 0.0
    """The chance that an episode's level is chosen by prioritised level replay, and not at random.
    0 turns it off."""
    level_buffer: Annotated[Count, Field(le=100_000)] = 1000
    """How many levels prioritised level replay remembers."""
    level_temperature: Annotated[Positive, Field(ge=0.01)] = 0.3
    """A level's priority is its rank to the power of -1 / this. A lower value favours the top
    more."""
    level_staleness: Share = 0.3
    """The share of the replays that go by how long ago a level was played, and not by its rank."""
    retry_chance: _Chance = 0.0
    """The chance that an episode which fails is followed by one from a save state shortly before
    the failure. 0 turns it off."""
    routes: Paths = ()
    """.bk2 movies, or folders of them, along which episodes may start. `solve` and `watch --out`
    write such movies."""
    route_chance: _Chance = 0.5
    """With `routes`, the chance that an episode starts on one of them, if it is not a retry."""
    start_steps: Annotated[Count, Field(ge=3)] = 120
    """The time limit of an episode that starts from a save state, in the game's steps."""

    @property
    def chooses_starts(self) -> bool:
        return bool(self.level_replay or self.retry_chance or self.routes)
