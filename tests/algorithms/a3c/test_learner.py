import math
from statistics import fmean

import numpy as np
import pytest
import torch

from sonic_agents.agent import Transition
from sonic_agents.algorithms.a3c.agent import SPEC
from sonic_agents.algorithms.a3c.loss import a3c_loss, n_step_returns
from sonic_agents.loops.agent_factory import make_agent
from support.configs import configured
from support.runs import play_scores, same
from support.toys import Signs

pytestmark = pytest.mark.usefixtures("one_thread")
ENV = {"frame_size": [16, 16], "stack": 1, "color": False, "action_repeat": 1}
ENV |= {"actions": ["LEFT", "RIGHT", "B"]}
FRAME = np.full((16, 16, 1), 99, np.uint8)


def agent_with(**params):
    return make_agent(SPEC, configured("a3c", ENV, cnn="openai1", **params), seed=0)


def test_returns_by_hand():
    assert n_step_returns([1, 0, 2], 8, 0.5).tolist() == [2.5, 3, 6]


def test_the_loss_and_its_gradient_by_hand():
    logits = torch.tensor([[0.25, 0.75], [0.5, 0.5]]).log().requires_grad_()
    values = torch.tensor([0.5, 2.0], requires_grad=True)
    played = logits, values, torch.tensor([0, 1]), torch.tensor([1.5, -1])  # Advantages: 1 and -3.
    (loss := a3c_loss(*played, vf=0.5, ent=0)).loss.backward()
    assert loss.policy_loss.item() == pytest.approx((math.log(4) - 3 * math.log(2)) / 2)
    assert (loss.value_loss.item(), loss.entropy.item()) == pytest.approx((2.5, 0.62774), abs=1e-5)
    assert values.grad.tolist() == [-0.25, 0.75]  # The value loss's alone.
    assert logits.grad.flatten().tolist() == pytest.approx([-0.375, 0.375, -0.75, 0.75])
    with_bonus = a3c_loss(*played, vf=0.5, ent=2).loss
    assert (loss.loss - with_bonus).item() == pytest.approx(2 * 0.62774, abs=1e-4)


@pytest.mark.parametrize(("ending", "target"), [((True, False), 1), ((False, True), 1 + 0.5 * 4)])
def test_only_the_games_own_end_has_no_value(ending, target):
    agent = agent_with(gamma=0.5)
    agent.critic.weight.data.zero_()
    agent.critic.bias.data.fill_(4)
    figures = agent.observe(Transition(FRAME, 0, 1, FRAME, *ending))
    assert figures["value_loss"] == (target - 4) ** 2 / 2


def test_each_option_changes_the_weights():
    def after(**change):
        agent = agent_with(**{"n_steps": 3, **change})
        steps = [Transition(FRAME, n % 2, n, FRAME, False, False) for n in range(6)]
        updates = [number for number, step in enumerate(steps, 1) if agent.observe(step)]
        return updates, agent.get_state()["weights"]

    (updates, weights), again = after(), after()
    assert updates == [3, 6] and same(weights, again[1]) and after(n_steps=2)[0] == [2, 4, 6]
    for key, value in {
        "lr": 0,
        "gamma": 0,
        "vf_coef": 0,
        "ent_coef": 9,
        "max_grad_norm": 99,
    }.items():
        assert not same(weights, after(**{key: value})[1]), key


def test_it_learns_to_read_signs():
    def score(seed):
        params = {"gamma": 0.1, "device": "cpu", "cnn": "openai1", "lr": 0.001, "seed": seed}
        values = {"train_params": params, "env_params": ENV}
        return fmean(play_scores("a3c", Signs(), 100, values)[-20:])

    assert fmean(map(score, range(3))) > 500  # Blind, 300.
