"""Which of a game's buttons jump and run: as its metadata.json records, or else as measured."""

import json
import logging
import re
from contextlib import closing, suppress
from pathlib import Path

from sonic_agents.errors import RunError, UserError, suggestion
from sonic_agents.games.catalog import Game
from sonic_agents.games.probing import cache_path
from sonic_agents.games.rules import ROLES, SONICS_CONTROLS, Controls, passed_buttons
from sonic_agents.games.scenarios import read_scenario
from sonic_agents.games.states import stored_state
from sonic_agents.machine.files import write_whole
from sonic_agents.machine.processes import Child

logger = logging.getLogger(__name__)

_JUMPS_ON_B = re.compile(r"(Dasher|Looper|SonicTheHedgehog\w*|SonicAndKnuckles\w*)-Genesis(-v0)?")
_TRIALS = Path(__file__).with_name("button_trials.py")
_measured: dict[Path, tuple[list[str], str | None]] = {}  # If the cache cannot be written.


def jumps_on_b(game: str) -> bool:
    """The practice games and the Genesis's Sonic games. It needs only the name."""
    return bool(_JUMPS_ON_B.fullmatch(game))


def controls_of_game(game: Game) -> Controls:
    """Where no button is seen to jump, as in a shooter, `jump` is B."""
    if recorded := recorded_controls(game):
        return recorded
    jumps, run = measure_controls(game)
    if not jumps:
        return SONICS_CONTROLS
    jump = jumps[0]
    groups = read_scenario(game.scenario)[0].actions or game.console.combinations
    # A jump matters more than speed, and the contest's filter drops some pairs of buttons.
    return Controls(jump, run if run and passed_buttons({jump, run}, groups) else None)


def announced_controls(game: Game) -> Controls:
    """The same. If they are not recorded, it tells the user what was measured."""
    controls = controls_of_game(game)
    if not recorded_controls(game):
        found = describe(controls)
        if not measure_controls(game)[0]:
            found = f"no button jumps, so `jump` presses {game.console.buttons[0]}"
        logger.info("The controls of %s were measured: %s.", game.name, found)
    return controls


def describe(controls: Controls) -> str:
    return f"{controls.jump} jumps, and {controls.run or 'no button'} runs"


def recorded_controls(game: Game) -> Controls | None:
    if (recorded := game.metadata.get("controls")) is None:
        return SONICS_CONTROLS if jumps_on_b(game.name) else None
    place = f"{game.file('metadata.json')}, at controls"
    if not (isinstance(recorded, dict) and recorded.get("jump")):
        raise UserError(
            f'{place}: write them as {{"jump": "A", "run": "B"}}. Leave out run if none.'
        )
    for role, button in recorded.items():
        if role not in ROLES:
            raise UserError(f"{place}: there is no role {role[:80]!r}. {suggestion(role, ROLES)}")
        if button is not None and str(button).upper() not in game.console.buttons:
            hint = suggestion(str(button), filter(None, game.console.buttons))
            raise UserError(f"{place}: this console has no button {str(button)[:80]!r}. {hint}")
    controls = Controls(**{role: name and name.upper() for role, name in recorded.items()})
    if controls.jump == controls.run:
        raise UserError(f"{place}: jump and run are both {controls.jump}.")
    return controls


def measure_controls(game: Game) -> tuple[list[str], str | None]:
    """The buttons that jump, and any that runs, on the default level. The cache keeps them."""
    if not game.rom:
        return [], None
    state = stored_state(game, game.default_level.state)
    path = cache_path(_TRIALS.read_bytes(), game.rom.read_bytes(), state)
    with suppress(OSError, ValueError, TypeError):
        jumps, run = _measured.get(path) or json.loads(path.read_bytes())
        return jumps, run
    arguments = {"rom": str(game.rom), "console": game.console.name}
    with closing(Child(f"{__package__}.{_TRIALS.stem}:Trials", arguments, 1, {})) as child:
        _measured[path] = jumps, run = child.call("controls", state.hex())
    with suppress(RunError):
        write_whole(path, json.dumps([jumps, run]))
    return jumps, run
