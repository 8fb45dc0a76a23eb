"""Running `probe`, and remembering its answers so that each new process need not run it again."""

import hashlib
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import platformdirs

from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import retro_dir
from sonic_agents.machine.files import write_whole

_PROGRAM = Path(__file__).with_name("probe.py")
PROBE_SECONDS = 30.0  # It takes a tenth of a second.
_answers: dict[Path, dict[str, Any]] = {}  # For a machine whose cache cannot be written.


def cache_path(*contents: bytes | str) -> Path:
    """A place in the user's cache that only these contents lead to."""
    parts = (part.encode() if isinstance(part, str) else part for part in contents)
    digest = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts))
    return platformdirs.user_cache_path("sonic-agents") / "rules" / digest.hexdigest()[:32]


def ask(
    job: dict[str, Any], rom: Path | None, states: Sequence[bytes], content: str = ""
) -> dict[str, Any] | None:
    """What the probe finds, or None if it crashes. `content` is that of the job's files."""
    text = json.dumps({**job, "rom": rom and str(rom), "retro": str(retro_dir())})
    path = cache_path(_version(), text, content, rom.read_bytes() if rom else b"", *states)
    with suppress(OSError, ValueError, TypeError):
        return _answers.get(path) or dict(json.loads(path.read_bytes()))
    if found := _run(text, states):
        _answers[path] = found
        with suppress(RunError):
            write_whole(path, json.dumps(found))
    return found


@cache
def _version() -> bytes:
    return _PROGRAM.read_bytes() + (retro_dir() / "VERSION.txt").read_bytes()


def _run(job: str, states: Sequence[bytes]) -> dict[str, Any] | None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "job.json").write_text(job)
        for number, state in enumerate(states):
            (folder / f"{number}.state").write_bytes(state)
        command = [sys.executable, "-I", "-S", str(_PROGRAM), name]
        try:
            subprocess.run(
                command, input=b"", capture_output=True, timeout=PROBE_SECONDS, check=False
            )
        except subprocess.TimeoutExpired:
            raise UserError(
                f"{json.loads(job)['subject']} has run for {PROBE_SECONDS:g} s without an answer. "
                "Look for an endless loop in the game's Lua."
            ) from None
        result = folder / "found.json"
        return dict(json.loads(result.read_bytes())) if result.exists() else None
