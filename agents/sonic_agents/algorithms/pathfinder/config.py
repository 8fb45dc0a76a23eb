"""Pathfinder's config. configs/pathfinder.yaml has the values."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from sonic_agents.config.env import EnvParams, button_name
from sonic_agents.config.ignoring import Reasons, because
from sonic_agents.config.sections import BareConfig, TrainParams
from sonic_agents.config.values import (
    Count,
    NonNegative,
    Positive,
    Reference,
    Section,
    Share,
    Whole,
)
from sonic_agents.errors import suggestion
from sonic_agents.games.rules import ANY_CONSOLES_BUTTONS, BUTTONS, MAX_EPISODE_STEPS, ROLES
from sonic_agents.runs.checkpoints import read_description

MAX_MOVE_STEPS = 200
SKILL_AGENTS = ("diayn", "dads")  # Either plays any checkpoint of their family.


def has_skills(checkpoint: Path) -> bool:
    return read_description(checkpoint).family == "skills"


def read_pads(text: str) -> list[tuple[str, ...]]:
    """`RIGHT+jump*2 NOOP` is the buttons of three steps."""
    steps: list[tuple[str, ...]] = []
    for part in text.split():
        buttons, times, count = part.partition("*")
        if times and not (count.isdecimal() and len(count) < 9 and int(count)):
            raise ValueError(f"{part} should end in * and a number of steps")
        if len(steps) + int(count or 1) > MAX_MOVE_STEPS:
            raise ValueError(f"a move is at most {MAX_MOVE_STEPS} steps")
        names = tuple(name for name in map(button_name, buttons.split("+")) if name != "NOOP")
        for name in (name for name in names if name not in (*ANY_CONSOLES_BUTTONS, *ROLES)):
            raise ValueError(
                f"there is no button {name!r}. {suggestion(name, BUTTONS + ROLES)[:-1]}"
            )
        steps += [names] * int(count or 1)
    if not steps:
        raise ValueError("a move needs at least one step, such as RIGHT*2")
    return steps


class MoveParams(Section):
    pads: str
    jumps: bool = False  # It then goes on until the hero is on the ground.
    reluctance: NonNegative = 0.0  # In pixels.

    @field_validator("pads")
    @classmethod
    def _check_pads(cls, text: str) -> str:
        read_pads(text)
        return text


class PathfinderParams(TrainParams):
    moves: Annotated[dict[str, MoveParams], Field(max_length=64)]
    """Moves (short sequences of buttons) by name, up to 64, beside the runs and jumps that it makes
    for itself. Each has `pads`, the sequence. With `jumps`, it goes on until the hero is on the
    ground. With `reluctance`, it is tried as seldom as if it were so many pixels farther back.
    Setting this key replaces them all."""
    timed_moves: Annotated[Whole, Field(le=64)]
    """It tries up to so many waits before a place where it often dies. They are evenly spaced, from
    8 steps to `timing_cycle`."""
    timing_cycle: Annotated[Count, Field(le=MAX_EPISODE_STEPS)]
    """The longest of those waits, in steps."""
    x_bin: Annotated[Positive, Field(ge=8, le=128)]
    """The width of a spot, which is one place to stand on the map, in pixels."""
    y_bin: Annotated[Positive, Field(ge=8, le=128)]
    """A spot's height, in pixels."""
    longest_jump: Annotated[Count, Field(le=MAX_MOVE_STEPS)]
    """The most steps by which a move goes on past its own, while no landing is seen."""
    step_cost: Share
    """The cost of a step, as a share of the distance that the hero runs in a step."""
    repeat_cost: NonNegative
    """The cost of a move in pixels, for each time that it has been made in vain from one spot. A
    move that leaves him where he is pays it for each earlier move there too."""
    memory: Annotated[Share, Field(gt=0)]
    """Each time that a move is tried from a spot, the weight of its earlier results there is
    multiplied by this."""
    prior_steps: Annotated[Whole, Field(le=MAX_MOVE_STEPS)] = 0
    """The prior is the trained policy that is given as the checkpoint. In each turn it plays
    for so many steps, and then until the hero is on the ground. With 0, it gets no turn."""
    rush_stake: Share = 0.0
    """While its episodes keep ending soon, it risks this share of their scores on trying a blind
    rush. With 0, it never rushes."""
    review_steps: Whole = 0
    """It judges its map after each spell of so many steps, other than the map's first. If that
    spell's mean score is under 9,000, and no more than the mean of all so far, it starts afresh.
    That takes at least two spells. With 0, it never does."""
    skill_steps: Annotated[Count, Field(le=MAX_MOVE_STEPS)] = 8
    """With a checkpoint of `diayn` or `dads`, its skills take the place of `moves`. Each plays for
    so many steps, and then until the hero is on the ground."""
    skill_reluctance: NonNegative = 60.0
    """The skill that goes farthest to the right has no reluctance, and each of the others has so
    much more than the one before it."""
    cnn: Reference | None = None
    """The checkpoint's encoder as `module:Class`, if it is your own."""
    height: bool
    """`false` ignores the pictures, so the map is flat."""
    planning: bool
    """`false` makes no plan. It then looks only one move ahead, or three where things move."""

    @field_validator("moves")
    @classmethod
    def _sort_moves(cls, moves: dict[str, MoveParams]) -> dict[str, MoveParams]:
        """So that the order in which they were written changes nothing."""
        return dict(sorted(moves.items(), key=lambda item: (item[1].reluctance, item[0])))

    def use_of(self, checkpoint: Path) -> Literal["skills", "prior", None]:
        if has_skills(checkpoint):
            return "skills"
        return "prior" if self.prior_steps else None

    def plays(self, checkpoint: Path) -> bool:
        return self.use_of(checkpoint) is not None


class PathfinderConfig(BareConfig):
    train_params: PathfinderParams

    @property
    def actions(self) -> Sequence[Sequence[str]]:
        for path in filter(has_skills, self.train_params.checkpoints):
            return EnvParams.model_validate(
                read_description(path).settings_by_role["env_params"]
            ).actions
        # It finds the buttons for the roles by itself.
        steps = (step for move in self.train_params.moves.values() for step in read_pads(move.pads))
        return [[name for name in step if name not in ROLES] for step in steps]

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        of_prior = "prior_steps"
        of_skills = "skill_steps skill_reluctance"
        if not params.timed_moves:
            found |= because("train_params.timed_moves is 0", "timing_cycle")
        if not params.height:
            found |= because("train_params.height is false", "y_bin")
        if self.env_params.budget <= 2 * params.review_steps:
            found |= because("the budget ends within two such spells", "review_steps")
        if params.frozen:
            across_episodes = "review_steps rush_stake timed_moves timing_cycle"
            found |= because("a frozen agent forgets each episode", across_episodes)
        if not params.checkpoints:
            return found | because("there is no --checkpoint", f"cnn {of_prior} {of_skills}")
        if not params.checkpoints[0].exists():  # A config can be looked at before it does.
            return found
        use = params.use_of(params.checkpoints[0])
        if use == "skills":
            return found | because("the checkpoint's skills are its moves", f"moves {of_prior}")
        if not use:
            found |= because("train_params.prior_steps is 0", "cnn")
        return found | because("the checkpoint is not of diayn or dads", of_skills)
