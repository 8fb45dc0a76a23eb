"""Whether this machine can run an agent. The checks come before anything is written or started."""

import logging
import sys
from collections.abc import Sequence

from sonic_agents import registry
from sonic_agents.agent import AgentSpec
from sonic_agents.config.learner import LearnerParams
from sonic_agents.config.network import NetworkParams
from sonic_agents.config.sections import Config
from sonic_agents.config.workers import PoolParams
from sonic_agents.envs.pads import check_actions
from sonic_agents.envs.spaces import spaces_of
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Game
from sonic_agents.games.controls import announced_controls
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.loops.agent_factory import make_agent
from sonic_agents.machine.imports import is_reference, references_in, require_arguments
from sonic_agents.machine.memory import MemoryNeeds, check_memory, most_copies
from sonic_agents.machine.processes import available_cores
from sonic_agents.machine.reloading import remember
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.workers.back_ends import check_back_end

logger = logging.getLogger(__name__)

MAX_JOBS = 256


def check_agent(agent: str, config: Config, copies: int = 1, training: bool = False) -> None:
    spec, params = registry.find_agent(agent), config.train_params
    shape = spaces_of(config.env_params).observation_shape
    if isinstance(params, NetworkParams):
        from sonic_agents.machine import device as hardware  # Not every agent has torch.
        from sonic_agents.networks.encoders import OwnEncoder

        hardware.use_bfloat16(params.precision, hardware.choose_device(params.device))
        if is_reference(params.cnn):
            OwnEncoder(params.cnn, shape)
    if (spec.trains or spec.make) and not isinstance(params, LearnerParams):
        raise UserError(f"The config of {agent} should be a subclass of AgentConfig.")
    if spec.make:
        require_arguments(spec.make, 2, f"The agent of {agent} is made as make(config, setup)")
    if training and isinstance(params, PoolParams):
        check_back_end(params)
    spec.check(config)
    remember(references_in([agent, config.model_dump(mode="json")]))
    if spec.trains:
        check_memory(_memory_needs(spec, config, training), params, copies)


def _memory_needs(spec: AgentSpec, config: Config, training: bool) -> MemoryNeeds:
    needs, params = spec.memory(config, training), config.train_params
    if not isinstance(params, NetworkParams) or _ignores_device(config, training):
        return needs
    from sonic_agents.machine.device import choose_device

    return needs._replace(on_gpu=choose_device(params.device).type == "cuda")


def _ignores_device(config: Config, training: bool) -> bool:
    return "train_params.device" in config.ignored(training)


def check_loads(agent: str, config: Config) -> None:
    """For an agent that will run on another machine: that it can be made, and takes its weights."""
    spec, on_cpu = registry.find_agent(agent), config.changed("train_params", device="cpu")
    spaces_of(config.env_params)
    spec.check(on_cpu)
    if spec.make:
        agent_itself = make_agent(
            spec, on_cpu.changed("train_params", frozen=True, precision="auto"), 0
        )
        for path in config.train_params.checkpoints:
            agent_itself.set_state(load_checkpoint(path).groups)


def uses_torch(config: Config) -> bool:
    """Call it once the agent's module has been imported. A user's may reach torch through ours."""
    return isinstance(config.train_params, NetworkParams) or "torch" in sys.modules


def check_games(games: Sequence[Game], player: tuple[str, Config] | None = None) -> None:
    """Before play: refuse buttons that a pad lacks, and warn of whatever is not as it seems."""
    if player and ((spec := registry.find_agent(player[0])).make or spec.takes_checkpoints):
        check_actions(player[1].actions, games)
    elif player:
        for game in games:
            announced_controls(game)
    for game in games:
        warn_of_changes(game)


def plan_jobs(agent: str, config: Config, wanted: int | None, trials: int) -> tuple[int, list[str]]:
    """How many trials to run at once, and for an agent with a network, the device of each.

    By default there is one for each core, or as many as fit in memory if that is fewer.
    """
    spec, jobs = registry.find_agent(agent), min(wanted or available_cores(), MAX_JOBS, trials)
    if not spec.trains:
        return jobs, []
    if not wanted and 0 < (most := most_copies(_memory_needs(spec, config, False))) < jobs:
        logger.info("The free memory holds %d of %d jobs at once.", most, jobs)
        jobs = most
    if not uses_torch(config):
        return jobs, []
    if _ignores_device(config, training=False):
        return jobs, ["cpu"] * jobs
    from sonic_agents.machine.gpus import job_devices

    devices = job_devices(config.train_params.device, jobs)
    if "cpu" not in devices and len(set(devices)) < len(devices):
        logger.info("Jobs that share a GPU wait for each other, so --device cpu may be faster.")
    return len(devices), devices
