"""Pictures and sound into an MP4 or a GIF, with ffmpeg."""

import itertools
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO, NamedTuple

import imageio_ffmpeg
import numpy as np

from sonic_agents.games.rules import FRAMES_PER_SECOND
from sonic_agents.machine.files import replacing


class VideoFormat(NamedTuple):
    every: int  # Frames of the game for each frame of the video.
    scale: int  # The default.
    has_sound: bool
    options: str  # ffmpeg's.


VIDEO_FORMATS = {
    ".mp4": VideoFormat(
        every=1,
        scale=2,
        has_sound=True,
        options="-vf pad=ceil(iw/2)*2:ceil(ih/2)*2 -c:v libx264 -preset veryfast -pix_fmt yuv420p "
        "-c:a aac -ar 44100 -movflags +faststart -f mp4",
    ),
    ".gif": VideoFormat(
        every=3,  # A GIF counts in hundredths of a second: 20 frames a second is exact, 30 is not.
        scale=1,
        has_sound=False,
        options="-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none -f gif",
    ),
}


def encode(
    path: Path, pictures: Iterator[np.ndarray], sounds: Iterator[np.ndarray], comment: str = ""
) -> None:
    """All of `sounds` is read before the first picture, so each may have the one emulator."""
    kind = VIDEO_FORMATS[path.suffix.lower()]
    with tempfile.NamedTemporaryFile() as track, replacing(path) as partial:
        partial.touch()
        sound = _write_track(sounds, track) if kind.has_sound else []
        first = next(pictures)
        size, rate = f"{first.shape[1]}x{first.shape[0]}", FRAMES_PER_SECOND // kind.every
        command = [
            imageio_ffmpeg.get_ffmpeg_exe(),
            *f"-v error -y -f rawvideo -pix_fmt rgb24 -s {size} -r {rate} -i -".split(),
            *sound,
            *kind.options.split(),
            *["-metadata", f"comment={comment}"] * bool(comment),
            f"file:{partial}",
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as ffmpeg:
            assert ffmpeg.stdin is not None
            with suppress(BrokenPipeError):
                for picture in itertools.chain([first], pictures):
                    ffmpeg.stdin.write(picture.data)
            complaint = ffmpeg.communicate()[1].decode(errors="replace").strip()
        if ffmpeg.returncode:
            raise OSError(f"ffmpeg failed: {complaint[-300:]}")
        if comment and path.suffix.lower() == ".gif":
            _add_gif_comment(partial, comment.encode())


def _add_gif_comment(path: Path, comment: bytes) -> None:
    """ffmpeg writes none. It is one more block, before the byte that ends the file."""
    with path.open("r+b") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\x21\xfe" + bytes([len(comment)]) + comment + b"\0;")


def _write_track(sounds: Iterator[np.ndarray], track: IO[bytes]) -> list[str]:
    """Returns ffmpeg's options for reading the track."""
    lengths = []
    for samples in sounds:
        track.write(samples.tobytes())
        lengths.append(len(samples))
    track.flush()
    # No console runs at exactly 60 frames a second. This rate keeps the sound with the pictures.
    rate = round(FRAMES_PER_SECOND * np.mean(lengths or [0]))
    return [*f"-f s16le -ac 2 -ar {rate} -i".split(), f"file:{track.name}"] if rate else []
