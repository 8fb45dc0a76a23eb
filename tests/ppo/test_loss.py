import numpy as np
import pytest
import torch

from sonic_agents.ppo.loss import Prediction, Targets, explained_variance, normalize, ppo_loss


def case():
    new = Prediction(
        values=torch.tensor([1.5, 1.5, 0.0], requires_grad=True),
        log_probs=torch.tensor([0.6, 0.6, 0.2]).log().requires_grad_(),
        entropies=torch.tensor([1.0, 2.0, 3.0]),
    )
    targets = Targets(
        old_values=torch.tensor([1.0, 1.0, 0.0]),
        old_log_probs=torch.tensor([0.4, 0.4, 0.4]).log(),
        advantages=torch.tensor([2.0, -1.0, -4.0]),
        returns=torch.tensor([2.0, 0.5, 1.0]),
    )
    return new, targets


def test_the_loss_and_its_gradient_worked_by_hand():
    new, targets = case()
    loss = ppo_loss(new, targets, cliprange=0.2, vf_coef=0.5, ent_coef=0.1)
    # Ratios 1.5, 1.5 and 0.5: the first and last are clipped in the objective's disfavour.
    policy = -(1.2 * 2 + 1.5 * -1 + 0.8 * -4) / 3
    # The clipped values are 1.2, 1.2 and 0, and the larger error of each pair counts.
    value = (0.8**2 + 1.0**2 + 1.0**2) / 3 / 2
    found = [term.item() for term in loss[:4]]
    assert found == pytest.approx([policy + 0.5 * value - 0.1 * 2, policy, value, 2])
    assert loss.clip_fraction == 1
    loss.loss.backward()
    assert new.log_probs.grad.tolist() == pytest.approx([0, 0.5, 0])
    assert new.values.grad.tolist() == pytest.approx([0, 0.5 / 3, -0.5 / 3])


def test_without_the_value_clip():
    loss = ppo_loss(*case(), cliprange=0.2, vf_coef=1, ent_coef=0, clip_value=False)
    assert loss.value_loss.item() == pytest.approx((0.25 + 1 + 1) / 3 / 2)


def test_advantages_are_normalised_even_in_a_minibatch_of_one():
    assert normalize(torch.tensor([1.0, 5.0])).tolist() == pytest.approx([-1, 1])
    assert normalize(torch.tensor([3.0])).tolist() == [0]


def test_a_column_in_place_of_a_row_is_refused_and_not_broadcast():
    row = torch.zeros(3)
    with pytest.raises(AssertionError, match=r"values should be \(3,\), but is \(3, 1\)"):
        ppo_loss(
            Prediction(row[:, None], row, row),
            Targets(*[row] * 4),
            cliprange=1,
            vf_coef=1,
            ent_coef=1,
        )


def test_explained_variance_by_hand():
    returns = np.array([0.0, 4.0])  # The variance is 4.
    found = [
        explained_variance(np.array(values), returns) for values in ([1, 5], [2, 2], [1, 3], [4, 0])
    ]
    assert found == [1, 0, 0.75, -3]
