"""What pays a skill: DIAYN's discriminator, or DADS's model of the hero's motion."""

import math
from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonic_agents.agent import Figures
from sonic_agents.networks.checks import assert_shapes, clip_gradient

_UNITS = 64
_ADAM_STEPS, _BATCH = 16, 512  # After each rollout.
_ROLLOUTS_KEPT = 16  # One shows each skill in only a few places, which a model would memorise.
_MEMORY = 0.9  # What the running means keep, at each rollout.
_SMALLEST_SCALE = 0.1  # Pixels a decision. Where nothing moves, it would be 0.
_FARTHEST = 5.0  # In units of the scale. A warp is no skill.


class Motions(NamedTuple):
    """How the hero moved. A velocity is (across, down), in pixels a decision."""

    skills: Tensor  # (samples,)
    before: Tensor  # (samples, 2): the velocity as the turn began.
    displacements: Tensor  # (samples, 2): the mean velocity since.

    @staticmethod
    def joined(parts: Iterable["Motions"]) -> "Motions":
        return Motions(*map(torch.cat, zip(*parts, strict=True)))


def skill_reward(scores: Tensor, skills: Tensor) -> Tensor:
    """log(exp(scores[z]) / the mean over skills of exp(scores)), for the skill z in play.

    With a discriminator's logits, that is DIAYN's log q(z | s) - log p(z) (Eysenbach et al. 2019).
    With a model's log q(s' | s, z) for each skill, it is DADS's reward (Sharma et al. 2020).
    """
    assert_shapes(scores.shape[:1], skills=skills)
    return scores.log_softmax(1).gather(1, skills[:, None])[:, 0] + math.log(scores.shape[1])


class SkillModel(nn.Module):
    """It works on velocities that are divided by `scale`, their recent root mean square.

    Attributes:
        headings: (skills, 2), the velocity that each skill is expected to have.
    """

    scale: Tensor
    headings: Tensor

    def __init__(self, skills: int, inputs: int, outputs: int, lr: float) -> None:
        super().__init__()
        self.skills = skills
        self.layers = nn.Sequential(
            *(nn.Linear(inputs, _UNITS), nn.ReLU(), nn.Linear(_UNITS, _UNITS), nn.ReLU()),
            nn.Linear(_UNITS, outputs),
        )
        self.register_buffer("scale", torch.ones(2))
        self.register_buffer("headings", torch.zeros(skills, 2))
        self.adam = torch.optim.Adam(self.parameters(), lr)
        self._recent: deque[Motions] = deque(maxlen=_ROLLOUTS_KEPT)

    @torch.no_grad()
    def reward(self, motions: Motions) -> Tensor:
        return skill_reward(self.scores(self.scaled(motions)), motions.skills)

    def fit(self, motions: Motions) -> Figures:
        """Learn from the latest rollouts. The figures are of this one, before it is learnt from."""
        with torch.no_grad():
            figures = {"skill_reward": self.reward(motions).mean().item()}
            figures |= self.figures(self.scaled(motions))
            spread = motions.displacements.square().mean(0).sqrt().clamp(min=_SMALLEST_SCALE)
            self.scale.lerp_(spread, 1 - _MEMORY)
        self._recent.append(motions)
        scaled = self.scaled(Motions.joined(self._recent))
        for chosen in torch.randint(len(scaled.skills), (_ADAM_STEPS, _BATCH)):
            self.adam.zero_grad()
            self.loss(Motions(*(each[chosen] for each in scaled))).backward()
            clip_gradient(self)
            self.adam.step()
        with torch.no_grad():
            self.headings.lerp_(self.expected(scaled) * self.scale, 1 - _MEMORY)
        return figures

    def scaled(self, motions: Motions) -> Motions:
        velocities = ((each / self.scale).clamp(-_FARTHEST, _FARTHEST) for each in motions[1:])
        return Motions(motions.skills, *velocities)

    def scores(self, motions: Motions) -> Tensor:
        """(samples, skills): how well each skill explains the motion."""
        raise NotImplementedError

    def loss(self, motions: Motions) -> Tensor:
        raise NotImplementedError

    def figures(self, motions: Motions) -> Figures:
        raise NotImplementedError

    def expected(self, motions: Motions) -> Tensor:
        """(skills, 2): each skill's displacement."""
        raise NotImplementedError


class Discriminator(SkillModel):
    """Names the skill from the displacement."""

    def __init__(self, skills: int, lr: float) -> None:
        super().__init__(skills, 2, skills, lr)

    def scores(self, motions: Motions) -> Tensor:
        return self.layers(motions.displacements)

    def loss(self, motions: Motions) -> Tensor:
        return functional.cross_entropy(self.scores(motions), motions.skills)

    def figures(self, motions: Motions) -> Figures:
        is_right = self.scores(motions).argmax(1) == motions.skills
        return {"accuracy": is_right.float().mean().item()}

    def expected(self, motions: Motions) -> Tensor:
        played = functional.one_hot(motions.skills, self.skills).T.float()
        counts = played.sum(1, keepdim=True)
        return (played @ motions.displacements / counts).where(
            counts > 0, self.headings / self.scale
        )


class Dynamics(SkillModel):
    """Predicts the displacement from the velocity and the skill, as a Gaussian of variance 1."""

    def __init__(self, skills: int, lr: float) -> None:
        super().__init__(skills, 2, 2 * skills, lr)

    def predict(self, before: Tensor) -> Tensor:
        """(samples, skills, 2)"""
        return self.layers(before).unflatten(1, (self.skills, 2))

    def scores(self, motions: Motions) -> Tensor:
        return -(self.predict(motions.before) - motions.displacements[:, None]).square().sum(2) / 2

    def loss(self, motions: Motions) -> Tensor:
        return -self.scores(motions).gather(1, motions.skills[:, None]).mean()

    def figures(self, motions: Motions) -> Figures:
        unmoved = motions.displacements.square().sum(1).mean() / 2
        return {"model_error": self.loss(motions).item(), "no_change_error": unmoved.item()}

    def expected(self, motions: Motions) -> Tensor:
        return self.predict(motions.before).mean(0)


MODELS = {"discriminator": Discriminator, "dynamics": Dynamics}
