"""Any agent's training and play in a moment: in this process, on a toy in the emulator's place."""

import hashlib
import json
from collections import deque
from functools import cache
from unittest.mock import patch

import numpy as np

import sonic_agents
from sonic_agents import registry
from sonic_agents.algorithms.imitation import examples
from sonic_agents.api.inputs import config_sources, playing_config
from sonic_agents.config import layers
from sonic_agents.contest.contestant import ContestantEnv, run_agent
from sonic_agents.contest.referee import Budget, Referee
from sonic_agents.envs import contest, pool, pool_worker
from sonic_agents.games.catalog import Level
from sonic_agents.games.emulator import SavedGame
from sonic_agents.loops.notices import UpdateWatch
from sonic_agents.reports import curves
from sonic_agents.runs.checkpoints import flatten
from sonic_agents.runs.resolving import resolve
from support.inline import as_sent
from support.movies import LEFT, RIGHT, B, write

LEVEL = Level("Dasher-Genesis", "MeadowZone.Act1")
# An agent gets those of these keys that it has and does not ignore.
_SMALL = {
    "train_params": {
        **{"max_steps": 100, "cnn": "tiny", "n_envs": 2, "workers": 1, "precision": "float32"},
        **{"n_steps": 8, "batch_size": 4, "n_opt_epochs": 2, "round_batches": 4, "n_tasks": 2},
        **{"learning_starts": 8, "buffer_size": 24, "steps_per_update": 8, "n_step": 2},
        **{"round_steps": 32, "target_interval": 12, "epsilon_steps": 20, "round_gradients": 2},
        **{"population": 4, "virtual_batch": 4, "top_directions": 1, "n_parents": 2},
        **{"elite_episodes": 1, "behaviour_times": [2, 4], "neighbours": 1, "stall_steps": 3},
        **{"gammas": [0.5, 0.9], "rollouts": 2, "sync_interval": 1, "simulations": 4},
        **{"replay_ratio": 1, "stall_decisions": 3, "skills": 3, "skill_decisions": 4},
        **{"turn_decisions": 2, "sequence_length": 3, "decisions_per_update": 12, "horizon": 2},
        **{"imagined_starts": 4, "units": 8, "layers": 1, "decoder_channels": 2, "models": 2},
        **{"recurrent_size": 8, "latents": 2, "features": 4, "right_steps": 3, "left_steps": 2},
    },
    "env_params": {"frame_size": [32, 32], "max_episode_steps": 12, "budget": 100},
    "log": {"video": False},
}
_parse_once = cache(layers.parse_document)  # Presets would take a third of the time.
_OWN = {
    "imitation": {"train_params.movies": "toy.bk2"},
    "pathfinder": {"env_params.max_episode_steps": 1000, "env_params.budget": 2000},
    # These read some keys only in a later update or generation.
    **{
        agent: {"train_params.max_steps": 240, "env_params.budget": 240}
        for agent in ("reptile", "ns-es", "nsr-es", "reward-evolution")
    },
    "cerl": {
        **{"train_params.max_steps": 300, "train_params.population": 6},
        **{"train_params.rollouts": 6, "train_params.epsilon_steps": 100},
    },
}


class ToyEmulator:
    """Going right pays as far as a wall, going left costs, and some jumps are a death."""

    pressed = hashlib.sha256()  # Of every pad that any of them has been given.
    is_deadly = True

    def __init__(self, level, *_, **__):
        self.start(level)

    def start(self, level, state=None):
        self._level, self._pads, self._x, self._y = level, [], 0, 0

    def advance(self, pads, draw=True):
        self.pressed.update(repr(pads).encode())
        before = self._x
        for pad in pads:
            wall = 60 + self._y
            self._x = min(self._x + 3 * bool(pad & RIGHT) - 3 * bool(pad & LEFT) + 1, wall)
            self._y += bool(pad & B)
        self._pads += pads
        return float(self._x - before), self.is_deadly and len(self._pads) > 16 and self._y % 5 == 1

    def screen(self):
        return np.random.default_rng([self._x % 999, self._y]).integers(0, 256, (64, 64, 3), "u1")

    def variables(self):
        return {"x": self._x, "y": self._y}

    def save(self):
        return SavedGame(self._level, "", np.uint16(self._pads).tobytes(), b"", b"")

    def restore(self, saved):
        self.start(saved.level)
        self.advance(np.frombuffer(saved.pads, np.uint16).tolist())

    def close(self):
        pass


