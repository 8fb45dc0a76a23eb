"""The `env_params` section of a config."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, TypeAdapter, ValidationError, model_validator

from sonic_agents.config.values import Count, NonNegative, Positive, Reference, Section, as_list
from sonic_agents.games.rules import BUDGET, MAX_EPISODE_STEPS, ROLES

MAX_ENVS = 256
MIN_ACTIONS, MAX_ACTIONS = 2, 256
SONIC_ACTIONS = (
    ("LEFT", "run"),
    ("RIGHT", "run"),
    ("LEFT", "DOWN"),
    ("RIGHT", "DOWN"),
    ("DOWN",),
    ("DOWN", "jump"),
    ("jump",),
)


def button_name(text: str) -> str:
    """A role in lower case, or a button in upper case. RUN may be the PC Engine's button."""
    name = text.strip()
    return name.lower() if name.lower() in ROLES and name != "RUN" else name.upper()


def fits_alike(key: str, ours: Any, theirs: Any) -> bool:
    """Whether weights that were trained with one value of a key can play with the other.

    Actions may say `jump` or B, and may hold `run` or not.
    """

    def on_sonic(actions: Sequence[Sequence[str]]) -> list[set[str]]:
        return [{"B" if name == "jump" else name for name in names} - {"run"} for names in actions]

    if key == "actions" and ours and theirs:
        return on_sonic(ours) == on_sonic(theirs)
    return bool(ours == theirs)


def _buttons(action: Any) -> Any:
    names = action.split("+") if isinstance(action, str) else as_list(action)
    names = [button_name(name) if isinstance(name, str) else name for name in names]
    return [name for name in names if name not in ("", "NOOP")]


def _bonus_types(value: Any) -> Any:
    return () if value in ("none", "None", "") else as_list(value)


def _switch_or_auto(value: Any) -> Any:
    try:
        return value if value == "auto" else TypeAdapter(bool).validate_python(value)
    except ValidationError:
        raise ValueError("should be auto, true or false") from None


_Side = Annotated[Count, Field(ge=8, le=512)]
_Action = Annotated[tuple[str, ...], BeforeValidator(_buttons)]
_Actions = Annotated[tuple[_Action, ...], Field(min_length=MIN_ACTIONS, max_length=MAX_ACTIONS)]


class EnvParams(Section):
    """What an agent sees, does and is paid. The defaults are 2018's, less its bonuses."""

    game_states: str | None = None
    """The level list. It is looked for in the working folder, beside the config, and then among the
    bundled lists. `Game/State` is a list of one level."""
    max_episode_steps: Count = MAX_EPISODE_STEPS
    """An episode's time limit."""
    actions: _Actions = SONIC_ACTIONS
    """The combinations of buttons to choose from, such as `[LEFT, RIGHT+run, RIGHT+jump, NOOP]`.
    `jump` and `run` press the game's own buttons for those, and a name such as `B` presses that
    button. The contest drops START and impossible combinations such as LEFT+RIGHT, and a warning
    says so."""
    action_repeat: Annotated[Count, Field(le=64)] = 1
    """The game's steps for which each action is held. Budgets, `max_steps`, `max_episode_steps` and
    the logs count the game's steps. `n_steps`, `gamma`, `stack` and an agent's other intervals
    count its decisions."""
    backtracking: Annotated[bool | Literal["auto"], BeforeValidator(_switch_or_auto)] = "auto"
    """Pay only for new ground, so that going left is free. `auto` does so in a game whose reward is
    a distance, as Sonic's is. `true` does so in any game, and hides its penalties."""
    progress_weight: NonNegative = 1.0
    """Multiplies the game's reward, but not `retreat_cost`, `step_cost` or `death_cost`."""
    retreat_cost: NonNegative = 0.0
    """The penalty for each point of score that is lost by going back, before `reward_scale`."""
    step_cost: NonNegative = 0.0
    """The cost of each step, in the game's points."""
    death_cost: NonNegative = 0.0
    """The cost of an episode that ends short of 9,000, and not at the time limit."""
    scale_rew: bool = True
    """Whether to multiply the reward by `reward_scale`."""
    reward_scale: Positive = 0.01
    """What the reward is multiplied by."""
    color: bool = False
    """RGB frames, or grey ones."""
    frame_size: tuple[_Side, _Side] = (84, 84)
    """`[height, width]` of a frame."""
    small_size: bool = False
    """Halve `frame_size`."""
    stack: Annotated[Count, Field(le=32)] = 4
    """The frames in an observation."""
    exp_type: Annotated[tuple[Literal["x", "obs", "hash"], ...], BeforeValidator(_bonus_types)] = ()
    """The exploration bonuses: any of `x`, `obs` and `hash`."""
    exp_const: Annotated[tuple[NonNegative, ...], BeforeValidator(as_list)] = ()
    """A constant for each bonus."""
    wrappers: Annotated[tuple[Reference, ...], BeforeValidator(as_list)] = ()
    """Your own Gymnasium wrappers, each as `module:Class`. They are applied in order, above the
    package's."""
    budget: Count = BUDGET
    """At test time, the steps allowed on a level."""
    socket_dir: str | None = None
    """For `play`, the folder that is shared with the referee."""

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
        """(height, width, channels) of a stack of frames, before any of `wrappers`."""
        height, width, channels = self.frame_shape
        return height, width, channels * self.stack
