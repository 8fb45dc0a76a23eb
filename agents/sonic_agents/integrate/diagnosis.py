"""`doctor GAME`: a little random play on any integration, to find what would spoil its scores."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import numpy as np

from sonic_agents.api.doctor import Finding, compare_paths
from sonic_agents.envs.pads import action_pads, pad_number, true_buttons
from sonic_agents.games.catalog import Game, Level
from sonic_agents.games.controls import (
    controls_of_game,
    describe,
    measure_controls,
    recorded_controls,
)
from sonic_agents.games.hosted import HostedEmulator
from sonic_agents.games.rules import FRAMES_PER_SECOND, FRAMES_PER_STEP
from sonic_agents.games.scenarios import read_scenario

MAX_LEVELS = 5
STEPS, _EPISODE_STEPS, _MOST_EPISODES = 3000, 750, 12  # On the first level, and a third on others.
_HOLD_STEPS = (2, 10)
_AT_ONCE = FRAMES_PER_SECOND // FRAMES_PER_STEP // 2  # Steps.
_DYING_STEPS = 90  # The longest that a game takes to report a death.
_LEAP = 6  # A loss of so many times the largest usual gain in a step is no walk to the left.
_WAITS, _PRESS_FRAMES = (0, 60, 120, 240), 20  # Frames. A level may begin with a title card.


class _Episode(NamedTuple):
    rewards: np.ndarray  # Of each step.
    has_ended: bool
    is_frozen: bool  # It has not ended, and yet the pad has stopped working.

    @property
    def drops(self) -> list[int]:
        """The steps that take back, at a stroke, half of all that it has earned."""
        gains = self.rewards[self.rewards > 0]
        leap = _LEAP * np.quantile(gains, 0.9) if len(gains) else np.inf
        is_drop = -self.rewards >= np.maximum(leap, (self.rewards.cumsum() - self.rewards) / 2)
        return np.flatnonzero(is_drop).tolist()


def diagnose(game: Game, levels: Sequence[Level], steps: int) -> Iterator[Finding]:
    """`steps` is how many to play with the emulator's shortcuts and without."""
    with closing(HostedEmulator(levels[0])) as emulator:
        player = _Player(game, emulator)
        yield player.check_jump(levels[0])
        for number, level in enumerate(levels):
            episodes = player.play(level, STEPS // 3 if number else STEPS)
            for status, text in _judge(game, episodes, is_brief=bool(number)):
                yield status, f"{level.state}: {text}"
        yield compare_paths(game, levels, emulator, steps)


class _Player:
    def __init__(self, game: Game, emulator: HostedEmulator) -> None:
        self._game, self._emulator, self._controls = game, emulator, controls_of_game(game)
        self._rng = np.random.default_rng(0)

    def check_jump(self, level: Level) -> Finding:
        game, controls = self._game, self._controls
        (button,) = true_buttons(["jump"], game.console.buttons, controls)
        jumps, is_recorded = measure_controls(game)[0], bool(recorded_controls(game))
        place = f"the controls in {game.folders[0] / 'metadata.json'}"
        if jumps and button not in jumps:
            return "FAIL", f"`jump` presses {button}, but {jumps[0]} jumps. Correct {place}"
        for wait in _WAITS:
            self._emulator.start(level)
            has_ended = self._emulator.advance([0] * (wait + 1), draw=False)[1]
            if has_ended and not wait:
                return "note", "`jump` was not tried, since the episode ends before any press"
            if self._matters(self._pad("jump"), 0):
                break
        else:
            return "FAIL", (
                f"`jump` presses {button}, which does nothing. Correct {place}, or the scenario's "
                "actions if they drop that button"
            )
        if not jumps:
            return "note", f"no button was seen to jump. `jump` presses {button}"
        return "ok", f"{describe(controls)}, as {'recorded' if is_recorded else 'measured'}"

    def play(self, level: Level, steps: int) -> list[_Episode]:
        """Mostly to the right. Every other episode seldom jumps, so that it meets pits."""
        episodes: list[_Episode] = []
        while steps > 0 and len(episodes) < _MOST_EPISODES:
            self._emulator.start(level)
            pads, rewards, is_done = (
                self._pads(0.1 if len(episodes) % 2 else 0.6),
                list[float](),
                False,
            )
            while not is_done and len(rewards) < _EPISODE_STEPS:
                reward, is_done = self._emulator.advance([next(pads)] * FRAMES_PER_STEP, False)
                rewards.append(reward)
            steps -= len(rewards)
            episodes.append(_Episode(np.array(rewards), is_done, not is_done and self._is_frozen()))
        return episodes

    def _pads(self, jump_chance: float) -> Iterator[int]:
        while True:
            way = self._rng.choice(["RIGHT", "LEFT"], p=[0.85, 0.15])
            jumps = ["jump"] * (self._rng.random() < jump_chance)
            yield self._pad(way, "run")
            yield from [self._pad(way, "run", *jumps)] * int(self._rng.integers(*_HOLD_STEPS))

    def _pad(self, *names: str) -> int:
        pad = action_pads([names], self._game.console.buttons, self._controls)[0]
        return pad_number(pad, len(pad))

    def _is_frozen(self) -> bool:
        for _ in range(_DYING_STEPS * FRAMES_PER_STEP // _PRESS_FRAMES):
            if self._matters(self._pad("LEFT"), self._pad("RIGHT", "jump")):
                return False
            if self._emulator.advance([0] * _PRESS_FRAMES, draw=False)[1]:
                return False
        return True

    def _matters(self, pad: int, other: int) -> bool:
        """Whether the two lead to different pictures from here. It leaves the game as it was."""
        emulator, pictures = self._emulator, []
        saved = emulator.save()
        for held in (pad, other):
            emulator.advance([held] * _PRESS_FRAMES)
            pictures.append(emulator.screen())
            emulator.restore(saved)
        return not np.array_equal(pictures[0], pictures[1])


def _judge(game: Game, episodes: Sequence[_Episode], is_brief: bool) -> Iterator[Finding]:
    lengths = [len(episode.rewards) for episode in episodes]
    rules = game.scenario.name
    if max(lengths) <= _AT_ONCE:
        yield "FAIL", f"every episode ends at once, by step {max(lengths)}. See done in {rules}"
        return
    yield _judge_reward(game, episodes)
    if ended := [episode for episode in episodes if episode.has_ended]:
        verdict: Finding = "ok", f"{len(ended)} of {len(episodes)} episodes of random play ended"
    elif read_scenario(game.scenario)[0].done is None:
        verdict = "FAIL", f"an episode never ends, since {rules} has no done"
    else:
        seen = f"no episode ended in {sum(lengths):,} steps of random play"
        verdict = "ok" if is_brief else "note", f"{seen}. Use `watch` to see that a death ends one"
    if any(episode.is_frozen for episode in episodes):
        what = "the pad stops working, as after a last life"
        verdict = "FAIL", f"an episode never ends, though {what}. See done in {rules}"
    elif game.reward_kind().is_distance and any(_outlives_drop(each) for each in episodes):
        what = "the score falls back at a stroke, as after a death"
        verdict = "FAIL", f"an episode never ends, though {what}. See done in {rules}"
    yield verdict


def _judge_reward(game: Game, episodes: Sequence[_Episode]) -> Finding:
    best = max(episode.rewards.cumsum().max() for episode in episodes)
    if not any((episode.rewards > 0).any() for episode in episodes):
        return "FAIL", (
            "the reward never comes: random play to the right earned nothing. See the addresses "
            f"in data.json, and reward in {game.scenario.name}"
        )
    fatal = [
        each for each in episodes if each.has_ended and each.drops and not _outlives_drop(each)
    ]
    losses = {round(float(each.rewards[each.drops[-1]]), 3) for each in fatal}
    # A loss that is always the same is a penalty, which a game may well mean to charge.
    if fatal and (game.reward_kind().is_distance or len(losses) > 1):
        worst = min(fatal, key=lambda episode: episode.rewards.min())
        peak, last = worst.rewards.cumsum().max(), worst.rewards.sum()
        return "FAIL", (
            f"a death takes the reward back: one episode fell from {peak:,.0f} to {last:,.0f} as "
            "it ended. The game resets its position before the episode ends, so end it sooner"
        )
    return "ok", f"the reward comes, up to {best:,.0f} in random play"


def _outlives_drop(episode: _Episode) -> bool:
    return any(len(episode.rewards) - step > _DYING_STEPS for step in episode.drops)
