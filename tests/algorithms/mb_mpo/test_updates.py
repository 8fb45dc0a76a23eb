import math

import numpy as np
import pytest
import torch

from sonic_agents.algorithms.meta.gradients import maml
from sonic_agents.algorithms.world_models.mb_mpo.ensemble import Prediction, model_loss
from sonic_agents.algorithms.world_models.mb_mpo.inner import InModel
from sonic_agents.algorithms.world_models.replay import Sequences
from sonic_agents.errors import UserError
from sonic_agents.networks.state import get_gradient, get_weights
from support.configs import configured
from support.models import small, trained
from support.runs import same

pytestmark = pytest.mark.usefixtures("one_thread")


class Pays(torch.nn.Module):
    """A model in which one action pays 1, and the episode then ends."""

    def __init__(self, action):
        super().__init__()
        self.action = action

    def forward(self, features, actions):
        return Prediction(
            features, (actions == self.action).float(), torch.full(actions.shape, -99.0)
        )


def test_the_models_loss_by_hand():
    def adds_its_action(features, actions):
        return Prediction(features + actions[:, None], torch.zeros(1), torch.zeros(1))

    features = torch.tensor([0.0, 2, 2, 7, 8]).view(5, 1, 1)
    columns = [0, 1, 1, 0, 1], [0.0, 3, 0, 0, 0], [1, 0, 0, 1, 0], [0, 0, 1, 0, 0]
    actions, rewards, firsts, ends = (torch.tensor(column)[:, None] for column in columns)
    batch = Sequences(None, actions, rewards, firsts.bool(), ends.bool())
    # It predicts 1, then 2 from its own 1, and 8 from the new episode's 7. Only the first is wrong.
    expected = (1 + 9) / 3 + math.log(2)
    assert model_loss(adds_its_action, features, batch).item() == pytest.approx(expected)


def test_the_inner_step_by_hand():
    agent, _ = small("mb-mpo", horizon=1, ent_coef=0, lr_inner=0.1)
    policy, actor = agent.policy, agent.policy.actor[-1]
    for parameter in policy.parameters():  # Only the two last biases then have a gradient.
        parameter.data.zero_()
    task = InModel(policy, Pays(1), torch.zeros(4000, 8), agent.params)
    task.collect()
    task.train()
    # The advantages are -1/2 and 1/2, and d log pi(a) / d logit is 1/2 for a, else -1/2.
    assert actor.bias.tolist() == pytest.approx([-0.025, 0.025], abs=0.001)
    assert policy.critic[-1].bias.item() == pytest.approx(0.1 * task.returns[0])
    assert task.returns[0] == pytest.approx(0.5, abs=0.03)


def test_the_logged_returns_do_not_rise_where_no_action_matters():
    def always_pays(features, actions):
        return Prediction(features, torch.ones(len(actions)), torch.full(actions.shape, 99.0))

    agent, _ = small("mb-mpo", lr_inner=1)
    task = InModel(agent.policy, always_pays, torch.randn(8, 8), agent.params)
    maml(task, 1, 1)
    assert task.returns == [1 + 0.5 + 0.25] * 2


def test_each_copy_adapts_to_its_own_model_and_the_policy_follows_only_their_agreement():
    def meta_step(*paid):
        agent, _ = small("mb-mpo", horizon=1, ent_coef=0, lr_inner=0.3, imagined_starts=2000)
        agent.ensemble.models = torch.nn.ModuleList(map(Pays, paid))
        before, starts = get_weights(agent.policy), torch.zeros(2000, 8)
        figures = agent.meta_gradient(starts)
        assert same(before, get_weights(agent.policy))
        assert figures["return_after"] > figures["return_before"] + 0.1
        assert tuple(policy.actor(starts[0]).argmax() for policy in agent.adapted) == paid
        return get_gradient(agent.policy)["actor.3.bias"][1]

    agreed = meta_step(1, 1)
    assert agreed < 0 and abs(meta_step(0, 1)) < abs(agreed) / 5


def test_episodes_take_the_adapted_policies_in_turn_and_a_loaded_agent_has_only_the_policy():
    agent, env = small("mb-mpo")
    for action, policy in enumerate(agent.adapted):
        policy.actor[-1].bias.data[action] = 99
    agent.policy.actor[-1].bias.data[0] = 99

    def first_actions():
        return [agent.reset() or agent.act(env.reset()[0]) for _ in range(4)]

    assert first_actions() == [1, 0, 1, 0]
    agent.set_state(agent.get_state())
    assert first_actions() == [0, 0, 0, 0]


def test_each_model_leaves_out_its_own_share_of_the_batch():
    agent, _ = trained("mb-mpo", 2, learning_starts=1000)
    batch, gradients = agent.replay.sample(agent.device), []
    for extra in (0, 5):
        batch.rewards[:, 0] += extra
        agent.zero_grad()
        agent.ensemble.losses(batch)[0]["model_loss"].backward()
        gradients.append([get_gradient(model)["layers.3.bias"] for model in agent.ensemble.models])
    assert [np.allclose(*pair) for pair in zip(*gradients, strict=True)] == [True, False]
    with pytest.raises(UserError, match="at least the number of models"):
        configured("mb-mpo", batch_size=4)
