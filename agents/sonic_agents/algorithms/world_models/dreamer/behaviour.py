"""The actor and the critic, which learn from rollouts that the world model imagines."""

import copy

import torch
from torch import Tensor, nn

from sonic_agents.algorithms.world_models.dreamer import loss
from sonic_agents.algorithms.world_models.dreamer.config import DreamerParams
from sonic_agents.algorithms.world_models.dreamer.world import WorldModel
from sonic_agents.algorithms.world_models.networks import mlp, sample
from sonic_agents.algorithms.world_models.returns import lambda_returns

_SLOW_RATE = 0.02  # At which the slow critic follows the critic.
_SPREAD_RATE = 0.01  # At which `spread` follows the returns.


class Behaviour(nn.Module):
    spread: Tensor  # From the 5th percentile of the returns to the 95th.

    def __init__(self, params: DreamerParams, state_size: int, actions: int) -> None:
        super().__init__()
        self._params = params
        self.actor = mlp(state_size, params.units, params.layers, actions, gain=0.01)
        self.critic = mlp(state_size, params.units, params.layers, loss.BINS, gain=0)
        self.slow_critic = copy.deepcopy(self.critic).requires_grad_(False)
        self.register_buffer("spread", torch.zeros(()))

    def chances(self, states: Tensor) -> Tensor:
        return loss.chances_of(self.actor(states))

    @torch.no_grad()
    def imagine(self, world: WorldModel, starts: Tensor) -> tuple[Tensor, Tensor]:
        """(horizon + 1, starts, size) states, and the actions between them."""
        states, actions = [starts], []
        for _ in range(self._params.horizon):
            actions.append(sample(self.chances(states[-1])))
            states.append(world.dream(states[-1], actions[-1]))
        return torch.stack(states), torch.stack(actions)

    def losses(
        self, world: WorldModel, starts: Tensor, is_terminal: Tensor
    ) -> tuple[dict[str, Tensor], Tensor]:
        """The terms to be summed, and the policy's entropy. No gradient reaches the world model."""
        params = self._params
        states, actions = self.imagine(world, starts.detach())
        value_logits = self.critic(states)
        with torch.no_grad():
            rewards = loss.two_hot_mean(world.reward(states[1:]))
            discounts = params.gamma * world.alive(states[1:])[..., 0].sigmoid()
            values = loss.two_hot_mean(value_logits)
            returns = lambda_returns(rewards, discounts, values[1:], params.lam)
            # A step counts as much as the chance that the episode has lasted until it.
            weights = torch.cat([~is_terminal[None], discounts[:-1]]).cumprod(0)
            slow_values = loss.two_hot_mean(self.slow_critic(states[:-1]))
            self._follow(returns)
        actor, entropy = loss.actor_loss(
            self.chances(states[:-1]), actions, returns - values[:-1], self.spread, params.ent_coef
        )
        critic = sum(loss.two_hot_loss(value_logits[:-1], aim) for aim in (returns, slow_values))
        terms = {"actor_loss": (weights * actor).mean(), "critic_loss": (weights * critic).mean()}
        return terms, entropy.mean()

    def _follow(self, returns: Tensor) -> None:
        self.spread.lerp_(returns.quantile(0.95) - returns.quantile(0.05), _SPREAD_RATE)
        for slow, fast in zip(self.slow_critic.parameters(), self.critic.parameters(), strict=True):
            slow.lerp_(fast, _SLOW_RATE)
