"""The config keys of every agent that learns, and the config of a user's own."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from sonic_agents.config.ignoring import TEST_TIME_ONLY, TRAINING_ONLY, Reasons, because
from sonic_agents.config.sections import Config, OwnConfig, TrainParams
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

    # The groups of the agent's state that an update changes.
    learnt_groups: ClassVar[tuple[str, ...]] = ("weights",)

    def time_spent(self, seconds: float) -> float:
        return seconds / self.max_seconds if self.max_seconds else 0.0


class LearnerConfig(Config):
    train_params: LearnerParams

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        if not params.weights_path:
            found |= because("there is no --checkpoint to take them from", "adam_stats")
        if training:
            return found | because(TEST_TIME_ONLY, "weights_choose_eps")
        found |= because(TRAINING_ONLY, "max_seconds log_interval save_interval")
        if isinstance(params, PoolParams):
            found |= because(TRAINING_ONLY, PoolParams.model_fields)
        if len(params.weights_path) < 2:
            found |= because("it is for a choice among several checkpoints", "weights_choose_eps")
        if params.frozen:
            found |= because("a frozen agent does not learn", "adam_stats")
        return found


class AgentParams(LearnerParams, PoolParams):
    """Subclass it, to give your own agent keys with types and defaults."""

    workers: Workers | None = None  # type: ignore[assignment]
    """Workers that play the episodes for the agent to learn from. With `null`, it plays them
    itself."""
    episodes_per_round: Annotated[Count, Field(le=1024)] = 4
    """With workers, the episodes that are played with one copy of the agent's state."""


class AgentConfig(OwnConfig, LearnerConfig):
    """A checkpoint carries the keys that a subclass adds, and `agent_params`, as its defaults."""

    train_params: AgentParams = AgentParams()

    def ignored(self, training: bool) -> Reasons:
        found = super().ignored(training)
        if not training:
            return found | because(TRAINING_ONLY, "episodes_per_round")
        if self.train_params.workers is None:
            keys = {"episodes_per_round", *PoolParams.model_fields} - {"workers"}
            found |= because("there are no --workers", keys)
        return found

    def checkpoint_settings(self) -> Layer:
        settings, values = super().checkpoint_settings(), self.model_dump(mode="json")
        own = {k: v for k, v in values["train_params"].items() if k not in AgentParams.model_fields}
        settings["train_params"] = own | settings.get("train_params", {})
        return settings | {"agent_params": values["agent_params"]}
