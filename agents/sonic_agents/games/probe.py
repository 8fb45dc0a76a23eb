"""A program that tries a scenario out. `probing` runs it, with a folder that holds job.json.

It needs a process of its own, because stable-retro has one emulator and one Lua interpreter in a
process, and a game may be using them. To start quickly it imports only the standard library and
stable-retro's compiled module.
"""

import importlib.machinery
import importlib.util
import json
import math
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

Values = dict[str, int]

_LUA_ERRORS = (RuntimeError, ValueError, IndexError)
_FARTHEST = 1 << 20  # Pixels. No level is longer.
_STRIDE = 0.01  # Of the way so far, so that a walk is short however long the level is.
_SOME_WAY = 40  # Pixels. Every level is longer.
_RANDOM_FRAMES = 300
# stable-retro drops a script that fails to load, in silence. This loads each again, to say why.
_LOADER = """
function load_scripts()
  for _, path in ipairs({%s}) do assert(loadfile(path))() end
  for _, name in ipairs({%s}) do
    if type(_G[name]) ~= "function" then
      error("its scripts define no global function " .. name, 0)
    end
  end
end
function call_functions()
  load_scripts()
  for _, name in ipairs({%s}) do
    local kind = type(_G[name]())
    if kind ~= "number" and kind ~= "boolean" and kind ~= "nil" then
      error(name .. " returns a " .. kind .. ", which counts as 0 or false", 0)
    end
  end
end
"""


class Episode:
    """The scenario on made-up values of the variables, with no console behind them."""

    def __init__(self, retro: Any, job: dict[str, Any], start: Values) -> None:
        self._data, self._rates = retro.GameDataGlue(), job["rates"]
        self.values, self.total, self.is_done = dict(start), 0.0, False
        for name, value in start.items():
            self._data.set_value(name, value)
        self._data.load(None, job["scenario"])
        self.step({})
        self.total = 0.0  # The first frame is the reset's.

    def step(self, changes: Values) -> float:
        reward = 0.0
        for name, value in changes.items():
            if name in self._rates:  # With no memory, stable-retro sees no variable change.
                change = value - self.values[name]
                reward += change * self._rates[name][change < 0]
            self._data.set_value(name, value)
            self.values[name] = value
        self._data.update_ram()
        reward += self._data.current_reward()
        self.total, self.is_done = self.total + reward, self._data.is_done()
        return reward

    def move(self, name: str, pixels: int) -> float:
        return self.step({name: self.values[name] + pixels})

    def wait(self, frames: int) -> None:
        paid, update = self._data.total_reward(), self._data.update_ram
        for _ in range(frames):
            update()
        self.total += self._data.total_reward() - paid


def walk(episode: Episode, name: str, direction: int) -> dict[str, Any]:
    """Move one variable until the episode ends."""
    way, rewards = 0, [0.0]
    while way < _FARTHEST and not episode.is_done:
        stride = max(1, int(way * _STRIDE))
        way += stride
        rewards.append(episode.move(name, direction * stride))
    return {
        "total": episode.total,
        "last": rewards[-1],
        "least": min(rewards),
        "ends": episode.is_done,
    }


def is_only_pay(episode: Episode, name: str, direction: int, job: dict[str, Any]) -> bool:
    """Whether going back costs just what going on paid, and nothing else pays or costs."""
    half = direction * _SOME_WAY // 2
    first, second = episode.move(name, half), episode.move(name, half)
    if not math.isclose(episode.move(name, -half), -second, rel_tol=1e-4) or first <= 0:
        return False
    total, rest = episode.total, dict(episode.values)
    episode.wait(job["frames"])
    for changes in _disturbances(rest, name, job):
        with suppress(*_LUA_ERRORS):  # Such as a zone that does not exist.
            if episode.step(changes):
                return False
    return episode.total == total


def _disturbances(rest: Values, position: str, job: dict[str, Any]) -> Iterator[Values]:
    """Each other variable takes each value that the script may test for. Then all do at once."""
    others = [name for name in job["used"] if name != position and name not in job["places"]]
    near = {name: [rest[name] - 1, rest[name] + 1, 0, 1] for name in others}
    for name in others:
        for value in (*near[name], *job["numbers"]):
            yield {name: value}
            yield {name: rest[name]}
    rng = random.Random(0)
    for _ in range(_RANDOM_FRAMES):
        yield {name: rng.choice(near[name] + job["numbers"][:8]) for name in others}


