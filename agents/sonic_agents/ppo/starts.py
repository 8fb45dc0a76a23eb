"""Joint PPO's curriculum, from its config and its run."""

from collections.abc import Mapping, Sequence
from typing import Any

from sonic_agents.config.starts import StartParams
from sonic_agents.envs.curriculum import Curriculum
from sonic_agents.ppo.config import PPOParams
from sonic_agents.runs.run import Run


def routes_of(run: Run) -> list[dict[str, Any]]:
    if not run.recordings:
        return []
    from sonic_agents.envs.routes import make_routes  # An agent's image has no emulator.

    routes = make_routes(run.recordings)
    run.add_trained_on(route["level"] for route in routes)
    return routes


def make_curriculum(
    params: PPOParams, levels: int, routes: Sequence[Mapping[str, Any]], seed: int
) -> Curriculum | None:
    if isinstance(params, StartParams) and params.chooses_starts:
        return Curriculum(levels, params, routes, seed)
    return None


def resume_curriculum(curriculum: Curriculum | None, run: Run) -> None:
    """Never from the checkpoint that a new run starts with, whose levels and routes were others."""
    if curriculum and run.resumed:
        curriculum.set_state(run.resumed.group("starts"))
