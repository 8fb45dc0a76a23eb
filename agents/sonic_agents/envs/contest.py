"""A game under the contest's rules, as a Gymnasium environment."""

from collections.abc import Callable
from typing import Any

import cv2
import gymnasium as gym
import numpy as np

from sonic_agents.envs.rules import FRAMES_PER_STEP, MAX_EPISODE_STEPS, STICKY_PROBABILITY
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.emulator import HostedEmulator, open_emulator


class ContestEnv(gym.Env[np.ndarray, np.ndarray]):
    """Four frames a step, the first of them sticky a quarter of the time. `info` is always empty.

    `reset(options={"level": level})` moves to another level, of any game on the same console.
    With `hosted`, the emulator runs in a child process, where a crash is only an exception.
    If `on_frame` is set, it is given the pad and the picture of every frame, skipped ones too.
    `pads` holds the pad of each frame of the episode so far, which is enough to replay it.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(
        self,
        level: Level,
        max_episode_steps: int = MAX_EPISODE_STEPS,
        render_mode: str | None = None,
        *,
        hosted: bool = False,
    ) -> None:
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be None or 'rgb_array', not {render_mode!r}")
        self.level = level
        self.max_episode_steps = max_episode_steps
        self.render_mode = render_mode
        self.buttons = Catalog().game(level.game).console.buttons
        self._emulator = HostedEmulator(level) if hosted else open_emulator(level)
        self._frame = self._emulator.screen()
        self._playing = self._closed = False
        self.on_frame: Callable[[int, np.ndarray], None] | None = None
        self.pads: list[int] = []
        self._bits = 1 << np.arange(len(self.buttons))
        self.observation_space = gym.spaces.Box(0, 255, self._frame.shape, np.uint8)
        self.action_space = gym.spaces.MultiBinary(len(self.buttons))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if self._closed:
            raise gym.error.ClosedEnvironmentError("This environment is closed.")
        super().reset(seed=seed)
        self._playing = False
        level = Level(*(options or {}).get("level", self.level))
        self._emulator.start(level)
        self.level, self._playing, self._steps = level, True, 0
        self.pads = []
        return self._observe(), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._playing:
            raise gym.error.ResetNeeded("No episode is running: call reset() first.")
        if np.shape(action) != self._bits.shape:
            raise ValueError(f"An action is {len(self.buttons)} buttons, each 0 or 1: {action!r}")
        pad = int(self._bits @ np.asarray(action, bool))
        pads = [pad] * FRAMES_PER_STEP
        if self.pads and self.np_random.random() < STICKY_PROBABILITY:
            pads[0] = self.pads[-1]
        self.pads += pads
        reward, terminated = self._advance(pads)
        self._steps += 1
        truncated = not terminated and self._steps >= self.max_episode_steps
        self._playing = not (terminated or truncated)
        return self._observe(), reward, terminated, truncated, {}

    def render(self) -> Any:
        return self._frame.copy() if self.render_mode else None

    def close(self) -> None:
        self._playing, self._closed = False, True
        self._emulator.close()

    def _advance(self, pads: list[int]) -> tuple[float, bool]:
        if self.on_frame is None:
            return self._emulator.advance(pads)
        total = 0.0
        for pad in pads:
            reward, done = self._emulator.advance([pad])
            total += reward
            self.on_frame(pad, self._observe())
            if done:
                break
        return total, done

    def _observe(self) -> np.ndarray:
        frame = self._emulator.screen()
        if frame.shape != self._frame.shape:  # Games change video mode; a space cannot.
            frame = cv2.resize(frame, self._frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        self._frame = frame
        return frame


def make_env(
    game: str,
    state: str,
    *,
    max_episode_steps: int = MAX_EPISODE_STEPS,
    render_mode: str | None = None,
) -> ContestEnv:
    """One level under the contest's rules. Any number can be open at once.

    Args:
        game: a name such as `SonicTheHedgehog-Genesis`, with or without `-v0`.
        state: a level of that game, such as `GreenHillZone.Act1`.
        max_episode_steps: the step on which an episode is truncated.
        render_mode: `rgb_array`, for `render()` to return the last frame.
    """
    return ContestEnv(Catalog().game(game).level(state), max_episode_steps, render_mode)
