import pytest
import torch
from torch import nn

from sonic_agents.networks import state
from sonic_agents.networks.muon import MuonAdam, orthogonalize


@pytest.mark.parametrize("shape", [(4, 9), (9, 4)])
def test_it_keeps_the_singular_vectors_and_levels_the_values(shape):
    left, _, right = torch.linalg.svd(
        torch.randn(shape, generator=torch.Generator().manual_seed(0)), False
    )
    inner = (
        left.T @ orthogonalize(left @ torch.diag(torch.tensor([50, 9, 2, 0.5])) @ right) @ right.T
    )
    assert (inner - inner.diag().diag()).abs().max() < 1e-3
    assert inner.diag().min() > 0.65 and inner.diag().max() < 1.25


def test_a_step_by_hand_and_plain_adam_goes_on_from_its_checkpoint():
    network = nn.Sequential(nn.Conv2d(1, 1, 2), nn.Linear(1, 1))
    optimizer = MuonAdam(network.parameters(), network[0], gain=3, bfloat16=False, lr=0.1)
    before = state.get_weights(network)
    for parameter in network.parameters():
        parameter.grad = torch.ones_like(parameter)
    network[0].weight.grad = torch.tensor([[[[3.0, 0], [0, -4]]]])
    optimizer.step()
    moves = {name: (before[name] - now).ravel() for name, now in state.get_weights(network).items()}
    # Five iterations take its one singular value from 1 to 0.6964. The step is 0.3 * 0.2 * sqrt(4).
    assert moves.pop("0.weight") == pytest.approx(
        [0.12 * 0.6964 * x for x in (0.6, 0, 0, -0.8)], abs=1e-4
    )
    assert all(move == pytest.approx(0.1, abs=1e-5) for move in moves.values())

    adam = torch.optim.Adam(network.parameters())
    state.set_groups(network, adam, state.get_groups(network, optimizer))
    network[0].weight.grad = torch.ones(1, 1, 2, 2)
    adam.step()
    assert [int(adam.state[each]["step"]) for each in network[0].parameters()] == [1, 2]
