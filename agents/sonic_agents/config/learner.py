"""The config keys of every agent that learns, and the config of a user's own."""

from typing import Annotated, Literal

from pydantic import Field

from sonic_agents.config.sections import OwnConfig, TrainParams
from sonic_agents.config.values import Count, Layer, Positive, Whole
from sonic_agents.config.workers import PoolParams, Workers

AdamStats = Literal["all", "weight_stats", "none"]


class LearnerParams(TrainParams):
    max_seconds: Positive | None = None
    """Training also ends after this much time, less any for which the run was stopped. A linear
    rate falls to 0 by then. A run that ends so cannot be repeated exactly."""
    log_interval: Count = 10
    """The training iterations between rows of progress.csv. An iteration is a rollout and its
    epochs for PPO, DIAYN and DADS, `round_steps` steps for Rainbow, a generation for evolution, and
    an episode for the actor-critic, Dreamer, MB-MPO and your own agents."""
    save_interval: Whole = 50
    """The iterations between checkpoints. With 0, it saves only at the end or on a stop."""
    weights_choose_eps: Count = 5
    """The episodes that each of several checkpoints plays before the choice."""
    adam_stats: AdamStats = "all"
    """What Adam takes from a checkpoint that it starts from: `all`, `weight_stats` (the moments,
    but not the step count) or `none`. It never takes the learning rate."""
    threads: Annotated[Whole, Field(le=1024)] = 0
    """torch's threads. 0 means every core in training, and one at test time."""

    def time_spent(self, seconds: float) -> float:
        return seconds / self.max_seconds if self.max_seconds else 0.0


class AgentParams(LearnerParams, PoolParams):
    """Subclass it, to give your own agent keys with types and defaults."""

    workers: Workers | None = None  # type: ignore[assignment]
    """Workers that play the episodes for the agent to learn from. With `null`, it plays them
    itself."""
    episodes_per_round: Annotated[Count, Field(le=1024)] = 4
    """With workers, the episodes that are played with one copy of the agent's state."""


class AgentConfig(OwnConfig):
    """A checkpoint carries the keys that a subclass adds, and `agent_params`, as its defaults."""

    train_params: AgentParams = AgentParams()

    def checkpoint_settings(self) -> Layer:
        settings, values = super().checkpoint_settings(), self.model_dump(mode="json")
        own = {k: v for k, v in values["train_params"].items() if k not in AgentParams.model_fields}
        settings["train_params"] = own | settings.get("train_params", {})
        return settings | {"agent_params": values["agent_params"]}
