"""What an agent is. The package's own agents and a user's are the same kind of thing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

import gymnasium as gym
import numpy as np

from sonic_agents.config.learner import AgentConfig
from sonic_agents.config.sections import Config
from sonic_agents.config.values import Layer
from sonic_agents.machine.memory import MemoryNeeds

Arrays = Mapping[str, np.ndarray]
Groups = Mapping[str, Arrays]  # Named arrays under `weights`, `adam` and so on.
Figures = Mapping[str, float]  # Numbers to log, such as a loss.
Kind = Literal["learner", "planner", "scripted"]


class Transition(NamedTuple):
    """One decision, and what came of it. An observation is (height, width, channels) of bytes."""

    observation: np.ndarray
    action: int
    reward: float  # As `env_params` shapes and scales it, with any bonus.
    next_observation: np.ndarray
    terminated: bool  # The game ended the episode.
    truncated: bool  # A time limit did, so the next observation still has a value.


class Actor(Protocol):
    """The part of an agent that plays."""

    def reset(self) -> None:
        """An episode begins."""

    def act(self, observation: np.ndarray) -> Any:
        """Choose an action."""


class Stateful(Protocol):
    """The part of an agent that a checkpoint holds."""

    def get_state(self) -> Groups:
        """Copies of all that a resume needs. What playing needs goes in the group `weights`."""

    def set_state(self, groups: Groups) -> None:
        """Any group but `weights` may be missing, as it is in an export."""


class Player(Actor, Stateful, Protocol):
    """An agent that plays from a checkpoint, and leaves the learning to its `Trainer`."""


class Agent(Player, Protocol):
    """The default loops call `reset`, and then `act` and `observe` until the episode ends."""

    def observe(self, transition: Transition) -> Figures | None:
        """Learn from the last action. A frozen agent is never asked to."""


class Trainer(Protocol):
    """What every algorithm has in training: a state, and an update that changes it."""

    @property
    def state(self) -> Stateful:
        """All that a checkpoint holds."""

    def update(self) -> Figures:
        """Take steps, count them with `run.advance`, learn, and return figures to log."""


class Setup(NamedTuple):
    """What an agent is made for."""

    observation_shape: tuple[int, int, int]  # (height, width, channels)
    actions: int  # How many there are to choose from.
    seed: int
    steps: int = 0  # Of the game, that the run has already taken.
    threads: int = 1  # For a large update. The loops give torch one, which is best for acting.


@dataclass(frozen=True)
class AgentSpec:
    """An agent, as the commands know it. `AgentSpec(make=MyAgent)` trains, resumes and plays."""

    make: Callable[[Any, Setup], Player] | None = None
    """`make(config, setup)` returns a new agent. A scripted agent may have only `play`."""
    config: type[Config] = AgentConfig
    """The class of its config."""
    defaults: Layer = field(default_factory=dict)
    """Config values by section and key, which override its presets."""
    train: Callable[[Any, Any], None] | None = None
    """`train(config, run)` takes the place of the default training, an episode at a time."""
    play: Callable[[gym.Env, Any, Sequence[Path]], None] | None = None
    """`play(env, config, checkpoints)` takes the place of the default play at test time."""
    memory: Callable[[Any, bool], MemoryNeeds] = lambda config, training: MemoryNeeds(training)
    """`memory(config, training)` says what it needs of the machine."""
    check: Callable[[Any], None] = lambda config: None
    """`check(config)` may raise `UserError`, before anything is written."""
    tasks: Mapping[str, Any] = field(default_factory=dict)
    """What workers can run for it, by name: functions, or their `module:name`."""
    family: str | None = None
    """Agents of one family read each other's checkpoints, and share the preset of that name."""
    prior: str | tuple[str, ...] | None = None
    """For a planner: the agents whose families' checkpoints it can consult."""
    episodes_to_show: int = 1
    """`record` keeps the best of so many episodes. With more than one, the agent learns in them."""
    variants: Callable[[Any], Mapping[str, Config]] = lambda config: {}
    """`variants(config)` gives ways to play, by title, which `record` shows side by side."""
    imagine: Callable[[Any, np.ndarray, Sequence[int]], np.ndarray] | None = None
    """`imagine(agent, observations, actions)` predicts what follows, and `report` shows it.

    The first actions lie between the observations. It returns a picture for each later action, as
    bytes with an observation's channels, at any size.
    """
    kind: Kind | None = None
    """A `learner` trains. A `planner` does not, but may consult a `prior`. `scripted` only plays.

    By default, an agent is a learner if it has a `train`, or if `make` could give an `observe`.
    """

    @property
    def trains(self) -> bool:
        if self.kind:
            return self.kind == "learner"
        only_plays = isinstance(self.make, type) and not hasattr(self.make, "observe")
        return bool(self.train or (self.make and not only_plays))

    @property
    def takes_checkpoints(self) -> bool:
        return self.trains or bool(self.prior)
