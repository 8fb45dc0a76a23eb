"""The config of DIAYN and DADS: PPO's for the policy, and their own."""

from collections.abc import Mapping
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field, model_validator

from sonic_agents.config.ignoring import TEST_TIME_ONLY, Reasons, because
from sonic_agents.config.network import NetworkParams
from sonic_agents.config.values import Count, NonNegative, Positive, Whole, as_list
from sonic_agents.ppo.config import PPOConfig, PPOParams

_CHOICE_KEYS = ("choice_decisions", "goal_reward", "greedy", "place_width")


class SkillParams(PPOParams):
    policy: Literal["cnn"]
    """Only `cnn`, so the LSTM's keys do nothing."""
    nmixup: Literal[0]
    """Only 0."""
    skills: Annotated[Count, Field(ge=2, le=32)]
    """How many skills it learns, up to 32."""
    skill_decisions: Count
    """In training, the decisions after which an emulator draws another skill."""
    turn_decisions: Annotated[Count, Field(le=256)]
    """The decisions over which a displacement is measured."""
    position: Annotated[tuple[str, ...], BeforeValidator(as_list), Field(max_length=2)]
    """The game's variables for the hero's place, across and down. Only training reads them. With
    none, or in a game that lacks them, the picture's scroll is used."""
    model_lr: NonNegative
    """The learning rate of DIAYN's discriminator, or of DADS's model."""
    choice_decisions: Count
    """At test time, a skill is chosen for so many decisions."""
    goal_reward: Positive
    """At test time, a choice is judged by how soon the episode's reward has risen by so much."""
    greedy: bool
    """At test time, a chosen skill takes its likeliest action while the hero keeps reaching new
    places. If false, it always draws its actions, as it does when frozen and with `skill`."""
    place_width: Positive
    """At test time, each stretch of so much reward is a place, with its own values for the skills.
    Lower it, and `goal_reward`, for a game with small rewards."""
    skill: Whole | None = None
    """At test time, play only this skill, counted from 0."""

    learnt_groups = ("weights", "chooser")

    @model_validator(mode="after")
    def _check_skill(self) -> "SkillParams":
        if self.skill is not None and self.skill >= self.skills:
            raise ValueError(f"skill is {self.skill}, but the skills are 0 to {self.skills - 1}")
        return self


class SkillConfig(PPOConfig):
    train_params: SkillParams

    @model_validator(mode="after")
    def _check_reward(self) -> "SkillConfig":
        env = self.env_params
        if env.bonuses or env.is_shaped or env.scale_rew or env.backtracking:
            raise ValueError(
                "Skills train with no reward, and at test time the game's own says where the hero "
                "is. Leave scale_rew and backtracking off, and give no exploration bonus, "
                "progress_weight or cost"
            )
        return self

    model: ClassVar[Literal["discriminator", "dynamics"]]
    reads_2018: ClassVar[str | None] = None
    checkpoint_keys: ClassVar[Mapping[str, tuple[str, ...]]] = {
        **PPOConfig.checkpoint_keys,
        "train_params": ("cnn", "skills"),
    }
    acting_keys: ClassVar[tuple[str, ...]] = ("skill",)
    test_time_keys: ClassVar[tuple[str, ...]] = ("skills", "skill", *_CHOICE_KEYS)

    def ignored(self, training: bool) -> Reasons:
        params, found = self.train_params, super().ignored(training)
        if training:
            is_shown = self.log.video or self.log.eval_games  # Both play `skill`.
            return found | because(TEST_TIME_ONLY, [*_CHOICE_KEYS, *["skill"] * (not is_shown)])
        of_ppo = PPOParams.model_fields.keys() - NetworkParams.model_fields.keys()
        found = because("at test time the skills stay as they are", {*of_ppo, "adam_stats"}) | found
        if params.skill is not None:
            found |= because("train_params.skill leaves no choice to make", _CHOICE_KEYS)
        return found | because("at test time it runs on the CPU, in float32", "device precision")


class DiaynConfig(SkillConfig):
    model = "discriminator"


class DadsConfig(SkillConfig):
    model = "dynamics"
