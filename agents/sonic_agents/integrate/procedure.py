"""`integrate` from start to end: a new game, or a further level of one."""

import re
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sonic_agents.errors import UserError, refuse_newer_format
from sonic_agents.games import probing
from sonic_agents.games.catalog import POWER_ON, Catalog, Console, Game, Level
from sonic_agents.games.dumps import rom_hash
from sonic_agents.games.emulator import Emulator
from sonic_agents.games.movies import Movie
from sonic_agents.games.rig import Rig, State, pack, unpack
from sonic_agents.games.rules import FRAMES_PER_STEP
from sonic_agents.games.states import stored_state
from sonic_agents.games.store import check_store, store_dir
from sonic_agents.integrate import files
from sonic_agents.integrate.anatomy import Study
from sonic_agents.integrate.cartridge import read_cartridge
from sonic_agents.integrate.draft import drafting, files_of, publish_changes, publish_game
from sonic_agents.integrate.endings import SAME_PLACE
from sonic_agents.integrate.evidence import Evidence
from sonic_agents.integrate.exits import Exit
from sonic_agents.integrate.findings import Finding, Request
from sonic_agents.integrate.level_numbers import find_level_byte
from sonic_agents.integrate.levels import LevelWork
from sonic_agents.integrate.pictures import likeness
from sonic_agents.integrate.starts import find_start
from sonic_agents.machine.outputs import reserving

FIRST_LEVEL = "Level1"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_]{0,63}")
_STATE = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_OF_THE_GAME = ("jump", "run", "x", "y", "death")


class Result(NamedTuple):
    level: Level
    folder: Path
    findings: Sequence[Finding]
    evidence: Path
    replaced: Path | None = None  # Where the game's earlier folder is now.


def integrate(request: Request) -> Result:
    check_store()
    rom, console = read_cartridge(request.rom, request.console)
    name = _game_name(request.name, console)
    if request.state is not None and (
        not _STATE.fullmatch(request.state) or request.state.casefold() == POWER_ON.casefold()
    ):
        raise UserError(
            f"--state {request.state[:80]!r} should be a plain new name, such as Level2."
        )
    with reserving([store_dir() / f".{name.casefold()}"]):
        if (game := Catalog().match(name)) and game.published:
            raise UserError(f"{game.name} is already a known game. Choose another --name.")
        if game and not request.replace:
            return _add_level(game, rom, request)
        if not game and not request.replace and any((store_dir() / name).glob("*")):
            raise UserError(f"{store_dir() / name} is not empty. Give --replace to set it aside.")
        return _make_game(game.folders[0] if game else store_dir() / name, rom, console, request)


def _make_game(folder: Path, rom: bytes, console: Console, request: Request) -> Result:
    if request.after:
        raise UserError(f"--after needs a level to go on from, and {folder.name} is new.")
    level = Level(folder.name.removesuffix("-v0"), request.state or FIRST_LEVEL)
    with drafting(level.game) as draft:
        with closing(_open_rig(draft, rom, console, request)) as rig:
            study = Study(rig, request)
            start, found_start = find_start(rig, request)
            files.write_game(draft, console, rom, study.run(start), level.state)
            files.write_state(draft, level.state, unpack(start))
            files.write_only_level(draft, level.state, 0, None)
            work = LevelWork(rig, draft, request)
            goal, found_goal, end = work.goal(start)
            files.write_only_level(draft, level.state, work.start_x(start), goal)
            _note_goal(study.evidence, rig, end)
        made = _finish(draft, level, study.evidence, end)
    findings = [found_start, *study.findings, found_goal]
    return Result(level, folder, findings, folder / _picture(level), publish_game(made, folder))


def _add_level(game: Game, rom: bytes, request: Request) -> Result:
    folder, evidence = game.folders[0], Evidence()
    level, has_goal = _further_level(game, rom, request), game.has_goal
    others = {name: pack(stored_state(game, name)) for name in _other_levels(game, request)}
    with drafting(game.name, folder) as draft:
        before = files_of(draft)
        with closing(_open_rig(draft, rom, game.console, request)) as rig:
            if damaged := [name for name, state in others.items() if not rig.load(state)]:
                raise UserError(f"The emulator refuses {folder / damaged[0]}.state.")
            work = LevelWork(rig, draft, request)
            start, found_start = _further_start(rig, work, game, others, request)
            byte = find_level_byte(rig, start, others, work.play)
            goal, found_goal, end = work.goal(start)
            if goal is None and has_goal:  # Its distance would be taken for the contest's score.
                raise UserError(f"{level.state} has no goal yet: {found_goal.reason}.")
            files.add_level(draft, level.state, work.start_x(start), goal, *byte)
            files.write_state(draft, level.state, unpack(start))
            evidence.note_picture(f"The start, x = {work.start_x(start):,}", rig, start)
            _note_goal(evidence, rig, end)
        publish_changes(_finish(draft, level, evidence, end), before, folder)
    return Result(level, folder, [found_start, found_goal], folder / _picture(level))


