"""Pathfinder's config. configs/pathfinder.yaml has the values."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import Field, field_validator

from sonic_agents.envs.params import Count, NonNegative, Positive, Section, Share, Whole
from sonic_agents.envs.rules import ANY_CONSOLES_BUTTONS, BUTTONS, MAX_EPISODE_STEPS
from sonic_agents.errors import suggestion
from sonic_agents.runs.config import Config, TrainParams

MAX_MOVE_STEPS = 200


def read_pads(text: str) -> list[tuple[str, ...]]:
    """`RIGHT+B*2 NOOP` is the buttons of three steps."""
    steps: list[tuple[str, ...]] = []
    for part in text.upper().split():
        buttons, times, count = part.partition("*")
        if times and not (count.isdecimal() and len(count) < 9 and int(count)):
            raise ValueError(f"{part} should end in * and a number of steps")
        if len(steps) + int(count or 1) > MAX_MOVE_STEPS:
            raise ValueError(f"a move is at most {MAX_MOVE_STEPS} steps")
        names = tuple(name for name in buttons.split("+") if name != "NOOP")
        for name in (name for name in names if name not in ANY_CONSOLES_BUTTONS):
            raise ValueError(f"there is no button {name!r}. {suggestion(name, BUTTONS)[:-1]}")
        steps += [names] * int(count or 1)
    if not steps:
        raise ValueError("a move needs at least one step, such as RIGHT*2")
    return steps


class MoveParams(Section):
    pads: str
    jumps: bool = False  # It then ends when the hero lands, however long that takes.
    reluctance: NonNegative = 0.0  # In pixels. Of the untried moves, the lowest is tried first.

    @field_validator("pads")
    @classmethod
    def _check_pads(cls, text: str) -> str:
        read_pads(text)
        return text


class PathfinderParams(TrainParams):
    """Distances, hopes and costs are in pixels."""

    moves: Annotated[dict[str, MoveParams], Field(min_length=1, max_length=64)]
    # Copies of the least reluctant move, each at its own moment in a cycle of so many steps.
    timed_moves: Annotated[Whole, Field(le=64)]
    timing_cycle: Annotated[Count, Field(le=MAX_EPISODE_STEPS)]
    timed_reluctance: NonNegative
    x_bin: Annotated[Positive, Field(ge=1)]
    y_bin: Annotated[Positive, Field(ge=1)]
    speed_bin: Annotated[Positive, Field(ge=1)]
    longest_jump: Annotated[Count, Field(le=MAX_MOVE_STEPS)]
    hope: NonNegative
    detour_cost: NonNegative
    step_cost: Share  # Of the distance that a step has gained, in the best episode.
    death_cost: NonNegative
    repeat_cost: NonNegative
    memory: Annotated[Share, Field(gt=0)]
    prior_weight: NonNegative
    height: bool
    planning: bool

    @field_validator("moves")
    @classmethod
    def _sort_moves(cls, moves: dict[str, MoveParams]) -> dict[str, MoveParams]:
        """So that the order in which they were written changes nothing."""
        return dict(sorted(moves.items(), key=lambda item: (item[1].reluctance, item[0])))


class PathfinderConfig(Config):
    train_params: PathfinderParams

    @property
    def actions(self) -> Sequence[Sequence[str]]:
        return [
            names for move in self.train_params.moves.values() for names in read_pads(move.pads)
        ]
