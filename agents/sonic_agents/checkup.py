"""The checks behind `doctor`."""

import platform
import shutil
import time
from collections.abc import Iterator
from typing import Literal

from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import CONTEST_GAMES, Catalog, Game, Level
from sonic_agents.games.importing import import_dropped
from sonic_agents.games.store import check_store, store_dir
from sonic_agents.runs.provenance import cpu_name, versions

Finding = tuple[Literal["ok", "note", "FAIL"], str]

_PLATFORMS = (("Linux", "x86_64"), ("Darwin", "arm64"))
_TRIAL_FRAMES = 240


def run_checks() -> Iterator[Finding]:
    for check in (_software, _hardware, _games):
        try:
            yield from check()
        except (UserError, RunError, ImportError, OSError) as error:
            yield "FAIL", str(error)


def _software() -> Iterator[Finding]:
    system = (platform.system(), platform.machine())
    if system in _PLATFORMS:
        yield "ok", " ".join(system)
    else:
        yield (
            "note",
            f"{' '.join(system)}: stable-retro has wheels for Linux x86-64 and macOS arm64",
        )
    for package, version in versions().items():
        yield ("ok", f"{package} {version}") if version else ("FAIL", f"{package} is not installed")


def _hardware() -> Iterator[Finding]:
    from sonic_agents.networks.device import choose_device, has_bfloat16, usable_cores

    device = choose_device("auto")
    precision = "bfloat16" if has_bfloat16(device) else "float32"
    yield "ok", f"{cpu_name()}, {usable_cores()} cores; trains on {device} in {precision}"
    if device.type == "cpu" and shutil.which("nvidia-smi"):
        yield "note", "there is an NVIDIA driver, but this build of torch finds no GPU"
    free = shutil.disk_usage(".").free / 2**30
    yield "ok" if free > 1 else "note", f"{free:,.1f} GiB free on this disk"


def _games() -> Iterator[Finding]:
    check_store()
    yield "ok", f"ROM store: {store_dir()}"
    for outcome in import_dropped():
        if outcome.detail:
            yield "note", str(outcome)
    for game in Catalog().games():
        if game.rom:
            try:
                yield _play(game)
            except (UserError, RunError) as error:
                yield "FAIL", f"{game.name}: {error}"
        elif game.name in CONTEST_GAMES:
            yield "note", f"{game.name} has no ROM. To add yours: sonic-agents roms import PATH"


def _play(game: Game) -> Finding:
    """Play a moment with RIGHT held, in another process in case the emulator crashes."""
    from sonic_agents.games.emulator import HostedEmulator

    if not game.states:
        return "note", f"{game.name} has no save state, so there is no level to play"
    level = Level(game.name, next(iter(game.states.values())))
    buttons = game.console.buttons
    right = 1 << buttons.index("RIGHT") if "RIGHT" in buttons else 0
    emulator = HostedEmulator(level)
    try:
        first, start = emulator.screen(), time.perf_counter()
        reward, _ = emulator.advance([right] * _TRIAL_FRAMES)
        seconds, moved = time.perf_counter() - start, (emulator.screen() != first).any()
        drawing = "" if emulator.skips_drawing else ", drawing every frame"
    finally:
        emulator.close()
    text = f"{level} plays: reward {reward:,.0f} in {seconds:.2f} s with RIGHT held{drawing}"
    if game.is_stand_in:
        return "note", f"{text}, on a stand-in ROM"
    return ("ok", text) if moved else ("note", f"{text}, but its picture stands still")
