"""The environments that PPO sees: each has a skill, and pays for that in place of the game."""

import logging
from collections import deque
from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from sonic_agents.algorithms.skills.config import SkillParams
from sonic_agents.algorithms.skills.models import Motions, SkillModel
from sonic_agents.algorithms.skills.policy import space_with_skill, with_skill

logger = logging.getLogger(__name__)

_LOWEST_REWARD = -3.0  # In nats. One surprise must not outweigh a whole turn.
_WEAKEST_MATCH = 0.1  # Of phase correlation's peak. Below it, two pictures have nothing in common.


class Track:
    """The hero's latest places in one episode, a decision apart."""

    def __init__(self, names: Sequence[str], decisions: int) -> None:
        self._names = names
        self._picture: np.ndarray = np.zeros(0)
        self._places: deque[np.ndarray] = deque(maxlen=decisions + 2)

    def add(self, variables: Mapping[str, Any], observation: np.ndarray) -> None:
        place = np.zeros(2)
        if self._names and all(name in variables for name in self._names):
            place[: len(self._names)] = [variables[name] for name in self._names]
        elif self._places and not self._picture.size:  # Its emulator has been lost.
            place = self._places[-1]
        else:
            last, self._picture = self._picture, observation[..., -1].astype(np.float32)
            if self._places:
                shift, match = cv2.phaseCorrelate(last, self._picture)
                place = self._places[-1] - (shift if match > _WEAKEST_MATCH else place)
        self._places.extend([place] if self._places else [place] * 3)

    def velocities(self) -> tuple[np.ndarray, np.ndarray]:
        """As the turn began, and the mean since. The turn is the last `decisions`, or fewer."""
        places = self._places
        return places[1] - places[0], (places[-1] - places[1]) / (len(places) - 2)

    def begin_skill(self) -> None:
        while len(self._places) > 2:
            self._places.popleft()

    def begin_episode(self) -> None:
        self._places.clear()
        self._picture = np.zeros(0)


class SkillEnv(VecEnvWrapper):
    def __init__(self, env: VecEnv, model: SkillModel, params: SkillParams, seed: int) -> None:
        super().__init__(env, space_with_skill(env.observation_space.shape or (), params.skills))
        self._model, self._params, self._rng = model, params, np.random.default_rng([seed, 3])
        self._motions: list[Motions] = []
        self._has_warned = False

    def reset(self) -> np.ndarray:
        params, count = self._params, self.num_envs
        self._tracks = [Track(params.position, params.turn_decisions) for _ in range(count)]
        self._skills = self._rng.integers(params.skills, size=count)
        self._ages = np.zeros(count, int)
        return with_skill(np.asarray(self.venv.reset()), self._skills)

    def step_wait(self) -> VecEnvStepReturn:
        frames, _, dones, infos = self.venv.step_wait()
        assert isinstance(frames, np.ndarray)
        for track, frame, info in zip(self._tracks, frames, infos, strict=True):
            self._check_variables(info)
            track.add(info, info.get("terminal_observation", frame))
        velocities = torch.tensor(np.array([track.velocities() for track in self._tracks])).float()
        self._motions.append(Motions(torch.tensor(self._skills), *velocities.unbind(1)))
        nats = self._model.reward(self._motions[-1]).clamp(min=_LOWEST_REWARD).numpy()

        self._ages += 1
        for index in np.flatnonzero(dones | (self._ages == self._params.skill_decisions)):
            self._tracks[index].begin_skill()
            if dones[index]:
                self._tracks[index].begin_episode()
                last = infos[index]["terminal_observation"]
                infos[index]["terminal_observation"] = with_skill(last, self._skills[index])
            self._skills[index], self._ages[index] = self._rng.integers(self._params.skills), 0
        # The factor keeps a return near one decision's nats, whatever the horizon.
        rewards = nats * max(1 - self._params.gamma, 0.01)
        return with_skill(frames, self._skills), rewards, dones, infos

    def take_motions(self) -> Motions:
        """Those since the last call."""
        motions, self._motions = self._motions, []
        return Motions.joined(motions)

    def _check_variables(self, info: Mapping[str, Any]) -> None:
        missing = [name for name in self._params.position if name not in info]
        if missing and not (self._has_warned or "terminal_observation" in info):
            self._has_warned = True
            logger.warning(
                "The game has no variable %s (train_params.position), so skills are told apart by "
                "how the picture scrolls.",
                " or ".join(missing),
            )
