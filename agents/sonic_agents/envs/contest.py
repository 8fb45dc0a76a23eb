"""A game under the contest's rules, as a Gymnasium environment."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any

import cv2
import gymnasium as gym
import numpy as np

from sonic_agents.config.arguments import Name, State, Switch, Text, checked
from sonic_agents.envs.options import checked_options
from sonic_agents.envs.pads import pad_number
from sonic_agents.errors import ArgumentError
from sonic_agents.games.catalog import Catalog, Level
from sonic_agents.games.controls import controls_of_game
from sonic_agents.games.emulator import SavedGame
from sonic_agents.games.hosted import HostedEmulator, open_emulator
from sonic_agents.games.origins import warn_of_changes
from sonic_agents.games.rules import (
    FRAMES_PER_SECOND,
    FRAMES_PER_STEP,
    MAX_EPISODE_STEPS,
    STICKY_PROBABILITY,
    Controls,
)

MAX_FRAMES_PER_STEP = 600


@dataclass(frozen=True)
class Snapshot:
    """A moment of play, from `clone_state`. It never changes, so it can be restored many times."""

    game: SavedGame = field(repr=False)
    scenario: Path
    frame: np.ndarray = field(repr=False)
    steps: int
    is_playing: bool
    pads: tuple[int, ...] = field(repr=False)
    random_state: Any = field(repr=False)  # Of the sticky frames.
    score: float = 0.0


class ContestEnv(gym.Env[np.ndarray, np.ndarray]):
    """One level of a game. `make_env` describes the arguments.

    `reset(options={"level": level})` moves to another level, of any game on the same console.
    The option `saved` is (what `save` gave, some pads): the episode starts after those pads.
    With `hosted`, the emulator runs in a child process, where a crash is only an exception.
    If `on_frame` is set, it is given the pad and the picture of every frame, skipped ones too.
    With `plain`, the emulator takes no shortcut, and `sound` has that frame's sound.
    `score` is the episode's reward so far.
    `pads` holds the pad of each frame of the episode so far, which is enough to replay it.
    """

    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": 15}  # noqa: RUF012

    def __init__(
        self,
        level: Level,
        max_episode_steps: int = MAX_EPISODE_STEPS,
        render_mode: str | None = None,
        *,
        hosted: bool = False,
        plain: bool = False,
        variables: bool = False,
        scenario: str | PathLike[str] | None = None,
        frames_per_step: int = FRAMES_PER_STEP,
        sticky_probability: float = STICKY_PROBABILITY,
    ) -> None:
        if render_mode not in (None, *self.metadata["render_modes"]):
            raise ArgumentError(
                f"render_mode must be None, 'human' or 'rgb_array', not {render_mode!r}"
            )
        check_stepping(frames_per_step, sticky_probability)
        self.level = level
        self.max_episode_steps = max_episode_steps
        self.render_mode = render_mode
        self.frames_per_step, self.sticky_probability = int(frames_per_step), sticky_probability
        self.metadata = {**self.metadata, "render_fps": FRAMES_PER_SECOND / frames_per_step}
        self.buttons = Catalog().game(level.game).console.buttons
        self.on_frame: Callable[[int, np.ndarray], None] | None = None
        self.pads: list[int] = []
        self.score = 0.0
        self._variables, self._scenario = variables, scenario_name(scenario)
        self._scenario_paths: dict[str, Path] = {}  # By game.
        self._distances: dict[str, bool] = {}
        self._controls: dict[str, Controls] = {}
        self._window = None
        if render_mode == "human":
            from sonic_agents.envs.window import Window

            self._window = Window(f"sonic-agents: {level}")
        self._emulator = (HostedEmulator if hosted else open_emulator)(
            level, self._scenario, plain=plain
        )
        self._frame = self._emulator.screen()
        self._steps: int | None = None  # None until the first reset.
        self._playing = self._closed = self._skips_picture = False
        self.observation_space = gym.spaces.Box(0, 255, self._frame.shape, np.uint8)
        self.action_space = gym.spaces.MultiBinary(len(self.buttons))

    @property
    def pays_distance(self) -> bool:
        """Whether the reward of the game in play is a distance, which only going back lowers."""
        if (game := self.level.game) not in self._distances:
            self._distances[game] = Catalog().game(game).reward_kind(self._scenario).is_distance
        return self._distances[game]

    @property
    def controls(self) -> Controls:
        """The buttons that jump and run in the game in play."""
        if (game := self.level.game) not in self._controls:
            self._controls[game] = controls_of_game(Catalog().game(game))
        return self._controls[game]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._require_open()
        options = checked_options(options, self.level, also=["saved"])
        super().reset(seed=seed)
        self._playing = False
        level = options.get("level", self.level)
        if "saved" in options:
            saved, pads = options["saved"]
            self._emulator.restore(saved)
            self._emulator.advance(pads)
            level, self.pads = saved.level, [*array("H", saved.pads), *pads]
        else:
            self._emulator.start(level)
            self.pads = []
        self.level, self._playing, self._steps, self.score = level, True, 0, 0.0
        return self._observe(), self.info()

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._playing or self._steps is None:
            raise gym.error.ResetNeeded("No episode is running: call reset() first.")
        pads = [pad_number(action, len(self.buttons))] * self.frames_per_step
        if self.pads and self.np_random.random() < self.sticky_probability:
            pads[0] = self.pads[-1]
        self.pads += pads
        self._steps += 1
        is_last = self._steps >= self.max_episode_steps
        skips_picture, self._skips_picture = self._skips_picture and not is_last, False
        score = self.score
        if self.on_frame or self._window:
            reward, terminated = self._show_each_frame(pads)
        elif skips_picture:
            reward, terminated = self._emulator.advance(pads, draw=False)
            if terminated:
                self._observe()
        else:
            reward, terminated = self._emulator.advance(pads)
            self._observe()
        self._playing, self.score = not (terminated or is_last), score + reward
        return self._frame, reward, terminated, is_last and not terminated, self.info()

    def info(self) -> dict[str, Any]:
        """The game's variables, if they were asked for."""
        return self._emulator.variables() if self._variables else {}

    def sound(self) -> np.ndarray:
        return self._emulator.sound()

    def skip_next_picture(self) -> None:
        """Let the next `step` return the old frame again, unless it ends the episode."""
        self._skips_picture = True

    def save(self) -> SavedGame:
        """The part of `clone_state` that `reset` needs. It needs no picture."""
        return self._emulator.save()

    def clone_state(self) -> Snapshot:
        """The console, the reward script, the step count and the sticky frames, as they are now."""
        self._require_open()
        if self._steps is None:
            raise gym.error.ResetNeeded("There is nothing to clone yet: call reset() first.")
        return Snapshot(
            self._emulator.save(),
            self._scenario_path(),
            self._frame.copy(),
            self._steps,
            self._playing,
            tuple(self.pads),
            self.np_random.bit_generator.state,
            self.score,
        )

    def restore_state(self, snapshot: Snapshot | Any) -> np.ndarray:
        """Go on from a snapshot, of this environment or another. Returns its frame."""
        self._require_open()
        if not isinstance(snapshot, Snapshot):
            kind = type(snapshot).__name__
            raise ArgumentError(f"restore_state takes what clone_state returns, not {kind}.")
        game, scenario = self.level.game, self._scenario_path()
        if (snapshot.game.level.game, snapshot.scenario) != (game, scenario):
            raise ArgumentError(
                f"The snapshot is of {snapshot.game.level.game} with {snapshot.scenario}, "
                f"and this environment plays {game} with {scenario}."
            )
        self._emulator.restore(snapshot.game)
        self.level, self.pads = snapshot.game.level, list(snapshot.pads)
        self._steps, self._playing = snapshot.steps, snapshot.is_playing
        self.np_random.bit_generator.state = snapshot.random_state
        self._frame, self.score = snapshot.frame.copy(), snapshot.score
        return self._frame

    def render(self) -> Any:
        return self._frame.copy() if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._playing, self._closed = False, True
        self._emulator.close()
        if self._window:
            self._window.close()
            self._window = None

    def _scenario_path(self) -> Path:
        if (game := self.level.game) not in self._scenario_paths:
            self._scenario_paths[game] = (
                Catalog().game(game).find_scenario(self._scenario).resolve()
            )
        return self._scenario_paths[game]

    def _require_open(self) -> None:
        if self._closed:
            raise gym.error.ClosedEnvironmentError("This environment is closed.")

    def _show_each_frame(self, pads: list[int]) -> tuple[float, bool]:
        total = 0.0
        for pad in pads:
            reward, done = self._emulator.advance([pad])
            total, self.score = total + reward, self.score + reward
            frame = self._observe()
            if self.on_frame:
                self.on_frame(pad, frame)
            if done:
                break
        return total, done

    def _observe(self) -> np.ndarray:
        frame = self._emulator.screen()
        if frame.shape != self._frame.shape:  # Games change video mode; a space cannot.
            frame = cv2.resize(frame, self._frame.shape[1::-1], interpolation=cv2.INTER_NEAREST)
        self._frame = frame
        if self._window and not self._window.offer(frame):
            self._window = None
        return frame


