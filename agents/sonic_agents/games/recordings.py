"""The .bk2 files that a user gives to train on: which level each is of, and which to skip."""

import logging
import math
from collections.abc import Callable, Collection, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import MAX_SEED, Catalog, Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.hosted import HostedEmulator, open_emulator
from sonic_agents.games.importing import require_roms
from sonic_agents.games.level_lists import kept_for_scoring
from sonic_agents.games.movies import Movie, read_bk2
from sonic_agents.games.route_notes import read_note
from sonic_agents.games.rules import FRAMES_PER_SECOND, is_finish
from sonic_agents.games.states import stored_state

logger = logging.getLogger(__name__)

_GENERATED_TESTS = ("practice_unseen.csv", "practice_generated.csv")
_PLACE_VARIABLES = ("zone", "act", "seed")  # Where a game has these, they say which level it is in.


class Recording(NamedTuple):
    """The movie's `level` is the one that it was played on, and it ends where its episode does."""

    path: Path
    movie: Movie
    score: float
    is_finished: bool  # On the contest's reward, whether it reaches the goal.


def read_recordings(
    names: Sequence[str], held_out: Collection[Level] = (), only: Collection[Level] = ()
) -> list[Recording]:
    """The usable movies in these files and folders. Each of the others gets a warning.

    If `only` has any levels, a movie must be of one of them.
    """
    paths, recordings = _find(names), []
    is_for_scoring, held_out = kept_for_scoring(*_GENERATED_TESTS), set(held_out)

    def objection(level: Level) -> str | None:
        if is_for_scoring(level):
            return "a validation level"
        return "one of this run's held-out levels" if level in held_out else None

    with ExitStack() as stack:
        reader: _Reader | None = None
        for path in paths:
            try:
                movie = read_bk2(path)
                if (note := read_note(path)) and note.falls_short:
                    raise UserError("`solve` ran out of time, so it never finishes its level.")
                _require_rom(movie.level.game)
                reader = reader or stack.enter_context(closing(_Reader(movie.level)))
                recording = reader.read(path, movie, objection)
                if only and (level := recording.movie.level) not in only:
                    raise UserError(f"it is of {level.state}, which is not in the run's list.")
                if not recording.is_finished and Catalog().game(movie.level.game).has_goal:
                    logger.warning(
                        "%s never finishes its level. It is used as far as it goes.", path
                    )
                recordings.append(recording)
            except UserError as error:
                logger.warning("Skipping %s: %s", path, str(error).removeprefix(f"{path} "))
    if not recordings:
        raise UserError(f"No movie in {', '.join(names)} can be used.")
    return recordings


def read_recording(path: Path) -> Recording:
    """One movie, whatever level it is of."""
    movie = read_bk2(path)
    with closing(_Reader(movie.level)) as reader:
        return reader.read(path, movie, lambda _: None)


def level_of(movie: Movie) -> Level | None:
    """The level that a movie was played on, if that can be told."""
    if not movie.state:
        return movie.level
    with closing(_Reader(movie.level)) as reader:
        return next(iter(reader.levels_like(movie)), None)


def _find(names: Sequence[str]) -> list[Path]:
    found: dict[Path, Path] = {}
    for path in (Path(name).expanduser() for name in names):
        if not path.exists():
            raise UserError(f"There is no movie or folder {path}.")
        inside = (each for each in sorted(path.rglob("*")) if _is_movie(each))
        if not (files := list(inside) if path.is_dir() else [path]):
            raise UserError(f"{path} holds no .bk2 file.")
        found |= {file.resolve(): file for file in files}
    return list(found.values())


def _is_movie(path: Path) -> bool:
    return path.suffix.lower() == ".bk2" and not path.name.startswith(".") and path.is_file()


def _require_rom(game: str) -> None:
    try:
        require_roms([game])
    except UserError as error:  # Its first line is the reason, and the rest would be repeated.
        raise UserError(str(error).partition("\n")[0]) from None


class _Reader:
    """A .bk2 does not name its level, so that is told from the variables in its save state."""

    def __init__(self, level: Level) -> None:
        self._emulator: Emulator | HostedEmulator = open_emulator(level, filtered=False)
        self._starts: dict[Level, dict[str, int]] = {}

    def read(self, path: Path, movie: Movie, objection: Callable[[Level], str | None]) -> Recording:
        levels = self.levels_like(movie)
        for level in filter(objection, levels):
            raise UserError(f"it is of {level.state}, which is {objection(level)}.")
        if not movie.pads:
            raise UserError("it has no frames.")
        self._emulator.start(movie.level, movie.state)
        score, frames, reward, done = 0.0, 0, 0.0, False
        while frames < len(movie.pads) and not done:
            reward, done = self._emulator.advance([movie.pads[frames]], draw=False)
            score, frames = score + reward, frames + 1
        seconds = math.ceil(frames / FRAMES_PER_SECOND)
        if len(movie.pads) > 2 * seconds * FRAMES_PER_SECOND:
            if seconds == 1:
                raise UserError("its episode ends at once. Record it from a level's start.")
            logger.warning("%s is used only up to %d s, where its episode ends.", path, seconds)
        played = Movie(levels[0] if levels else movie.level, movie.pads[:frames], movie.state)
        return Recording(path, played, score, done and is_finish(score, reward))

    def close(self) -> None:
        self._emulator.close()

    def levels_like(self, movie: Movie) -> list[Level]:
        """The levels that it may be of, likeliest first: by its state, variables or act."""
        game = Catalog().game(movie.level.game)
        self._emulator.start(movie.level, movie.state)
        variables = self._emulator.variables()
        place = {name: variables[name] for name in _PLACE_VARIABLES if name in variables}
        levels = game.levels
        if place.get("zone") in range(len(game.seeded_zones)) and place["seed"] <= MAX_SEED:
            levels.append(game.level(f"{game.seeded_zones[place['zone']]}.Seed{place['seed']}"))
        for level in (level for level in levels if level not in self._starts):
            self._emulator.start(level)
            self._starts[level] = self._emulator.variables()
        same = [level for level in levels if self._starts[level] == variables]
        near = [level for level in levels if place and place.items() <= self._starts[level].items()]
        stored = (level for level in same if level.state.casefold() in game.states)
        exact = [level for level in stored if stored_state(game, level.state) == movie.state]
        return (exact or same) + near
