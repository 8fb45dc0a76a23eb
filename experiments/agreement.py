"""How well an integration agrees with what a game's source says of its RAM, in random play."""

import operator
from contextlib import closing
from typing import NamedTuple

from sonic_agents.games.catalog import Game
from sonic_agents.games.controls import controls_of_game
from sonic_agents.games.integration import check_integration
from sonic_agents.games.rig import Rig, pack
from sonic_agents.games.rules import FRAMES_PER_STEP
from sonic_agents.games.states import stored_state
from sonic_agents.integrate.formulas import FALLS, read_formula, read_marks, value_of
from sonic_agents.integrate.presses import RandomPlay

_TOLERANCE = 2  # Pixels.
_EPISODE_FRAMES = 6000
_EARLY_FRAMES, _LATE_FRAMES = 30, 180  # By which an episode's end may miss its death.
_TESTS = {
    **{"==": operator.eq, "!=": operator.ne, "<": operator.lt},
    **{"<=": operator.le, ">": operator.gt, ">=": operator.ge},
}


class Agreement(NamedTuple):
    steps: int = 0
    right_steps: int = 0  # On which x is the true one.
    deaths: int = 0
    ended_deaths: int = 0
    false_ends: int = 0  # With neither a death nor a finish.
    taken_back: int = 0  # Episodes that lost half of their score in one frame.


def check_agreement(game: Game, x: str, death: str, frames: int, seed: int) -> Agreement:
    """`x` and `death` are the truth, as the flags of `integrate` take them."""
    assert game.rom is not None
    start, controls = pack(stored_state(game, game.default_level.state)), controls_of_game(game)
    with closing(Rig(game.rom, game.console)) as rig:
        play, total = RandomPlay(rig, [controls.jump], controls.run, seed), Agreement()
        while rig.frames < frames:
            rig.load(start)
            rig.run([0])
            pads = play.pads(_EPISODE_FRAMES, careless=play.rng.random() < 0.5)
            total = Agreement(*map(operator.add, total, _episode(rig, game, pads, x, death)))
    return total


def _episode(rig: Rig, game: Game, pads: list[int], x: str, death: str) -> Agreement:
    true_x, marks = read_formula(x, rig, "x"), read_marks(death, rig)
    firsts = [rig.read(mark.address, mark.kind) for mark in marks]

    def is_dead() -> bool:
        return any(
            _TESTS.get(test, operator.lt)(
                rig.read(address, kind), first if test == FALLS else value
            )
            for (address, kind, test, value), first in zip(marks, firsts, strict=True)
        )

    rules = rig.rules(*check_integration(game)[:2])
    died = ended = None
    steps = right_steps = taken_back = score = 0
    for frame in rig.each_frame(pads):
        if died is None and is_dead():
            died = frame
        if ended is None:
            rules.update_ram()
            taken_back |= score > 100 and rules.current_reward() < -score / 2
            score, ended = score + rules.current_reward(), frame if rules.is_done() else None
            if died is None and not frame % FRAMES_PER_STEP:
                steps += 1
                right_steps += abs(rules.lookup_all()["x"] - value_of(true_x, rig)) <= _TOLERANCE
        if ended is not None and (died is not None or frame > ended + _EARLY_FRAMES):
            break
        if died is not None and frame > died + _LATE_FRAMES:
            break
    is_dead_end, has_finished = died is not None and ended is not None, score >= 9000
    is_false = ended is not None and died is None and not has_finished
    has_died = died is not None and not has_finished
    return Agreement(steps, right_steps, has_died, has_died and is_dead_end, is_false, taken_back)
