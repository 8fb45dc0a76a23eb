"""A worker's task: one episode in which every decision is a tree search over save states."""

import copy
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.alphazero.config import AlphaZeroConfig, AlphaZeroParams
from sonic_agents.algorithms.alphazero.tree import Node, Search, lambda_returns
from sonic_agents.envs.wrappers import wrap
from sonic_agents.machine.seeding import seed_globals
from sonic_agents.machine.threads import threads
from sonic_agents.networks.state import set_weights
from sonic_agents.ppo.policy import make_policy
from sonic_agents.ppo.student import Examples
from sonic_agents.workers.emulator import Arguments, Output, on_emulator

Network = Callable[[np.ndarray], tuple[np.ndarray, float]]  # From an observation: logits, value.


class _State(NamedTuple):
    env: gym.Env  # Its own copy of the wrappers, around the one game.
    snapshot: Any
    observation: np.ndarray
    score: float
    length: int


class EmulatorModel:
    """The game itself as the search's model. `steps` counts all that it has played."""

    def __init__(self, env: gym.Env, network: Network) -> None:
        self._env, self._network, self.steps = env, network, 0
        self._game: Any = env.unwrapped
        self._at: Any = None  # The snapshot at which the game stands.

    def root(self, seed: int) -> Node:
        observation, _ = self._env.reset(seed=seed)
        self._at = self._game.clone_state()
        return Node(_State(self._env, self._at, observation, 0.0, 0), *self._network(observation))

    def expand(self, node: Node, action: int) -> Node:
        if node.state.snapshot is not self._at:
            self._game.restore_state(node.state.snapshot)
        env = _with_own_wrappers(node.state.env)
        observation, reward, terminated, truncated, info = env.step(action)
        self.steps += info["length"] - node.state.length
        self._at = self._game.clone_state()
        state = _State(env, self._at, observation, info["score"], info["length"])
        logits, value = self._network(observation)
        return Node(
            state, logits, 0.0 if terminated else value, float(reward), terminated or truncated
        )


def _with_own_wrappers(env: gym.Env) -> gym.Env:
    """Wrappers have state too, such as the last frames. The game and the spaces are not copied."""
    shared: list[Any] = [env.unwrapped]
    layer = env
    while isinstance(layer, gym.Wrapper):
        shared += [layer.observation_space, layer.action_space]
        layer = layer.env
    return copy.deepcopy(env, {id(each): each for each in shared})


def search_episode(
    model: EmulatorModel, params: AlphaZeroParams, seed: int
) -> tuple[Examples, _State]:
    """The examples, and the last state. The part of the tree under each chosen action is kept."""
    search = Search(
        model.expand,
        params.gamma,
        params.simulations,
        params.considered_actions,
        params.value_scale,
    )
    rng, node = np.random.default_rng(seed), model.root(seed)
    observations, policies, values, rewards = [], [], [], []
    best, stalled = 0.0, 0
    while not node.is_last and stalled < params.stall_decisions:
        choice = search.choose(node, rng)
        observations.append(node.state.observation)
        policies.append(choice.policy)
        values.append(choice.value)
        node = node.children[choice.action]
        rewards.append(node.reward)
        best, stalled = max(best, node.state.score), 0 if node.state.score > best else stalled + 1
    returns = lambda_returns(rewards, [*values[1:], node.value], params.gamma, params.lam)
    return Examples(np.stack(observations), np.array(policies, np.float32), returns), node.state


def _play(game: gym.Env, config: AlphaZeroConfig, weights: Arrays, arguments: Arguments) -> Output:
    policy: Any = make_policy(config.train_params, config.env_params, 0, learns=False)
    set_weights(policy, weights)
    seed_globals(arguments["seed"])

    def network(observation: np.ndarray) -> tuple[np.ndarray, float]:
        values, log_probs = policy.heads(torch.from_numpy(observation[None]))
        return log_probs[0].numpy(), values.item()

    model = EmulatorModel(wrap(game, config.env_params), network)
    with threads(1), torch.inference_mode():
        examples, last = search_episode(model, config.train_params, arguments["seed"])
    packed = np.frombuffer(zlib.compress(examples.observations.tobytes(), 1), np.uint8)
    report = {"score": last.score, "length": last.length, "steps": model.steps}
    return report, examples._replace(observations=packed)._asdict()


play = on_emulator(_play)
