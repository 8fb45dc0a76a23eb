"""What a contestant sees of a level: pixels, reward and done."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol

import gymnasium as gym
import numpy as np

from sonic_agents import registry
from sonic_agents.agent import AgentSpec
from sonic_agents.config.sections import Config
from sonic_agents.contest.watchdog import warning_of_silence
from sonic_agents.envs.pads import Buttons
from sonic_agents.errors import RunError, UserError
from sonic_agents.games.rules import MAX_EPISODE_STEPS, SONICS_CONTROLS, Controls

RETURNED_EARLY = "The agent returned before the budget was spent."
ENDED_EARLY = (RETURNED_EARLY, "The agent exited before the budget was spent.")


class BudgetSpent(BaseException):
    """The steps or the time have run out. It ends every `play`, past any `except Exception`."""

    def __init__(self, out_of_time: bool = False) -> None:
        super().__init__(f"The {'wall-clock' if out_of_time else 'step'} budget is spent.")
        self.out_of_time = out_of_time


class ResetError(UserError):
    """A reset in the middle of an episode, or a step after its end. It costs no step."""


class Link(Protocol):
    """A referee, in this process or over a socket."""

    observation_space: gym.Space
    action_space: gym.Space

    def reset(self) -> np.ndarray: ...

    def step(self, action: Any) -> tuple[np.ndarray, float, bool]: ...

    def close(self, fault: str | None = None) -> None: ...


class ContestantEnv(gym.Env):
    """A referee as a Gymnasium environment. A seed or options cannot reach the game.

    The referee says only that an episode is done. At the time limit, that counts as truncated.

    Attributes:
        attachments: text by file name. `evaluate` keeps the agent's `map.json` with its score.
        buttons: the names of the pad's buttons, in order, or None if the referee does not say.
        controls: which of them jump and run.
        pays_distance: whether the reward is a distance, as it is from any 2018 referee.
        moves: the steps and resets that have been asked for.
        ending: the `BudgetSpent` that ended the run, once there is one.
    """

    def __init__(self, link: Link, max_episode_steps: int = MAX_EPISODE_STEPS) -> None:
        self.observation_space, self.action_space = link.observation_space, link.action_space
        self._link, self._max_episode_steps, self._steps = link, max_episode_steps, 0
        self.attachments: dict[str, str] = {}
        self.buttons: Buttons | None = getattr(link, "buttons", None)
        self.controls: Controls = getattr(link, "controls", SONICS_CONTROLS)
        self.pays_distance: bool = getattr(link, "pays_distance", True)
        self.moves = 0
        self.ending: BudgetSpent | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        frame: np.ndarray = self._ask(self._link.reset)
        self._steps = 0
        return frame, {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        frame, reward, done = self._ask(self._link.step, action)
        self._steps += 1
        truncated = done and self._steps >= self._max_episode_steps
        return frame, reward, done and not truncated, truncated, {}

    def close(self) -> None:
        self._link.close()

    def __exit__(self, *exception: Any) -> Literal[False]:
        error = exception[1]
        self._link.close(repr(error)[:300] if isinstance(error, Exception) else None)
        return False

    def _ask(self, method: Callable[..., Any], *arguments: Any) -> Any:
        self.moves += 1
        try:
            return method(*arguments)
        except BudgetSpent as ending:
            self.ending = ending
            raise


def play_function(spec: AgentSpec) -> Callable[[gym.Env, Any, Sequence[Path]], None]:
    if spec.play:
        return spec.play
    from sonic_agents.loops.default_play import (
        play_by_episodes,  # A scripted agent's image has no OpenCV.
    )

    return partial(play_by_episodes, spec)


def run_agent(agent: str, config: Config, env: ContestantEnv, place: str = "") -> str:
    """Call the agent's `play` until the budget is spent, and say how it ended.

    `place` is for messages, as in "on MeadowZone.Act1".
    """
    play, who = play_function(registry.find_agent(agent)), f"{agent} {place}".strip()
    # One update of our own agents may take minutes on a CPU.
    is_ours, has_exited = agent in registry.SPECS, False
    try:
        with nullcontext() if is_ours else warning_of_silence(who, lambda: env.moves):
            play(env, config, config.train_params.checkpoints)
    except BudgetSpent as end:
        return str(end)
    except SystemExit as leaving:
        if leaving.code:
            raise RunError(f"{who} exited, by sys.exit({leaving.code!r}).") from None
        has_exited = True
    return str(env.ending) if env.ending else ENDED_EARLY[has_exited]
