"""The words in which a config says which of its keys change nothing. See `Config.ignored`."""

from collections.abc import Iterable

Reasons = dict[str, str]  # By `section.key`.

TRAINING_ONLY = "only training reads it"
TEST_TIME_ONLY = "only `evaluate` and `play` read it"
ON_THE_CPU = "this agent runs on the CPU"

# Keys of `env_params`.
BONUS_KEYS = "exp_type exp_const"
REWARD_KEYS = (
    "backtracking progress_weight retreat_cost step_cost death_cost scale_rew reward_scale"
)


def because(reason: str, keys: str | Iterable[str], section: str = "train_params") -> Reasons:
    """One reason for several keys, which may be one text with spaces between them."""
    names = keys.split() if isinstance(keys, str) else keys
    return {f"{section}.{name}": reason for name in names}
