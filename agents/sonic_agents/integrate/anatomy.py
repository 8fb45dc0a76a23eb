"""The experiments on a game's first level, in order: buttons, x, y and death."""

import logging
from collections.abc import Sequence

import numpy as np

from sonic_agents.api.progress import ProgressDisplay
from sonic_agents.errors import UserError
from sonic_agents.games.button_trials import Jump, find_jumps, find_run
from sonic_agents.games.rig import Rig, State
from sonic_agents.games.rules import DIRECTIONS, Controls
from sonic_agents.integrate import position
from sonic_agents.integrate.death_marks import find_marks
from sonic_agents.integrate.endings import Watcher
from sonic_agents.integrate.evidence import Evidence
from sonic_agents.integrate.findings import Anatomy, Confidence, Finding, Request
from sonic_agents.integrate.formulas import Formula, read_formula, read_marks, value_of, written
from sonic_agents.integrate.hunt import hunt_deaths
from sonic_agents.integrate.presses import RandomPlay, button_of
from sonic_agents.integrate.survey import Survey, survey_level

logger = logging.getLogger(__name__)

_LEAST_SCROLL = 64  # Pixels.
_TRIAL_STATES = 5
_SURE_DEATHS = 5


class Study:
    """Making one checks the flags. `findings` and `evidence` grow as it runs."""

    def __init__(self, rig: Rig, request: Request) -> None:
        self._rig, self._request = rig, request
        self.findings: list[Finding] = []
        self.evidence = Evidence()
        self._jump = request.jump and button_of(rig.console, request.jump, "--jump")
        if self._jump in ("LEFT", "RIGHT"):
            raise UserError(f"--jump cannot be {self._jump}, which has another use.")
        self._run = request.run
        if request.run:
            is_none = request.run.lower() == "none"
            self._run = None if is_none else button_of(rig.console, request.run, "--run")
        if self._run and self._run in (self._jump, *DIRECTIONS):
            raise UserError(f"--run cannot be {self._run}, which has another use.")
        self._x: Formula = [] if request.x is None else read_formula(request.x, rig, "--x")
        self._y: Formula = [] if request.y is None else read_formula(request.y, rig, "--y")
        self._marks = [] if request.death is None else read_marks(request.death, rig)

    def run(self, start: State) -> Anatomy:
        rig, request = self._rig, self._request
        logger.info("Trying the buttons, and walking into the level.")
        jumps = [Jump(self._jump, {})] if self._jump else find_jumps(rig, start)
        buttons = [jumps[0].button] if jumps else rig.action_buttons
        with ProgressDisplay(request.quiet) as display:
            play = RandomPlay(rig, buttons, self._run, request.seed)
            survey = survey_level(
                rig,
                start,
                play,
                lambda n: display.update(n, lambda: f"walking, {n:.0%} of the most tries"),
            )
        logger.info("Looking for the hero's position in RAM.")
        x = self._find_x(survey)
        controls = self._find_controls(survey, jumps)
        jump = controls.jump if controls else None
        self._find_y(survey, jump, x)
        self.evidence.note_walk(rig, survey, self._x, self._y, jump)
        self._find_deaths(Watcher(rig, self._locate, jump, start), controls)
        return Anatomy(self._x, self._y, self._marks, controls)

    def _locate(self) -> tuple[float, float]:
        return value_of(self._x, self._rig), value_of(self._y, self._rig)

    def _note(self, subject: str, value: str, confidence: Confidence, reason: str = "") -> None:
        self.findings.append(Finding(subject, value, confidence, reason))

    def _find_x(self, survey: Survey) -> position.Position | None:
        if self._x:
            self._note("x", written(self._x), "given")
            return None
        if (scrolled := survey.farthest.scrolled) < _LEAST_SCROLL:
            raise UserError(
                "This game does not seem to scroll sideways: in random play, its picture never "
                f"moved {_LEAST_SCROLL} pixels to the right. The contest's reward would mean "
                "nothing, so no integration was written. If the scrolling begins later, start "
                "there with --press or --start. If you know the hero's x, give --x."
            )
        if not (found := position.find_x(self._rig, survey)):
            raise UserError(
                f"The picture scrolled by about {scrolled:,.0f} pixels, but no number in RAM "
                "followed both it and the pad, so no integration was written. Give the hero's x "
                "with --x, or try another --seed."
            )
        self._x = self._terms(found, survey)
        reason = f"it follows the scroll, and the pad at {found.answers:.0%} of places"
        is_sure = found.is_own and found.answers >= 0.9
        confidence: Confidence = (
            "sure" if is_sure else "likely" if found.answers >= 0.9 else "unsure"
        )
        self._note("x", written(self._x), confidence, reason + _moves_him(found))
        return found

    def _find_controls(self, survey: Survey, jumps: Sequence[Jump]) -> Controls | None:
        states = survey.some_states(_TRIAL_STATES)
        jumps = jumps or next(filter(None, (find_jumps(self._rig, state) for state in states)), [])
        if not jumps:
            self._note("jump", "", "not found", "give --jump BUTTON, if one does")
            return None
        if self._jump:
            self._note("jump", self._jump, "given")
        else:
            self._note("jump", jumps[0].button, "sure", "it sends the hero up along an arc")
        if self._request.run:
            self._note("run", self._run or "no button", "given")
        elif run := find_run(self._rig, states, jumps):
            self._run = run
            self._note("run", run, "sure", "the hero is faster with it held")
        else:
            self._note("run", "no button", "likely", "none is faster. Else give --run BUTTON")
        return Controls(jumps[0].button, None if self._run == jumps[0].button else self._run)

    def _find_y(self, survey: Survey, jump: str | None, x: position.Position | None) -> None:
        if self._y:
            self._note("y", written(self._y), "given")
        elif jump and (found := position.find_y(self._rig, survey, jump, x and x.counters[-1])):
            self._y = self._terms(found, survey)
            reason = f"it follows a jump{_moves_him(found)}"
            confidence: Confidence = "sure" if found.is_own else "likely"
            if not found.is_in_pixels:
                confidence, reason = "unsure", f"{reason}; its scale is a guess"
            self._note("y", written(self._y), confidence, reason)
        else:
            self._note("y", "", "not found", "`solve` is slower without it. Give --y")

    def _find_deaths(self, watcher: Watcher, controls: Controls | None) -> None:
        if self._marks:
            self._note("death", " or ".join(map(str, self._marks)), "given")
            return
        logger.info("Looking for ways to die.")
        rig, request = self._rig, self._request
        play = RandomPlay(
            rig, controls[:1] if controls else rig.action_buttons, self._run, request.seed
        )
        with ProgressDisplay(request.quiet) as display:
            hunt = hunt_deaths(
                watcher,
                play,
                lambda n: display.update(n, lambda: f"searching, {n:.0%} of the most frames"),
            )
        positions = [
            rig.index_of(term.address + offset)
            for term in (*self._x, *self._y)
            for offset in range(int(term.kind[-1]))
        ]
        found = find_marks(watcher, hunt, [index for index in positions if index is not None])
        if not found.marks:
            seen = (
                f"{len(hunt.deaths)} deaths showed no cause"
                if hunt.deaths
                else "the hero never died"
            )
            reason = f"{seen}, so only a return to the start ends an episode. Give --death"
            self._note("death", "", "not found", reason)
            return
        self._marks, shown = found.marks, int(found.shown.sum())
        confidence: Confidence = "likely" if found.are_tested else "unsure"
        if found.are_tested and shown == len(hunt.deaths) >= _SURE_DEATHS:
            confidence = "sure"
        reason = (
            f"it marks {shown} of {len(hunt.deaths)} deaths, and none of "
            f"{hunt.living_frames:,} frames of life"
        )
        reason += "" if found.are_tested else ", but may be no cause. To be sure, give --death"
        self._note("death", " or ".join(map(str, found.marks)), confidence, reason)
        number = int(np.argmax(found.shown))
        self.evidence.note_death(rig, hunt.deaths[number], int(found.times[number]))

    def _terms(self, found: position.Position, survey: Survey) -> Formula:
        return [term for c in found.counters for term in c.terms(self._rig, survey.clips)]


def _moves_him(found: position.Position) -> str:
    return "; writing to it moves the hero" if found.is_own else "; it may be a copy"
