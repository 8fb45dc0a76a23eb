"""The world model. Its state is a recurrent vector, followed by one-hot latent variables."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from sonic_agents.agent import Setup
from sonic_agents.algorithms.world_models.dreamer.config import DreamerParams
from sonic_agents.algorithms.world_models.dreamer.loss import (
    BINS,
    chances_of,
    kl_loss,
    two_hot_loss,
)
from sonic_agents.algorithms.world_models.networks import Autoencoder, mlp, sample
from sonic_agents.algorithms.world_models.replay import Sequences


class WorldModel(nn.Module):
    """The posterior gives the latents from a frame, and the prior guesses them without it."""

    def __init__(self, params: DreamerParams, setup: Setup, bfloat16: bool) -> None:
        super().__init__()
        units, recurrent = params.units, params.recurrent_size
        latents = params.latents * params.classes
        self.size, self._parts = recurrent + latents, [recurrent, latents]
        self._classes, self._actions = params.classes, setup.actions
        self.pictures = Autoencoder(params, setup.observation_shape, self.size, bfloat16)
        self.inputs = mlp(latents + setup.actions, units, 1)
        self.gru = nn.GRUCell(units, recurrent)
        self.prior = mlp(recurrent, units, 1, latents)
        self.posterior = mlp(recurrent + self.pictures.encoder.features, units, 1, latents)
        self.reward = mlp(self.size, units, 1, BINS, gain=0)
        self.alive = mlp(self.size, units, 1, 1)  # The logit that the episode goes on.

    def see(
        self, state: Tensor, actions: Tensor, features: Tensor, is_first: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The state after these actions led to these frames, and the posterior's chances."""
        recurrent = self._advance(state, actions).masked_fill(is_first[:, None], 0)
        chances = self._chances(self.posterior(torch.cat([recurrent, features], 1)))
        return self._with_latents(recurrent, chances), chances

    def dream(self, state: Tensor, actions: Tensor) -> Tensor:
        """The state after these actions, with no frame."""
        recurrent = self._advance(state, actions)
        return self._with_latents(recurrent, self._chances(self.prior(recurrent)))

    def see_all(
        self, observations: Tensor, actions: Tensor, is_first: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`see` along (length, batch) sequences. Each starts with no memory, as an episode does."""
        is_first = torch.cat([torch.ones_like(is_first[:1]), is_first[1:]])
        state = torch.zeros(actions.shape[1], self.size, device=actions.device)
        states, posteriors = [], []
        for step in zip(actions, self.pictures.encode(observations), is_first, strict=True):
            state, chances = self.see(state, *step)
            states.append(state)
            posteriors.append(chances)
        return torch.stack(states), torch.stack(posteriors)

    def losses(self, batch: Sequences) -> tuple[dict[str, Tensor], Tensor]:
        """The terms to be summed, and the states."""
        states, posteriors = self.see_all(batch.observations, batch.actions, batch.is_first)
        priors = self._chances(self.prior(states[..., : self._parts[0]]))
        alive_logits, is_alive = self.alive(states)[..., 0], (~batch.is_terminal).float()
        return {
            "picture_loss": self.pictures.errors(states, batch.observations).mean(),
            "reward_loss": two_hot_loss(self.reward(states), batch.rewards).mean(),
            "alive_loss": functional.binary_cross_entropy_with_logits(alive_logits, is_alive),
            "kl_loss": kl_loss(posteriors, priors).mean(),
        }, states

    def _advance(self, state: Tensor, actions: Tensor) -> Tensor:
        recurrent, latents = state.split(self._parts, 1)
        inputs = torch.cat([latents, functional.one_hot(actions, self._actions)], 1)
        return self.gru(self.inputs(inputs), recurrent)

    def _chances(self, logits: Tensor) -> Tensor:
        return chances_of(logits.unflatten(-1, (-1, self._classes)))

    def _with_latents(self, recurrent: Tensor, chances: Tensor) -> Tensor:
        """A sample, through which the gradient passes as if it were the chances."""
        latents = functional.one_hot(sample(chances), self._classes) + (chances - chances.detach())
        return torch.cat([recurrent, latents.flatten(1)], 1)
