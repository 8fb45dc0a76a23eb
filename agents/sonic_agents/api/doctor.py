"""The checks behind `doctor`."""

import platform
import shutil
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import TYPE_CHECKING, Literal

import numpy as np

from sonic_agents.errors import RunError, UserError
from sonic_agents.games.catalog import CONTEST_GAMES, PLAIN_VARIABLE, Catalog, Game, Level
from sonic_agents.games.importing import import_dropped, share_roms
from sonic_agents.games.rules import FRAMES_PER_STEP
from sonic_agents.games.store import check_store, store_dir
from sonic_agents.runs.provenance import cpu_name, versions

if TYPE_CHECKING:
    from sonic_agents.games.hosted import HostedEmulator

Finding = tuple[Literal["ok", "note", "FAIL"], str]

_PLATFORMS = (("Linux", "x86_64"), ("Darwin", "arm64"))
_TRIAL_FRAMES = 240
COMPARED_STEPS = 150


def run_checks(steps: int = COMPARED_STEPS) -> Iterator[Finding]:
    """`steps` is how many to play on each level, with the emulator's shortcuts and without."""
    for check in (_software, _hardware, lambda: _games(steps)):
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
    from sonic_agents.machine.device import choose_device, has_bfloat16
    from sonic_agents.machine.threads import usable_cores

    device = choose_device("auto")
    precision = "bfloat16" if has_bfloat16(device) else "float32"
    yield "ok", f"{cpu_name()}, {usable_cores()} cores; trains on {device} in {precision}"
    if device.type == "cpu" and shutil.which("nvidia-smi"):
        yield "note", "there is an NVIDIA driver, but this build of torch finds no GPU"
    free = shutil.disk_usage(".").free / 2**30
    yield "ok" if free > 1 else "note", f"{free:,.1f} GiB free on this disk"


def _games(steps: int) -> Iterator[Finding]:
    check_store()
    yield "ok", f"ROM store: {store_dir()}"
    for outcome in (*import_dropped(), *share_roms()):
        if outcome.detail:
            yield "note", str(outcome)
    for game in Catalog().games():
        if game.rom:
            try:
                yield from _play(game, steps)
            except (UserError, RunError) as error:
                yield "FAIL", f"{game.name}: {error}"
        elif game.name in CONTEST_GAMES:
            yield "note", f"{game.name} has no ROM. To add yours: sonic-agents roms import PATH"


def _play(game: Game, steps: int) -> Iterator[Finding]:
    """In another process, in case the emulator crashes."""
    from sonic_agents.games.hosted import HostedEmulator

    if not game.states:
        yield "note", f"{game.name} has no save state, so there is no level to play"
        return
    with closing(HostedEmulator(game.levels[0])) as emulator:
        yield _hold_right(game, emulator)
        yield compare_paths(game, game.levels, emulator, steps)


def _hold_right(game: Game, emulator: "HostedEmulator") -> Finding:
    buttons = game.console.buttons
    right = 1 << buttons.index("RIGHT") if "RIGHT" in buttons else 0
    first, start = emulator.screen(), time.perf_counter()
    reward, _ = emulator.advance([right] * _TRIAL_FRAMES)
    seconds, moved = time.perf_counter() - start, (emulator.screen() != first).any()
    text = f"{game.levels[0]} plays: reward {reward:,.0f} in {seconds:.2f} s with RIGHT held"
    if game.is_stand_in:
        return "note", f"{text}, on a stand-in ROM"
    return ("ok", text) if moved else ("note", f"{text}, but its picture stands still")


def compare_paths(
    game: Game, levels: Sequence[Level], emulator: "HostedEmulator", steps: int
) -> Finding:
    """Random buttons, mostly with RIGHT, must give the same pictures, rewards, ends and memory."""
    if not emulator.shortcuts:
        return "note", f"{game.name} runs on the plain path, drawing every frame"
    buttons, rng = game.console.buttons, np.random.default_rng(0)
    chances = [{"RIGHT": 0.85, "LEFT": 0.05}.get(button or "", 0.2) for button in buttons]
    differences = []
    for level in levels:
        pads = (rng.random((steps, len(buttons))) < chances) @ (1 << np.arange(len(buttons)))
        emulator.start(level)
        if step := emulator.first_difference([[pad] * FRAMES_PER_STEP for pad in pads.tolist()]):
            differences.append(f"{level.state} at step {step}")
    if differences:
        return "FAIL", (
            f"{game.name} plays otherwise on the fast path: {', '.join(differences)}. "
            f"Set {PLAIN_VARIABLE}=1 to use the plain path."
        )
    played = f"{len(levels)} levels" if len(levels) > 1 else "its level"
    return "ok", (
        f"{game.name}: the fast and plain paths agree for {steps:,} steps on {played} "
        f"(it skips {emulator.shortcuts})"
    )