def _further_level(game: Game, rom: bytes, request: Request) -> Level:
    again = "To make the game afresh, give --replace."
    if not request.state or game.match_state(request.state):
        raise UserError(
            f"{game.name} already has {', '.join(game.states.values()) or 'a folder'}. To add a "
            f"level, give --state with a new name. {again}"
        )
    if given := [f"--{flag}" for flag in _OF_THE_GAME if getattr(request, flag) is not None]:
        raise UserError(f"{given[0]} is for the whole game, so edit its files instead. {again}")
    if rom_hash(rom) != game.rom_hash:
        raise UserError(f"{request.rom} is not the ROM of {game.name}. {again}")
    if request.after and (request.start or request.press is not None):
        raise UserError("Give --after, or else --start and --press, but not both.")
    files.check_takes_levels(game.folders[0])
    refuse_newer_format(game.metadata.get("integrate_format", 1), files.FORMAT, game.folders[0])
    return Level(game.name, request.state)


def _other_levels(game: Game, request: Request) -> list[str]:
    """Those that a new level must be told from. The comments in levels.lua give their order."""
    folder, first = game.folders[0], game.default_level.state
    if not game.states:
        raise UserError(f"{folder} has no save state. To make the game afresh, give --replace.")
    named = [*filter(None, map(game.match_state, files.level_names(folder)))]
    source = request.start and request.start.resolve()
    unnamed = [
        name
        for name in game.states.values()
        if name not in named and (name == first or (folder / f"{name}.state").resolve() != source)
    ]
    return [*unnamed, *named]


def _further_start(
    rig: Rig, work: LevelWork, game: Game, others: dict[str, State], request: Request
) -> tuple[State, Finding]:
    if request.start or request.press is not None:
        return find_start(rig, request)
    last = game.level(request.after or next(reversed(others), POWER_ON)).state
    start = work.next_start(last, pack(stored_state(game, last)))
    found = Finding("start", f"after {last}", "sure", "its exit leads to a new place")
    picture = rig.first_picture(start)
    for name, state in others.items():
        if likeness(picture, rig.first_picture(state)) >= SAME_PLACE:
            reason = f"it looks like the start of {name}, so the game may have begun again"
            return start, found._replace(confidence="unsure", reason=reason)
    return start, found


def _game_name(name: str, console: Console) -> str:
    if not _NAME.fullmatch(stem := name.removesuffix(f"-{console.name}")):
        raise UserError(f"--name {name[:80]!r} should be letters and digits, such as MyGame.")
    return f"{stem}-{console.name}"


def _open_rig(draft: Path, rom: bytes, console: Console, request: Request) -> Rig:
    (path := draft / f"rom.{console.extension}").write_bytes(rom)
    # In another process first, since a core may crash on a file that is no ROM.
    if not probing.ask({"subject": str(request.rom), "only_states": 0}, path, []):
        raise UserError(f"stable-retro's {console.name} emulator cannot run {request.rom}.")
    if not len((rig := Rig(path, console)).addresses):
        rig.close()
        raise UserError(f"stable-retro's {console.name} emulator does not show its RAM.")
    return rig


def _note_goal(evidence: Evidence, rig: Rig, end: Exit | None) -> None:
    if end:
        evidence.note_picture(f"Near the goal, x = {end.goal:,}", rig, end.state)


def _finish(draft: Path, level: Level, evidence: Evidence, end: Exit | None) -> dict[str, bytes]:
    """Play the level as any command would. Returns all of the game's files."""
    with closing(Emulator(level)) as emulator:
        if emulator.advance([0] * FRAMES_PER_STEP)[1]:
            raise UserError(
                f"{level.state} would end as soon as it began, because the test for a death holds "
                "at its start. Give another --death, or another start."
            )
    if end:
        Movie(level, end.pads, b"").write_bk2(draft / f"{level.state}.bk2")
    (draft / _picture(level)).write_bytes(evidence.png())
    return files_of(draft)


def _picture(level: Level) -> str:
    return f"{level.state}.png"
