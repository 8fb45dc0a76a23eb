"""A scenario's reward and end for each frame, without copying the console's memory each time.

stable-retro's `update_ram` runs the scenario, but first copies all of RAM, which takes six times as
long as an undrawn frame does. The shortcuts here leave the scenario itself to stable-retro.
"""

import re
from array import array
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import stable_retro

from sonic_agents.errors import UserError
from sonic_agents.games.rule_text import lua_code
from sonic_agents.games.scenarios import read_scenario

# Lua that can reach `data` without naming it, or that runs code which is not in the file.
_INDIRECT = re.compile(r"\b(_G|_ENV|[gs]etfenv|dofile|load|loadfile|loadstring)\b")


class Scorer:
    """stable-retro's own way. `data` is the `GameData` that is joined to the console."""

    def __init__(self, data: Any, scenario: Path) -> None:
        self._data, self._scenario = data, scenario

    def restart(self) -> None:
        """Begin an episode. Loading a save state alone leaves the script as it was."""
        self._data.reset()
        Scorer.update(self)

    def update(self) -> tuple[float, bool]:
        """The reward of the frame that has just run, and whether it ends the episode."""
        self._run_scenario(self._data)
        return self._data.current_reward(), self._data.is_done()

    def script_variables(self) -> dict[str, int]:
        """Every variable as the script sees it, with those that it has set."""
        return dict(self._data.lookup_all())

    def history(self) -> bytes | None:
        """What `restore` needs, or None if the episode must be played again instead."""
        return None

    def restore(self, history: bytes) -> None:
        """Go on from where `history` was taken. The console must already be there."""
        raise NotImplementedError

    def _run_scenario(self, data: Any) -> None:
        try:
            data.update_ram()
        except ValueError as error:
            raise UserError(f"{self._scenario} uses {error}, which data.json lacks.") from None
        except (RuntimeError, IndexError) as error:
            raise UserError(f"The scenario {self._scenario} cannot run: {error}.") from None


class VariableScorer(Scorer):
    """For a scenario with no script, whose result stands for as long as its variables do."""

    def __init__(self, data: Any, scenario: Path, names: Sequence[str]) -> None:
        super().__init__(data, scenario)
        self._names, self._lookup = names, data.lookup_value

    def restart(self) -> None:
        super().restart()
        self._values = list(map(self._lookup, self._names))
        self._at_rest: tuple[float, bool] | None = None  # The result of a frame with no change.

    def update(self) -> tuple[float, bool]:
        values = list(map(self._lookup, self._names))
        if values != self._values:
            self._values, self._at_rest = values, None
            return super().update()
        if self._at_rest is None:
            self._at_rest = super().update()
        return self._at_rest

    def history(self) -> bytes:
        return b""

    def restore(self, history: bytes) -> None:
        self.restart()


class ScriptScorer(Scorer):
    """Runs the Lua on a second `GameData`, which has no memory and is told each variable's value.

    stable-retro cannot save a script's own variables. So the values of every frame are kept, and
    `restore` runs the script over them again.
    """

    def __init__(self, data: Any, scenario: Path, names: Sequence[str]) -> None:
        super().__init__(data, scenario)
        self._names, self._lookup = names, data.lookup_value

    def restart(self) -> None:
        self._load(list(map(self._lookup, self._names)))
        self.update()

    def update(self) -> tuple[float, bool]:
        values = list(map(self._lookup, self._names))
        self._history.fromlist(values)
        self._run(values)
        return self._script.current_reward(), self._script.is_done()

    def script_variables(self) -> dict[str, int]:
        return dict(self._script.lookup_all())

    def history(self) -> bytes:
        return self._history.tobytes()

    def restore(self, history: bytes) -> None:
        frames = np.frombuffer(history, np.int64).reshape(-1, len(self._names))
        self._load(frames[0].tolist())
        # Searches restore all the time, so this is `_run` with the changes found beforehand.
        set_value, run, names = self._script.set_value, self._script.update_ram, self._names
        times, columns = np.nonzero(np.diff(frames, axis=0))
        changes = zip(
            (times + 1).tolist(), columns.tolist(), frames[times + 1, columns].tolist(), strict=True
        )
        played = 0
        for time, column, value in changes:
            while played < time:
                run()
                played += 1
            set_value(names[column], value)
        for _ in range(played, len(frames)):
            run()
        self._values = frames[-1].tolist()
        self._history.frombytes(history)

    def _load(self, values: list[int]) -> None:
        # A new object, since `reset` would clear the values before the script's first line runs.
        self._script = stable_retro.data.GameData()
        for name, value in zip(self._names, values, strict=True):
            self._script.set_value(name, value)
        self._script.load(None, str(self._scenario))
        self._values, self._history = values, array("q")

    def _run(self, values: list[int]) -> None:
        if values != self._values:
            for name, old, new in zip(self._names, self._values, values, strict=True):
                if new != old:
                    self._script.set_value(name, new)
            self._values = values
        self._run_scenario(self._script)


def quickest_scorer(data: Any, scenario: Path) -> Scorer:
    """A shortcut if the scenario allows one, and else stable-retro's own way."""
    rules, lua = read_scenario(scenario)
    readable = data.list_variables().keys() & data.lookup_all().keys()
    is_all_lua = rules.pay.script and rules.done and rules.done.script
    if not rules.scripts:
        names = set(rules.variables)
        if names <= readable:
            return VariableScorer(data, scenario, sorted(names))
    elif is_all_lua and (names := _only_reads(lua, readable)):
        return ScriptScorer(data, scenario, sorted(names))
    return Scorer(data, scenario)


def _only_reads(lua: str, variables: set[str]) -> set[str]:
    """The variables that a script reads, if `data.name` is all that it does with the memory."""
    code = lua_code(lua)
    # Sonic's scripts hand `data` to a function that calls it `data` too.
    for function in re.findall(r"\bfunction\s+(\w+)\s*\(\s*data\s*\)", code):
        code = re.sub(rf"\b{function}\s*\(\s*data\s*\)", f"{function}()", code)
    if _INDIRECT.search(code) or re.search(r"\bdata\b(?!\s*\.\s*\w)", code):
        return set()
    names = variables.intersection(re.findall(r"\bdata\s*\.\s*(\w+)", code))
    assignments = (rf"\bdata\s*\.\s*{name}\s*(,[^=\n]*)?(?<![<>~=])=(?!=)" for name in names)
    return set() if any(re.search(pattern, code) for pattern in assignments) else names
