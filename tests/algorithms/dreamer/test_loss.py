import math

import pytest
import torch

from sonic_agents.algorithms.world_models.dreamer import loss
from sonic_agents.algorithms.world_models.networks import sample
from sonic_agents.algorithms.world_models.returns import lambda_returns


def test_symlog_by_hand():
    x = torch.tensor([-math.e + 1, 0, math.e**2 - 1])
    assert loss.symlog(x).tolist() == pytest.approx([-1, 0, 2])
    assert loss.symexp(torch.tensor([-1.0, 0, 2])).tolist() == pytest.approx(x.tolist())


def test_two_hot_by_hand():
    logits = torch.tensor([[0.1, 0.1, 0.4, 0.2, 0.2]] * 3).log()  # Bins at -20, -10, 0, 10 and 20.
    targets = torch.tensor([0, math.e**2.5 - 1, 1e30])
    expected = [-math.log(0.4), -0.75 * math.log(0.4) - 0.25 * math.log(0.2), -math.log(0.2)]
    assert loss.two_hot_loss(logits, targets).tolist() == pytest.approx(expected)
    assert loss.two_hot_mean(logits[0]).item() == pytest.approx(math.e**3 - 1, rel=1e-4)


def test_no_chance_is_below_a_hundredth_of_uniform():
    assert loss.chances_of(torch.tensor([99.0, 0])).tolist() == pytest.approx([0.995, 0.005])


def test_the_kl_loss_and_its_gradient_by_hand():
    q = torch.tensor([[0.9, 0.1]], requires_grad=True)
    p = torch.tensor([[0.1, 0.9]], requires_grad=True)
    (value := loss.kl_loss(q, p)).backward()
    assert value.item() == pytest.approx(0.6 * 0.8 * math.log(9))
    assert p.grad[0].tolist() == pytest.approx([-0.5 * 9, -0.5 / 9])
    assert q.grad[0].tolist() == pytest.approx([0.1 * (1 + math.log(9)), 0.1 * (1 - math.log(9))])

    near = torch.tensor([[0.8, 0.2]], requires_grad=True)
    (value := loss.kl_loss(q, near)).backward()
    assert (value.item(), near.grad.abs().sum()) == (pytest.approx(0.6), 0)  # Within a free nat.


@pytest.mark.parametrize(("lam", "returns"), [(0, [6, 2, 18]), (0.5, [4, 2, 18]), (1, [2, 2, 18])])
def test_lambda_returns_by_hand(lam, returns):
    rewards, discounts = torch.tensor([1.0, 2, 3]), torch.tensor([0.5, 0, 0.5])
    found = lambda_returns(rewards, discounts, torch.tensor([10.0, 20, 30]), lam)
    assert found.tolist() == returns


@pytest.mark.parametrize(("spread", "divisor"), [(0.1, 1), (4, 4)])
def test_the_actors_loss_by_hand(spread, divisor):
    value, entropy = loss.actor_loss(
        torch.tensor([[0.25, 0.75]]),
        torch.tensor([0]),
        torch.tensor([2.0]),
        torch.tensor(spread),
        0.1,
    )
    assert entropy.item() == pytest.approx(0.5623, abs=1e-4)
    assert value.item() == pytest.approx(2 * math.log(4) / divisor - 0.05623, abs=1e-4)


def test_samples_follow_the_chances():
    torch.manual_seed(0)
    counts = sample(torch.tensor([0.2, 0, 0.5, 0.3]).expand(10_000, 4)).bincount()
    assert (counts / 10_000).tolist() == pytest.approx([0.2, 0, 0.5, 0.3], abs=0.02)
