"""The moment at which a level starts: past the menus, or where the user's flags lead."""

import logging
from pathlib import Path

from sonic_agents.errors import UserError
from sonic_agents.games.movies import read_raw_bk2
from sonic_agents.games.rig import Rig, State, pack
from sonic_agents.games.states import read_state_file
from sonic_agents.integrate.findings import Finding, Request
from sonic_agents.integrate.menus import pass_menus, wait_for_control
from sonic_agents.integrate.presses import read_presses

logger = logging.getLogger(__name__)


def find_start(rig: Rig, request: Request) -> tuple[State, Finding]:
    if request.start is None and request.press is None:
        logger.info("Getting past the title screens.")
        if not (found := pass_menus(rig, request.seed)):
            raise UserError(
                "No presses led to a hero who walks left and right, so no integration was "
                "written. If this is a side-scroller, give the way into its first level, as "
                "--press 'WAIT:5 START DOWN A', or as a recording or a save state with --start."
            )
        taps = " ".join(found.taps)
        return found.state, Finding("start", taps, "sure", "after these presses, the hero walks")
    presses = [] if request.press is None else read_presses(request.press, rig.console)
    state, pads = _read_start(rig, request.start) if request.start else (rig.power_on, [])
    if not rig.load(state):
        raise UserError(f"The emulator refuses the save state in {request.start}.")
    rig.run([*pads, *presses])
    flags = " and ".join(["--start"] * bool(request.start) + ["--press"] * bool(presses))
    if not (start := wait_for_control(rig, rig.save())):
        raise UserError(
            f"Within 20 s of the end of {flags}, LEFT and RIGHT still do nothing. The game may be "
            "paused, or waiting for another press."
        )
    return start, Finding("start", f"from {flags}", "given")


def _read_start(rig: Rig, path: Path) -> tuple[State, list[int]]:
    """A movie's first state and its pads, or a save state."""
    if not path.is_file():
        raise UserError(f"--start: there is no file {path}.")
    if path.suffix.lower() != ".bk2":
        return pack(read_state_file(path)), []
    game, state, pads = read_raw_bk2(path)
    if f"-{rig.console.name}" not in game:
        raise UserError(
            f"{path} is a movie of {game[:80]}, which is not for the {rig.console.name}."
        )
    return pack(state), [pad % (1 << len(rig.console.buttons)) for pad in pads]
