"""What kind of reward a scenario pays, judged from what `probe` saw it do."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sonic_agents.games.rule_schemas import Scenario
from sonic_agents.games.rule_text import lua_code
from sonic_agents.games.rules import (
    FRAMES_PER_STEP,
    FULL_WIDTH_REWARD,
    HIGHEST_SCORE,
    MAX_EPISODE_STEPS,
    RewardKind,
    is_finish,
)

# A score that can fall behaves just as a position does. Only the variable's name tells them apart.
_POSITION = re.compile(
    r"x|[xh]?(pos|position|scroll|coord)(x|hi|lo)?|x(hi|lo)|dist|distance|progress"
)
_NOT_THE_HEROS = re.compile(r"enemy|opponent|rival|boss|cpu|ball|p2|speed|vel|velocity|y")
_LANDMARK = re.compile(r"start|goal|finish|end|length|width")
_NUMBER = re.compile(r"\b(?:0[xX][0-9a-fA-F]{1,15}|[0-9]{1,18})\b")
_READS_ADDRESS = re.compile(r"\bdata\s*\[\s*[\w(]")
_ALMOST = 0.85  # Of the full width: what a walk has been paid before its last stride, at least.


def questions(rules: Scenario, lua: str, names: Sequence[str]) -> dict[str, Any]:
    """The part of the probe's job that says which variables to move, and to which values."""
    words = {*re.findall(r"\w+", lua), *rules.variables}
    written = {
        int(text, 16 if "x" in text.lower() else 10) for text in _NUMBER.findall(lua_code(lua))
    }
    numbers = {
        sign * number + step for number in written for sign in (1, -1) for step in (-1, 0, 1)
    }
    terms = rules.pay.variables
    return {
        "names": list(names),
        "used": [name for name in names if name in words],
        "places": [name for name in names if _is_position(name) or _has_word(name, _LANDMARK)],
        "numbers": sorted(numbers, key=lambda number: (abs(number), number)),
        "rates": {name: (t.reward, t.penalty) for name, t in terms.items() if t.is_change},
        "frames": MAX_EPISODE_STEPS * FRAMES_PER_STEP if rules.pay.script else 1,
    }


def judge(rules: Scenario, lua: str, positions: Sequence[Mapping[str, Any]]) -> RewardKind:
    """In doubt a reward is no distance, so that the learner gets it as it is."""
    goals = [found for found in positions if _reaches_goal(found)]
    is_distance = any(
        found["is_only_pay"] and found["least"] >= 0
        for found in positions
        if found in goals or _is_position(found["name"])
    )
    # The probe cannot see a rule about a variable's change with an op, or a read by address.
    has_other_terms = any(
        not (term.is_change and term.reward == term.penalty and (goals or _is_position(name)))
        for name, term in rules.pay.variables.items()
        if term.reward or term.penalty
    )
    is_opaque = bool(rules.pay.script and _READS_ADDRESS.search(lua_code(lua)))
    is_distance = is_distance and not (has_other_terms or is_opaque)
    return RewardKind(is_distance, bool(goals), rules.can_charge and not is_distance)


def _reaches_goal(walk: Mapping[str, Any]) -> bool:
    if not walk["ends"]:  # Another variable may end the level.
        return (
            _is_position(walk["name"])
            and is_finish(walk["total"])
            and walk["total"] <= HIGHEST_SCORE
        )
    before_last = walk["total"] - walk["last"]
    return _ALMOST <= before_last / FULL_WIDTH_REWARD <= 1 and is_finish(
        walk["total"], walk["last"]
    )


def _is_position(name: str) -> bool:
    return _has_word(name, _POSITION) and not _has_word(name, _NOT_THE_HEROS)


def _has_word(name: str, pattern: re.Pattern[str]) -> bool:
    """The words of `player_x`, `playerX` and `PLAYER X` are the same."""
    words = re.findall("[a-z]+[0-9]*", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(pattern.fullmatch(word) or pattern.fullmatch(word.rstrip("01")) for word in words)
