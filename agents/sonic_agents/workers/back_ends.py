"""The one place that picks a pool's back end."""

import importlib.util
from collections.abc import Iterable

from sonic_agents.config.workers import Address, PoolParams
from sonic_agents.errors import UserError
from sonic_agents.workers.needs import needs_of
from sonic_agents.workers.pool import Pool


def check_back_end(params: PoolParams) -> None:
    """Refuse a pool that cannot be opened here, before a run folder is made."""
    if str(params.workers).startswith("ray:") and importlib.util.find_spec("ray") is None:
        raise UserError("--workers ray://... needs Ray: pip install 'ray[client]'")
    if str(params.workers).startswith("pyro:"):
        from sonic_agents.workers.pyro.credentials import Credentials

        Credentials.from_environment()


def open_pool(params: PoolParams, games: Iterable[str], most: int) -> Pool:
    """The pool that `params.workers` names, for tasks on `games`, up to `most` at a time."""
    scheme, _, place = str(params.workers).partition("://")
    if scheme == "pyro":
        from sonic_agents.workers.pyro.client import PyroPool

        return PyroPool(params, Address.parse(place), needs_of(games))
    if scheme == "ray":
        from sonic_agents.workers.ray_pool import RayPool

        return RayPool(params, place, needs_of(games))
    from sonic_agents.workers.local import LocalPool

    return LocalPool(params, params.local_workers(most))