def scenario_name(scenario: object) -> str | None:
    """A path is made absolute, so that it outlasts a change of the working folder."""
    if scenario is None:
        return None
    if not isinstance(scenario, str | PathLike):
        raise ArgumentError(f"scenario must be a name or a path, not {scenario!r}.")
    path = Path(scenario).expanduser()
    return str(path.absolute() if path.suffix == ".json" and path.is_file() else scenario)


def check_stepping(frames_per_step: object, sticky_probability: object) -> None:
    if not (
        isinstance(frames_per_step, Integral) and 1 <= int(frames_per_step) <= MAX_FRAMES_PER_STEP
    ):
        raise ArgumentError(
            f"frames_per_step must be a whole number from 1 to {MAX_FRAMES_PER_STEP}, "
            f"not {frames_per_step!r}."
        )
    if not (isinstance(sticky_probability, Real) and 0 <= float(sticky_probability) <= 1):
        raise ArgumentError(f"sticky_probability must be from 0 to 1, not {sticky_probability!r}.")


@checked
def make_env(
    game: Text,
    state: State = None,
    *,
    max_episode_steps: int = MAX_EPISODE_STEPS,
    render_mode: Text | None = None,
    variables: Switch = False,
    scenario: Name | None = None,
    frames_per_step: int = FRAMES_PER_STEP,
    sticky_probability: float = STICKY_PROBABILITY,
) -> ContestEnv:
    """One level, by default under the contest's rules. Any number can be open at once.

    Args:
        game: a name such as `SonicTheHedgehog-Genesis`, with or without `-v0`.
        state: a level of that game, such as `GreenHillZone.Act1`. The default is the game's own.
        max_episode_steps: the step on which an episode is truncated.
        render_mode: `rgb_array` for `render()` to return the last frame, or `human` for a window.
        variables: put the game's variables, such as `x` and `lives`, in `info`.
        scenario: the reward and the ending: one of the game's scenarios, or a .json file's path.
        frames_per_step: the frames that each action is held for.
        sticky_probability: the chance that a step's first frame repeats the frame before's buttons.
    """
    if not (isinstance(max_episode_steps, int | float | np.number) and max_episode_steps >= 1):
        raise ArgumentError(f"max_episode_steps must be at least 1, not {max_episode_steps!r}.")
    entry = Catalog().game(game)
    env = ContestEnv(
        entry.default_level if state is None else entry.level(state),
        max_episode_steps,
        render_mode,
        variables=variables,
        scenario=scenario,
        frames_per_step=frames_per_step,
        sticky_probability=sticky_probability,
    )
    warn_of_changes(Catalog().game(game), scenario_name(scenario))  # Its ROM may be new.
    return env


def make_registered(episode_steps: int = MAX_EPISODE_STEPS, **arguments: Any) -> ContestEnv:
    """For `gymnasium.make`, which keeps `max_episode_steps` for a wrapper of its own."""
    return make_env(max_episode_steps=episode_steps, **arguments)


make_registered.metadata = ContestEnv.metadata  # type: ignore[attr-defined]