class _InlineForker:
    def __init__(self, factory, arguments, memory_bytes, environment):
        self._arguments, self._size = as_sent(arguments), memory_bytes

    def child(self):
        return _InlineChild(pool_worker.open_game(**self._arguments), self._size)

    def close(self):
        pass


class _InlineChild:
    def __init__(self, make_worker, size):
        self.memory, self._answers = np.zeros(size, np.uint8), deque()
        self._worker = make_worker(self.memory)

    def send(self, method, *arguments):
        self._answers.append(json.dumps(getattr(self._worker, method)(*arguments)))

    def send_step(self):
        self.send("step")

    def receive(self, seconds=None):
        return json.loads(self._answers.popleft())

    def close(self):
        pass


class TinyRuns:
    """It needs the fixtures `no_workers` and `one_thread`.

    Attributes:
        outcome: a digest of the last run's or trial's presses, and of the state that it ended in.
    """

    def __init__(self, monkeypatch):
        for module in (contest, examples):
            monkeypatch.setattr(module, "open_emulator", ToyEmulator)
        monkeypatch.setattr(contest, "HostedEmulator", ToyEmulator)
        monkeypatch.setattr(pool, "Forker", _InlineForker)
        monkeypatch.setattr(pool_worker, "yield_to_parent", lambda: None)
        monkeypatch.setattr(curves, "plot_curve", lambda folder: folder)  # It outlasts the run.
        monkeypatch.setattr(layers, "parse_document", _parse_once)
        agents, at_the_start, at_the_end = {}, UpdateWatch.__init__, UpdateWatch.warn_if_unchanged

        def note_agent(watch, agent, params):
            agents[watch] = agent
            at_the_start(watch, agent, params)

        def note_state(watch, *arguments):
            for name, array in sorted(flatten(agents[watch].get_state()).items()):
                ToyEmulator.pressed.update(name.encode() + array.tobytes())
            at_the_end(watch, *arguments)

        monkeypatch.setattr(UpdateWatch, "__init__", note_agent)
        monkeypatch.setattr(UpdateWatch, "warn_if_unchanged", note_state)
        write("toy.bk2", LEVEL.state, [RIGHT] * 24 + [LEFT] * 24 + [RIGHT | B] * 24)

    @property
    def outcome(self):
        return ToyEmulator.pressed.hexdigest()

    def small(self, agent, training=True, **values):
        """Settings that make the agent quick. `values` are further `train_params`."""
        given = {f"train_params.{key}": value for key, value in values.items()}
        config = resolve(agent, config_sources(agent, (), given), test_time=not training)
        known, ignored = config.model_dump(), config.ignored(training)
        small = {f"{name}.{k}": v for name, keys in _SMALL.items() for k, v in keys.items()}
        small |= _OWN.get(agent, {})
        if not registry.find_agent(agent).trains:
            del small["train_params.cnn"]
        elif training:
            small["env_params.game_states"] = str(LEVEL)
        return given | {
            name: value
            for name, value in small.items()
            if name.split(".")[1] in known[name.split(".")[0]] and name not in ignored
        }

    def train(self, agent, settings, **arguments):
        """Returns the run's folder."""
        ToyEmulator.pressed = hashlib.sha256()
        return sonic_agents.train(agent, settings=settings, quiet=True, **arguments).folder

    def play(self, agent, settings):
        ToyEmulator.pressed = hashlib.sha256()
        config = playing_config(agent, config_sources(agent, (), settings))
        params = config.env_params
        game = contest.ContestEnv(LEVEL, params.max_episode_steps)
        referee = Referee(game, Budget(params.budget), config.train_params.seed)
        # Frozen, pathfinder plans only in an episode that outlasts its trials of the buttons.
        with patch.object(ToyEmulator, "is_deadly", agent != "pathfinder"):
            run_agent(agent, config, ContestantEnv(referee, params.max_episode_steps))
