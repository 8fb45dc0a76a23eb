"""An episode as the pad of each frame, and as a .bk2 file, which stable-retro also reads."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np
import stable_retro

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.hosted import HostedEmulator, open_emulator
from sonic_agents.machine.files import replacing

_MAX_BK2_BYTES = 64 << 20  # Unpacked: over ten hours of play.
_BUTTONS = 16  # The most that a pad has.
_MEMBERS = {"Header.txt", "Input Log.txt", "Core.bin"}


class Movie(NamedTuple):
    """If it has a `state`, it starts there and not at `level`, and its pads need no filter.

    An empty `state` stands for the level's own.
    """

    level: Level
    pads: Sequence[int]
    state: bytes | None = None

    def frames(self) -> Generator[tuple[np.ndarray, float], None, None]:
        """Each picture with the score so far, which stands still once the episode has ended."""
        with closing(self._start()) as emulator:
            score, ended = 0.0, False
            yield emulator.screen(), score
            for pad in self.pads:
                reward, done = emulator.advance([pad])
                score, ended = score if ended else score + reward, ended or done
                yield emulator.screen(), score

    def sounds(self) -> Iterator[np.ndarray]:
        """The sound of each picture of `frames`, as `Emulator.sound` gives it."""
        with closing(self._start(plain=True)) as emulator:
            yield emulator.sound()
            for pad in self.pads:
                emulator.advance([pad], draw=False)
                yield emulator.sound()

    def plain_score(self) -> float:
        """The score with none of the emulator's shortcuts."""
        with closing(Emulator(self.level, self.state is None, plain=True)) as emulator:
            emulator.start(self.level, self.state)
            return emulator.advance(self.pads)[0]

    def _start(self, plain: bool = False) -> Emulator | HostedEmulator:
        # A notebook may have an environment open.
        emulator = open_emulator(self.level, filtered=self.state is None, plain=plain)
        try:
            emulator.start(self.level, self.state)
        except UserError:
            emulator.close()
            raise
        return emulator

    def write_bk2(self, path: Path, comment: str = "") -> None:
        with closing(Emulator(self.level, self.state is None)) as emulator, replacing(path) as file:
            file.touch()  # stable-retro's writer does not report a path that it cannot write.
            emulator.write_bk2(file, self.pads, self.state)
            if not zipfile.is_zipfile(file):
                raise OSError("the movie was not written whole")
            if comment:
                with zipfile.ZipFile(file, "a") as archive:
                    archive.comment = comment.encode()


def read_bk2(path: Path) -> Movie:
    """Its game is looked up in our catalogue: stable-retro's own player sees only site-packages."""
    name, state, pads = read_raw_bk2(path)
    game = Catalog().game(name)
    return Movie((game.levels or [game.default_level])[0], pads[1:], state)


def read_raw_bk2(path: Path) -> tuple[str, bytes, list[int]]:
    """The name of its game, its save state, and every frame's pad, with the reset's first."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BK2_BYTES:
                raise ValueError(f"it unpacks to over {_MAX_BK2_BYTES >> 20} MiB")
            if missing := _MEMBERS - set(archive.namelist()):
                raise ValueError(f"it has no {min(missing)}")
            if damaged := archive.testzip():
                raise ValueError(f"its {damaged} is damaged")
        with tempfile.NamedTemporaryFile(suffix=".bk2") as copy:  # stable-retro goes by the suffix.
            movie = stable_retro.Movie(shutil.copyfile(path, copy.name))
    except (zipfile.BadZipFile, zlib.error, ValueError, RuntimeError) as error:
        raise UserError(f"{path} is not a whole .bk2 movie: {error}.") from None
    if movie.players != 1:
        raise UserError(f"{path} is for {movie.players} players, and only one can be replayed.")
    state, pads = movie.get_state(), []
    if not state:
        raise UserError(f"{path} cannot be replayed: it has no save state.")
    while movie.step():
        pads.append(sum(movie.get_key(button, 0) << button for button in range(_BUTTONS)))
    return movie.get_game(), state, pads
