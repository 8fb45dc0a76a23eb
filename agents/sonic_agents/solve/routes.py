"""Writing the routes that `solve` finds. A worse route never replaces a better one."""

import itertools
import logging
import tempfile
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.recordings import read_recording
from sonic_agents.games.route_notes import RouteNote, read_note
from sonic_agents.machine.outputs import SharedFolder, numbered, reserving_unused
from sonic_agents.runs.fingerprints import of_levels, of_value
from sonic_agents.solve.solver import Solution
from sonic_agents.video.filming import write_movie

logger = logging.getLogger(__name__)


class Kept(NamedTuple):
    """A file, and the route that it holds now."""

    path: Path
    note: RouteNote
    is_new: bool


class RouteFiles:
    """Files that the user has named, for one level."""

    def __init__(self, paths: Sequence[Path], overlay: bool) -> None:
        self._paths, self._overlay = paths, overlay

    def keep(self, route: Solution, seconds: float) -> list[Kept]:
        return [self._keep(route, seconds, path) for path in self._paths]

    def _keep(self, route: Solution, seconds: float, path: Path) -> Kept:
        level = route.movie.level
        note, old = _note(level, route.score, route.is_finished, seconds), _note_in(path, level)
        if old and old.beats(note):
            return Kept(path, old, is_new=False)
        # Whatever else is there may be worth more than a route that falls short.
        steps_aside = path.exists() and not old and note.falls_short
        with reserving_unused(path) if steps_aside else nullcontext(path) as place:
            write_movie(route.movie, place, overlay=self._overlay, comment=note.comment)
        return Kept(place, note, is_new=True)


class RouteFolder:
    """A .bk2 for each level."""

    def __init__(self, folder: SharedFolder) -> None:
        self._folder = folder

    def unsolved(self, levels: Sequence[Level], seconds: float) -> list[Level]:
        """Those that a search of so many seconds might do better on."""
        best = {level: self._best(level) for level in levels}
        left = [
            level
            for level, kept in best.items()
            if not (kept and _is_done(level, kept.note, seconds))
        ]
        if done := len(levels) - len(left):
            logger.info(
                "%s already has %d of the %d movies. To search those levels again, as with other "
                "--actions, give another --out.",
                *(self._folder.path, done, len(levels)),
            )
        return left

    def keep(self, route: Solution, seconds: float) -> list[Kept]:
        level = route.movie.level
        note = _note(level, route.score, route.is_finished, seconds)
        if (old := self._best(level)) and old.note.beats(note):
            return [old]
        with tempfile.TemporaryDirectory() as scratch:
            route.movie.write_bk2(path := Path(scratch, "route.bk2"), note.comment)
            return [Kept(self._folder.write(_name(level), path.read_bytes()), note, is_new=True)]

    def _best(self, level: Level) -> Kept | None:
        best = None
        for path in itertools.takewhile(Path.exists, numbered(self._folder.path / _name(level))):
            if (note := _note_in(path, level)) and (not best or note.beats(best.note)):
                best = Kept(path, note, is_new=False)
        return best


def _name(level: Level) -> str:
    return f"{level.game}-{level.state}.bk2"


def _is_done(level: Level, note: RouteNote, seconds: float) -> bool:
    """With no goal to reach, a route is done once it has had its time."""
    if Catalog().game(level.game).has_goal:
        return not note.falls_short
    return note.seconds is None or note.seconds >= seconds


def _digest(level: Level) -> str:
    return of_value([level, of_levels([level])])


def _note(level: Level, score: float, is_finished: bool, seconds: float | None = None) -> RouteNote:
    falls_short = Catalog().game(level.game).has_goal and not is_finished
    return RouteNote(
        level=_digest(level), score=round(score, 3), falls_short=falls_short, seconds=seconds
    )


def _note_in(path: Path, level: Level) -> RouteNote | None:
    """None unless the file is of this level. A movie with no note for these rules is played."""
    if (note := read_note(path)) and note.level == _digest(level):
        return note
    if path.suffix.lower() == ".bk2" and path.is_file():
        with suppress(UserError):
            if (recording := read_recording(path)).movie.level == level:
                return _note(level, recording.score, recording.is_finished)
    return None
