"""`sonic_agents.load_agent`."""

from contextlib import nullcontext, suppress
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from greenlet import getcurrent, greenlet

from sonic_agents import registry
from sonic_agents.agent import Player
from sonic_agents.api.inputs import agent_of, config_sources, playing_config
from sonic_agents.config.arguments import Name, Seed, Settings, Text, checked
from sonic_agents.config.sections import Config
from sonic_agents.envs.pads import Buttons
from sonic_agents.envs.wrappers import Reset, Step, wrap
from sonic_agents.errors import ArgumentError, UserError
from sonic_agents.games.catalog import Catalog
from sonic_agents.games.controls import controls_of_game
from sonic_agents.games.rules import BUTTONS, SONICS_CONTROLS, Controls
from sonic_agents.loops.agent_factory import make_frozen
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.imports import references_in
from sonic_agents.machine.reloading import reload_edited, remember
from sonic_agents.machine.seeding import keeping_random_state, seed_globals
from sonic_agents.machine.threads import threads
from sonic_agents.runs.checkpoints import load_checkpoint


class _GameFacts(NamedTuple):
    """What a referee would say of the game. The defaults are the contest's."""

    buttons: Buttons = BUTTONS
    controls: Controls = SONICS_CONTROLS
    pays_distance: bool = True


class _Relay(gym.Env):
    """A game whose frames come from the caller of `act`. A step waits for the next of them."""

    def __init__(self, frame: np.ndarray, game: _GameFacts) -> None:
        self.observation_space = gym.spaces.Box(0, 255, frame.shape, np.uint8)
        self.action_space, self._first = gym.spaces.MultiBinary(len(game.buttons)), frame
        self.buttons, self.controls, self.pays_distance = game

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Reset:
        return self._first, {}

    def step(self, action: Any) -> Step:
        caller = getcurrent().parent
        assert caller is not None
        self._first, reward = caller.switch(action)
        return self._first, reward, False, False, {}


class LoadedAgent:
    """A frozen agent that takes the game's own frames, and gives the buttons to press.

    Attributes:
        agent: the agent itself, which takes observations as `config.env_params` shapes them.
        config: its config, with the checkpoint's settings.
    """

    def __init__(self, agent: Player, config: Config, game: _GameFacts) -> None:
        self.agent, self.config, self._game = agent, config, game
        self._episode: greenlet | None = None
        self._seeds = np.random.default_rng([config.train_params.seed, 4])

    def reset(self) -> None:
        """Call this when an episode begins."""
        self._episode = None

    def act(self, frame: np.ndarray, reward: float = 0.0) -> np.ndarray:
        """Call this at every step. Only a wrapper of your own could need the last `reward`."""
        frame = np.asarray(frame)
        if frame.dtype != np.uint8 or frame.ndim != 3 or frame.shape[2] != 3:
            raise ArgumentError(
                "act takes one of the game's frames, as (height, width, 3) of uint8, but this is "
                f"{frame.shape} of {frame.dtype}."
            )
        if not self._episode:
            # The wrappers expect to call the game, and here the game's caller calls them. So they
            # run as a coroutine, which makes the actions those that `evaluate --frozen` takes.
            self._episode = greenlet(self._play)
        with threads(1), keeping_random_state():
            seed_globals(int(self._seeds.integers(2**32)))
            pad: np.ndarray = self._episode.switch(frame, float(reward))
        return pad

    def _play(self, frame: np.ndarray, reward: float) -> None:
        env = wrap(_Relay(frame, self._game), self.config.env_params)
        while True:  # Only a wrapper of the user's can end an episode here.
            play_episode(self.agent, env)


@checked
def load_agent(
    checkpoint: Name,
    agent: Text | None = None,
    *,
    game: Text | None = None,
    seed: Seed = 0,
    device: Text | None = None,
    settings: Settings = (),
) -> LoadedAgent:
    """A checkpoint's agent, with the frame settings and the actions that it trained with.

    Args:
        checkpoint: a file, a run folder, or `practice` for the one that ships with the package.
        agent: needed only if the checkpoint is of your own `module:SPEC`.
        game: whose pad to press. The default is the first game that the checkpoint trained on.
        seed: the same seed gives the same buttons. The global random numbers are left alone.
        settings: config values. An encoder or wrappers of your own must be named here again.
    """
    reload_edited()
    agent = agent or agent_of(checkpoint)
    spec = registry.find_agent(agent)
    if spec.make is None:
        raise UserError(f"{agent} cannot be loaded, since its AgentSpec has no `make`.")
    sources = config_sources(
        agent, (), settings, checkpoint=checkpoint, seed=seed, device=device, frozen=True
    )
    config = playing_config(agent, sources)
    loaded = load_checkpoint(config.train_params.checkpoints[0])
    facts = _GameFacts()
    if name := game or next((level.game for level in loaded.description.levels), None):
        # An image has no emulator, and then the pad and the reward are the contest's.
        with nullcontext() if game else suppress(UserError):
            entry = Catalog().game(name)
            facts = _GameFacts(entry.console.buttons, controls_of_game(entry))
            if config.env_params.wrappers:  # Nothing else here sees the reward.
                facts = facts._replace(pays_distance=entry.reward_kind().is_distance)
    player = make_frozen(spec, config, loaded.groups, seed)
    remember(references_in([agent, config.model_dump(mode="json")]))
    return LoadedAgent(player, config, facts)
