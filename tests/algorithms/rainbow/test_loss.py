import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from sonic_agents.algorithms.rainbow import loss

SUPPORT = torch.tensor([-2.0, -1, 0, 1, 2])
LATER = torch.tensor([[0.1, 0.2, 0.4, 0.2, 0.1]])


@pytest.mark.parametrize(
    ("reward", "discount", "expected"),
    [
        (0, 1, [0.1, 0.2, 0.4, 0.2, 0.1]),  # Atoms that land on atoms lose nothing.
        (1, 1, [0, 0.1, 0.2, 0.4, 0.3]),
        (0.5, 0.5, [0, 0.05, 0.45, 0.45, 0.05]),  # To -0.5, 0, 0.5, 1 and 1.5.
        (-1.25, 0, [0.25, 0.75, 0, 0, 0]),  # A death.
        (99, 0.9, [0, 0, 0, 0, 1]),
        (-99, 0.9, [1, 0, 0, 0, 0]),
    ],
)
def test_the_projection_by_hand(reward, discount, expected):
    targets = loss.project(LATER, torch.tensor([reward * 1.0]), torch.tensor([discount]), SUPPORT)
    assert targets[0].tolist() == pytest.approx(expected, abs=1e-6)


@given(st.floats(-50, 50), st.floats(0, 0.75), st.integers(0, 99))
def test_the_projection_keeps_the_mass_and_the_mean(reward, discount, seed):
    support = torch.linspace(-200, 200, 51)
    later = torch.randn(1, 51, generator=torch.Generator().manual_seed(seed)).softmax(1)
    targets = loss.project(later, torch.tensor([reward]), torch.tensor([discount]), support)
    assert targets.min() >= 0 and targets.sum() == pytest.approx(1, abs=1e-5)
    assert (targets @ support).item() == pytest.approx(
        reward + discount * (later @ support).item(), abs=1e-3
    )


def test_the_distribution_loss_by_hand():
    outputs = torch.tensor([[0.25, 0.25, 0.5]]).log().requires_grad_()
    losses, errors = loss.distribution_loss(outputs, torch.tensor([[0.5, 0.5, 0]]))
    losses.sum().backward()
    assert losses.item() == errors.item() == pytest.approx(math.log(2))
    assert outputs.grad[0].tolist() == pytest.approx([-0.25, -0.25, 0.5])


def test_value_targets_and_the_huber_loss_by_hand():
    later, returns = torch.tensor([[10.0], [10]]), torch.tensor([1.0, 3])
    targets = loss.value_targets(later, returns, torch.tensor([0.5, 0]))
    assert targets.tolist() == [[6], [3]]
    losses, errors = loss.value_loss(torch.tensor([[2.0], [3.5]]), targets)
    assert (losses.tolist(), errors.tolist()) == ([3.5, 0.125], [4, 0.5])


def test_a_row_in_place_of_a_column_is_refused_and_not_broadcast():
    from sonic_agents.algorithms.rainbow import loss as losses

    row, column = torch.zeros(3), torch.zeros(3, 1)
    for call in (
        lambda: losses.value_loss(column, row),
        lambda: losses.distribution_loss(torch.zeros(3, 2), column),
        lambda: losses.value_targets(column, column, row),
        lambda: losses.project(column, row, row, torch.arange(2.0)),
    ):
        with pytest.raises(AssertionError, match="should be"):
            call()
