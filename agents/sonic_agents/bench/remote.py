"""What gym-remote costs: the `random` agent in this process, and over a socket."""

import subprocess
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import harmonic_mean

from sonic_agents.contest.contestant import ContestantEnv, run_agent
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.contest.server import listen, serve
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.games.catalog import Level
from sonic_agents.machine.processes import module_command
from sonic_agents.runs.resolving import resolve

_WAIT_SECONDS = 60
_TURNS = 4


def random_speeds(level: Level, steps: int) -> dict[str, float]:
    """In short turns: the difference is smaller than a shared machine's drift."""
    turn = steps // _TURNS + 2
    pairs = [(in_process_speed(level, turn), socket_speed(level, turn)) for _ in range(_TURNS)]
    local, remote = (harmonic_mean(speeds) for speeds in zip(*pairs, strict=True))
    return {"random_in_process": local, "random_over_socket": remote}


def in_process_speed(level: Level, steps: int) -> float:
    with closing(Referee(ContestEnv(level), Budget(steps), seed=0)) as referee:
        run_agent("random", resolve("random", []), ContestantEnv(referee))
        return referee.steps / referee.seconds


def socket_speed(level: Level, steps: int) -> float:
    """The same episodes, with the agent in another process."""
    play = [*module_command("sonic_agents"), "play", "random", "--quiet", "--socket-dir"]
    with (
        closing(Referee(ContestEnv(level), Budget(steps), seed=0)) as referee,
        tempfile.TemporaryDirectory() as folder,
        listen(Path(folder)) as listener,
        subprocess.Popen([*play, folder]),
    ):
        serve(referee, listener, Path(folder), _WAIT_SECONDS)
        return referee.steps / referee.seconds
