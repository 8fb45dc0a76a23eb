"""Whether this machine can hold a replay buffer."""

from sonic_agents.errors import UserError
from sonic_agents.networks import limits
from sonic_agents.rainbow.config import RainbowConfig
from sonic_agents.rainbow.replay import bytes_per_slot


def check(config: RainbowConfig, copies: int = 1) -> None:
    """Refuse a buffer that cannot fit, and say what size would."""
    limits.check(config)
    params, slot, free = (
        config.train_params,
        bytes_per_slot(config.env_params),
        limits.free_memory(),
    )
    room = free // copies - limits.LEARNER_BYTES - params.n_envs * limits.EMULATOR_BYTES
    if params.frozen or params.buffer_size * slot <= room:
        return
    fits = room // slot // 1000 * 1000
    advice = f"Set train_params.buffer_size to {fits} or less" if fits > 0 else "Free some memory"
    raise UserError(
        f"A replay buffer of {params.buffer_size:,} needs {params.buffer_size * slot / 2**30:,.1f} "
        f"GiB{f' in each of {copies} jobs' * (copies > 1)}, and this machine has "
        f"{free / 2**30:,.1f} free in all. {advice}{', or lower --jobs' * (copies > 1)}."
    )
