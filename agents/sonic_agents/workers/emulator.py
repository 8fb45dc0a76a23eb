"""A worker's one emulator, kept open between tasks."""

from sonic_agents.envs.contest import ContestEnv
from sonic_agents.games.catalog import Level

_open: list[ContestEnv] = []


def game_at(level: Level, max_episode_steps: int) -> ContestEnv:
    """Once it is reset with a seed, it plays as a new one would. Do not close it."""
    if _open and _open[0].level.game != level.game:
        _open.pop().close()
    if not _open:
        _open.append(ContestEnv(level))
    _open[0].level, _open[0].max_episode_steps = level, max_episode_steps
    return _open[0]
