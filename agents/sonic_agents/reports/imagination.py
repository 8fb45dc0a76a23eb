"""What an agent's model imagines, beside what happened in episodes that it has not learnt from."""

import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sonic_agents import registry
from sonic_agents.agent import Transition
from sonic_agents.config.sections import Config
from sonic_agents.envs.contest import ContestEnv
from sonic_agents.envs.wrappers import wrap
from sonic_agents.errors import UserError
from sonic_agents.games.catalog import Level
from sonic_agents.loops.agent_factory import make_frozen
from sonic_agents.loops.episode import play_episode
from sonic_agents.machine.seeding import keeping_random_state, seed_globals
from sonic_agents.machine.threads import threads
from sonic_agents.reports.groups import Group
from sonic_agents.reports.style import new_figure
from sonic_agents.reports.videos import best_levels, chosen_config
from sonic_agents.runs.checkpoints import load_checkpoint
from sonic_agents.runs.folder import RunFolder

logger = logging.getLogger(__name__)

SEEN, AHEAD = 5, 15  # The observations that the model is shown, and the decisions that it imagines.
MODEL, NO_CHANGE, MEAN_PICTURE = "the model", "nothing changes", "the mean picture"
_EPISODES, _EPISODE_DECISIONS = 3, 150
_SHOWN_AHEAD, _SHOWN_STRETCHES = (1, 2, 3, 5, 8, 11, 15), 3


class Forecasts(NamedTuple):
    """Pictures as (stretches, decisions, height, width, channels), at the size that it imagines."""

    level: Level
    last_seen: np.ndarray  # One for each stretch.
    happened: np.ndarray
    imagined: np.ndarray

    def errors(self) -> pd.DataFrame:
        """By the decisions ahead, each guess's root mean square error in a pixel's 0 to 255."""
        happened = self.happened.astype(float)
        guesses = {
            MODEL: self.imagined,
            NO_CHANGE: self.last_seen,
            MEAN_PICTURE: happened.mean((0, 1)),
        }
        errors = {
            name: np.sqrt(np.square(guess - happened).mean((0, 2, 3, 4)))
            for name, guess in guesses.items()
        }
        return pd.DataFrame(errors, pd.RangeIndex(1, happened.shape[1] + 1, name="decisions"))


def forecast_run(group: Group, allowed: Sequence[str] = ()) -> Forecasts | None:
    """By the first run's checkpoint on its best level, if its agent imagines."""
    folder = RunFolder(group.folders[0])
    agent = folder.read_provenance()["agent"]
    if (agent not in registry.SPECS and not allowed) or not folder.last.exists():
        return None
    try:
        if agent in registry.SPECS and not registry.find_agent(agent).imagine:
            return None
        config = chosen_config(folder, allowed)  # Only now may a user's agent be imported.
        if registry.find_agent(agent).imagine:
            return forecast(agent, config, best_levels(folder, 1)[0])
    except UserError as error:
        logger.warning("Nothing that %s imagines is shown: %s", group.name, error)
    return None


def forecast(agent: str, config: Config, level: Level) -> Forecasts:
    """The frozen agent plays, and its model then imagines stretches of that from their actions."""
    spec, params = registry.find_agent(agent), config.env_params
    stretches: list[tuple[np.ndarray, list[int]]] = []
    assert spec.imagine is not None
    with keeping_random_state(), threads(1):
        player = make_frozen(
            spec, config, load_checkpoint(config.train_params.checkpoints[0]).groups, 0
        )
        seed_globals(0)
        steps = min(params.max_episode_steps, _EPISODE_DECISIONS * params.action_repeat)
        with wrap(ContestEnv(level, steps), params) as env:
            for seed in range(_EPISODES):
                episode: list[Transition] = []
                play_episode(player, env, seed, observe=episode.append)
                stretches += _stretches(episode)
        if not stretches:
            raise UserError(f"its episodes are shorter than {SEEN + AHEAD - 1} decisions.")
        imagined = [spec.imagine(player, frames[:SEEN], actions) for frames, actions in stretches]
    size, channels = imagined[0].shape[2:0:-1], 3 if params.color else 1
    real = np.array(
        [
            [cv2.resize(f[..., -channels:], size, interpolation=cv2.INTER_AREA) for f in frames]
            for frames, _ in stretches
        ]
    ).reshape(len(stretches), SEEN + AHEAD, *size[::-1], -1)
    newest = np.stack(imagined)[..., -channels:]
    return Forecasts(level, real[:, SEEN - 1 : SEEN], real[:, SEEN:], newest)


def _stretches(episode: Sequence[Transition]) -> Iterator[tuple[np.ndarray, list[int]]]:
    length = SEEN + AHEAD - 1
    for start in range(0, len(episode) - length + 1, AHEAD):
        part = episode[start : start + length]
        frames = np.stack([part[0].observation, *(step.next_observation for step in part)])
        yield frames, [step.action for step in part]


def plot_pictures(forecasts: Forecasts) -> Figure:
    """Stretches that are evenly spread, so that none is picked for how it looks."""
    count, _, height, width, _ = forecasts.happened.shape
    chosen = np.linspace(0, count - 1, min(count, _SHOWN_STRETCHES)).round().astype(int)
    columns = 1 + len(_SHOWN_AHEAD)
    figure = new_figure(10, 0.4 + 2.1 * len(chosen) * 10 / columns * height / width)
    panels = figure.subplots(2 * len(chosen), columns)
    for axes in panels.flat:
        axes.set(xticks=[], yticks=[], frame_on=False)
    for number, stretch in enumerate(chosen):
        rows = {"happened": forecasts.happened, "imagined": forecasts.imagined}
        for row, (name, pictures) in zip(panels[2 * number :], rows.items(), strict=False):
            shown = [
                forecasts.last_seen[stretch, 0],
                *pictures[stretch, np.subtract(_SHOWN_AHEAD, 1)],
            ]
            for axes, picture in zip(row, shown, strict=True):
                axes.imshow(picture, cmap="gray", vmin=0, vmax=255)
            row[0].set_ylabel(name)
    for axes, title in zip(panels[0], ["last seen", *(f"+{n}" for n in _SHOWN_AHEAD)], strict=True):
        axes.set_title(title, fontsize="medium")
    return figure


def plot_errors(errors: pd.DataFrame, colour: str) -> Figure:
    axes = (figure := new_figure(7, 3)).subplots()
    axes.plot(errors[MODEL], color=colour, label=MODEL)
    axes.plot(errors[NO_CHANGE], "--", color="0.35", label=NO_CHANGE)
    axes.plot(errors[MEAN_PICTURE], ":", color="0.35", label=MEAN_PICTURE)
    axes.set(xlabel="decisions ahead", ylabel="error in a pixel (0 to 255)", ylim=(0, None))
    axes.legend()
    return figure
