"""One of MAML's tasks: the policy gradient, in rollouts that one model imagines."""

import torch
from torch import Tensor, nn
from torch.distributions import Categorical

from sonic_agents.agent import Arrays
from sonic_agents.algorithms.world_models.mb_mpo.config import MbMpoParams
from sonic_agents.algorithms.world_models.networks import mlp, sample
from sonic_agents.algorithms.world_models.returns import lambda_returns
from sonic_agents.networks import state
from sonic_agents.networks.checks import clip_gradient


class Policy(nn.Module):
    def __init__(self, params: MbMpoParams, actions: int) -> None:
        super().__init__()
        self.actor = mlp(params.features, params.units, params.layers, actions, gain=0.01)
        self.critic = mlp(params.features, params.units, params.layers, 1, gain=0)


class InModel:
    """An `InnerLearner` for `meta.gradients`. It changes `policy`, so give it a copy.

    Attributes:
        returns: the mean discounted reward of each batch of rollouts so far. The critic has no part
            in it, since the inner step changes that too.
    """

    def __init__(
        self, policy: Policy, model: nn.Module, starts: Tensor, params: MbMpoParams
    ) -> None:
        self._policy, self._model, self._starts, self._params = policy, model, starts, params
        self.returns: list[float] = []
        self.entropy = 0.0

    @torch.no_grad()
    def collect(self) -> None:
        params, features, steps = self._params, [self._starts], []
        for _ in range(params.horizon):
            actions = sample(self._policy.actor(features[-1]).softmax(1))
            reached, rewards, alive_logits = self._model(features[-1], actions)
            features.append(reached)
            steps.append((actions, rewards, params.gamma * alive_logits.sigmoid()))
        self._actions, rewards, discounts = map(torch.stack, zip(*steps, strict=True))
        values = self._policy.critic(stacked := torch.stack(features))[..., 0]
        self._features = stacked[:-1]
        self._targets = lambda_returns(rewards, discounts, values[1:], params.lam)
        gains = self._targets - values[:-1]
        # Scaling small ones up would make the policy sure of a young model's mistakes.
        self._advantages = (gains - gains.mean()) / gains.std(correction=0).clamp(min=1)
        # A step counts as much as the chance that the episode has lasted until it.
        self._weights = torch.cat([torch.ones_like(discounts[:1]), discounts[:-1]]).cumprod(0)
        self.returns.append((self._weights * rewards).sum(0).mean().item())

    def train(self) -> None:
        self._backward()
        with torch.no_grad():
            for parameter in self._policy.parameters():
                assert parameter.grad is not None
                parameter.sub_(parameter.grad, alpha=self._params.lr_inner)

    def gradient(self) -> Arrays:
        self._backward()
        return state.get_gradient(self._policy)

    def weights(self) -> Arrays:
        return state.get_weights(self._policy)

    def _backward(self) -> None:
        """loss = -log pi(a) A - ent_coef H(pi) + (V - R)^2 / 2"""
        choice = Categorical(logits=self._policy.actor(self._features), validate_args=False)
        values, entropy = self._policy.critic(self._features)[..., 0], choice.entropy()
        losses = (
            -choice.log_prob(self._actions) * self._advantages
            - self._params.ent_coef * entropy
            + (values - self._targets).square() / 2
        )
        self._policy.zero_grad()
        (self._weights * losses).mean().backward()
        for network in self._policy.children():  # Or the critic's errors would mute the actor.
            clip_gradient(network, 1.0)
        self.entropy = entropy.mean().item()
