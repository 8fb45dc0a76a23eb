"""The `env_params` section of a config, and the value types that all sections share."""

from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from sonic_agents.envs.rules import BUDGET, MAX_EPISODE_STEPS

MAX_ENVS = 256
SONIC_ACTIONS = (
    ("LEFT",),
    ("RIGHT",),
    ("LEFT", "DOWN"),
    ("RIGHT", "DOWN"),
    ("DOWN",),
    ("DOWN", "B"),
    ("B",),
)


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number")
    return value


def whole_number(value: Any) -> Any:
    """Read `1e6`, `1_000_000`, `500k` and `2M`, which YAML and shells hand over as text."""
    if not isinstance(value, str):
        return _number(value)
    try:
        number = Decimal(value.lower().replace("k", "e3").replace("m", "e6"))
        if number.is_finite() and number.adjusted() < 18 and number == int(number):
            return int(number)
    except InvalidOperation:
        pass
    raise ValueError("should be a whole number, such as 50000, 1e6 or 500k")


def as_list(value: Any) -> Any:
    """One value where a list is expected means a list of one, and null an empty one."""
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


def _buttons(action: Any) -> Any:
    names = action.split("+") if isinstance(action, str) else as_list(action)
    names = [name.strip().upper() if isinstance(name, str) else name for name in names]
    return [name for name in names if name not in ("", "NOOP")]


def _bonus_types(value: Any) -> Any:
    return () if value in ("none", "None", "") else as_list(value)


Whole = Annotated[int, BeforeValidator(whole_number), Field(ge=0)]
Count = Annotated[int, BeforeValidator(whole_number), Field(ge=1)]
Number = Annotated[float, BeforeValidator(_number)]
NonNegative = Annotated[float, BeforeValidator(_number), Field(ge=0)]
Positive = Annotated[float, BeforeValidator(_number), Field(gt=0)]
Share = Annotated[float, BeforeValidator(_number), Field(ge=0, le=1)]
_Side = Annotated[Count, Field(ge=8, le=512)]
_Action = Annotated[tuple[str, ...], BeforeValidator(_buttons)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class EnvParams(Section):
    """What an agent sees, does and is paid. The defaults are 2018's, less its bonuses."""

    game_states: str | None = None
    max_episode_steps: Count = MAX_EPISODE_STEPS
    actions: Annotated[tuple[_Action, ...], Field(min_length=2, max_length=256)] = SONIC_ACTIONS
    action_repeat: Annotated[Count, Field(le=64)] = 1
    backtracking: bool = True
    progress_weight: NonNegative = 1.0
    retreat_cost: NonNegative = 0.0
    step_cost: NonNegative = 0.0
    death_cost: NonNegative = 0.0
    scale_rew: bool = True
    reward_scale: Positive = 0.01
    color: bool = False
    frame_size: tuple[_Side, _Side] = (84, 84)
    small_size: bool = False
    stack: Annotated[Count, Field(le=32)] = 4
    exp_type: Annotated[tuple[Literal["x", "obs", "hash"], ...], BeforeValidator(_bonus_types)] = ()
    exp_const: Annotated[tuple[NonNegative, ...], BeforeValidator(as_list)] = ()
    budget: Count = BUDGET
    socket_dir: str | None = None

    @model_validator(mode="after")
    def _check_bonuses(self) -> "EnvParams":
        if len(set(self.exp_type)) < len(self.exp_type):
            raise ValueError("exp_type names a bonus twice")
        if self.exp_type and len(self.exp_type) != len(self.exp_const):
            raise ValueError(
                f"exp_type has {len(self.exp_type)} entries and exp_const {len(self.exp_const)}: "
                "give one constant for each bonus"
            )
        return self

    @property
    def bonuses(self) -> dict[str, float]:
        pairs = zip(self.exp_type, self.exp_const, strict=False)
        return {kind: const for kind, const in pairs if const}

    @property
    def reward_terms(self) -> tuple[float, float, float, float]:
        return self.progress_weight, self.retreat_cost, self.step_cost, self.death_cost

    @property
    def is_shaped(self) -> bool:
        return self.reward_terms != (1, 0, 0, 0)

    @property
    def frame_shape(self) -> tuple[int, int, int]:
        """(height, width, channels) of one frame."""
        height, width = (side // 2 if self.small_size else side for side in self.frame_size)
        return height, width, 3 if self.color else 1

    @property
    def observation_shape(self) -> tuple[int, int, int]:
        """(height, width, channels) of a stack of frames."""
        height, width, channels = self.frame_shape
        return height, width, channels * self.stack