def try_positions(retro: Any, job: dict[str, Any], start: Values) -> list[dict[str, Any]]:
    """What happens along each variable that pays as it moves."""
    found = []
    for name in job["used"]:
        for direction in 1, -1:
            with suppress(*_LUA_ERRORS):
                episode = Episode(retro, job, start)
                if not episode.is_done and episode.move(name, direction * _SOME_WAY) > 0:
                    result = walk(Episode(retro, job, start), name, direction)
                    alone = is_only_pay(Episode(retro, job, start), name, direction, job)
                    found.append({"name": name, "is_only_pay": alone, **result})
    return found


def made_up_starts(names: list[str], used: list[str]) -> Iterator[Values]:
    """For a game with no ROM or state. One variable may be a level's end, and another the lives."""
    zeros = dict.fromkeys(names, 0)
    for lives in zeros, *({**zeros, name: 3} for name in used):
        yield lives
        yield from ({**lives, name: 5000} for name in used)


def lua_error(data: Any, job: dict[str, Any], function: str) -> str | None:
    def listed(texts: list[str]) -> str:
        return ", ".join(f"[==[{text}]==]" for text in texts)

    folder, functions = Path(job["folder"]), listed(job["functions"])
    loader = _LOADER % (listed(job["scripts"]), functions, functions)
    (folder / "loader.lua").write_text(loader, "utf-8")
    rules = {"done": {"script": f"lua:{function}"}, "scripts": ["loader.lua"]}
    (folder / "loader.json").write_text(json.dumps(rules))
    data.load(None, str(folder / "loader.json"))
    try:
        data.update_ram()
    except ValueError as error:
        return f"it uses {error}, which data.json lacks"
    except _LUA_ERRORS as error:
        return str(error).removeprefix("Lua call failed: ").replace(f"{folder}/loader.lua:3: ", "")
    return None


def look_at_console(retro: Any, job: dict[str, Any]) -> dict[str, Any]:
    core, data = retro.RetroEmulator(job["rom"]), retro.GameDataGlue()
    core.configure_data(data)
    core.step()
    state = Path(job["folder"], "0.state").read_bytes()
    has_started = not state or core.set_state(state)
    core.step()
    data.load(job["data"], None)
    found = {
        "ram": [[start, start + len(block)] for start, block in data.memory.blocks.items()],
        "screen": core.get_resolution(),
        "start": data.lookup_all() if has_started else None,
    }
    if has_started and (job["scripts"] or job["functions"]):
        found["lua_error"] = lua_error(data, job, "call_functions")
    del data  # It points into the core's memory.
    return found


def try_states(retro: Any, job: dict[str, Any]) -> dict[str, Any]:
    core = retro.RetroEmulator(job["rom"])
    core.step()
    paths = (Path(job["folder"], f"{number}.state") for number in range(job["only_states"]))
    return {"all_load": all(core.set_state(path.read_bytes()) for path in paths)}


def load_retro(folder: Path) -> Any:
    spec = importlib.machinery.PathFinder.find_spec("_retro", [str(folder)])
    assert spec is not None and spec.loader is not None
    retro = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(retro)
    retro.core_path(str(folder / "cores"))
    for path in (folder / "cores").glob("*.json"):
        retro.RetroEmulator.load_core_info(path.read_text("utf-8"))
    return retro


def try_scenario(retro: Any, job: dict[str, Any]) -> dict[str, Any]:
    folder = Path(job["folder"])
    found = look_at_console(retro, job) if job["rom"] else {}
    starts = [found["start"]] if found.get("start") else []
    if not (starts and (folder / "0.state").stat().st_size):
        starts += made_up_starts(job["names"], job["used"])
    tries = (try_positions(retro, job, start) for start in starts)
    return {**found, "positions": next(filter(None, tries), [])}


def main(folder: Path) -> None:
    job = {**json.loads((folder / "job.json").read_bytes()), "folder": str(folder)}
    found = (try_states if "only_states" in job else try_scenario)(
        load_retro(Path(job["retro"])), job
    )
    (folder / "found.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
