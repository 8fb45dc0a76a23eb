"""The work on one level of a drafted game: its start, its goal, and the level after it."""

import logging
from pathlib import Path

from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.controls import recorded_controls
from sonic_agents.games.integration import check_integration
from sonic_agents.games.movies import read_raw_bk2
from sonic_agents.games.rig import Rig, State, unpack
from sonic_agents.integrate import files
from sonic_agents.integrate.draft import drafting
from sonic_agents.integrate.endings import Watcher
from sonic_agents.integrate.exits import Exit, examine, find_exit
from sonic_agents.integrate.findings import Finding, Request
from sonic_agents.integrate.menus import wait_for_control
from sonic_agents.integrate.presses import RandomPlay

logger = logging.getLogger(__name__)

_SHORTEST_LEVEL = 64  # Pixels.


class LevelWork:
    """It reads x and y through the game's own script, so that it follows what a user has edited."""

    def __init__(self, rig: Rig, folder: Path, request: Request) -> None:
        self._rig, self._folder, self._request = rig, folder, request
        game = Catalog().game(folder.name)
        self._rules = rig.rules(*check_integration(game)[:2])
        controls = recorded_controls(game)
        self._jump = controls.jump if controls else None
        jumps = [self._jump] if self._jump else rig.action_buttons
        self.play = RandomPlay(rig, jumps, controls.run if controls else None, request.seed)

    def start_x(self, start: State) -> int:
        return int(self._watcher(start).start_x)

    def goal(self, start: State) -> tuple[int | None, Finding, Exit | None]:
        request, start_x = self._request, self.start_x(start)
        if request.goal is not None:
            if request.goal < start_x + _SHORTEST_LEVEL:
                raise UserError(
                    f"--goal {request.goal} must be at least {_SHORTEST_LEVEL} pixels to the right "
                    f"of the start, where x is {start_x}."
                )
            return request.goal, Finding("goal", f"x = {request.goal}", "given"), None
        end = self._search(start)
        if end.goal is None or end.goal < start_x + _SHORTEST_LEVEL:
            reason = f"the search reached x = {end.farthest}. Give --goal X, or more --seconds"
            return None, Finding("goal", "", "not found", reason), None
        found = Finding("goal", f"x = {end.goal}", "likely", "the ground ends there")
        if end.next_level:
            found = found._replace(confidence="sure", reason="another level begins there")
        return end.goal, found, end

    def next_start(self, name: str, start: State) -> State:
        """The start of the level after this one, by its stored route if it has one."""
        end = None
        if (movie := self._folder / f"{name}.bk2").is_file():
            route = read_raw_bk2(movie)[2][1:]
            end = examine(self._watcher(start), route, self.play, is_stalled=False)
        if not (end and end.next_level):
            end = self._search(start)
        if not (state := end.next_level and wait_for_control(self._rig, end.next_level)):
            raise UserError(
                f"The search reached x = {end.farthest} in {name}, but found no level after it. "
                "Give more --seconds, or lead there with --start or --press."
            )
        return state

    def _watcher(self, start: State) -> Watcher:
        return Watcher(self._rig, self._locate, self._jump, start)

    def _locate(self) -> tuple[float, float]:
        self._rules.update_ram()
        variables = self._rules.lookup_all()
        if "x" not in variables:
            raise UserError(
                f"{self._folder.name} has no variable x, which a level's goal needs. Name one in "
                "data.json, or set data.x in script.lua."
            )
        return variables["x"], variables.get("y", 0)

    def _search(self, start: State) -> Exit:
        request, watcher = self._request, self._watcher(start)
        logger.info("Searching for the level's end, for up to %g s.", request.seconds)
        with drafting(self._folder.name, self._folder) as copy:
            files.write_state(copy, "Search", unpack(start))
            files.write_only_level(copy, "Search", int(watcher.start_x), None)
            level = Level(copy.name, "Search")
            return find_exit(
                watcher, level, self.play, request.seconds, request.seed, request.quiet
            )
