import numpy as np
import pytest

from sonic_agents.envs.mixup import Mixup


def test_a_blend_worked_by_hand():
    mixup = Mixup(np.array([2, 0]), np.array([0, 1]), np.array([0.75, 0.9]))
    assert mixup.blend(np.array([4.0, -6.0, 8.0])) == pytest.approx([7, 3])
    frames = np.array([255, 6, 100], np.uint8).reshape(3, 1, 1, 1) * np.ones((2, 3, 5), np.uint8)
    blended = mixup.blend(frames)
    assert (blended.dtype, blended.shape) == (np.uint8, (2, 2, 3, 5))
    assert [set(frame.ravel()) for frame in blended] == [{139}, {230}]
    assert list(mixup.choose(np.array([5, 6, 3]))) == [3, 5]


def test_pairs_come_from_all_rows_with_beta_5_1_weights():
    mixup = Mixup.draw(10, 20000, np.random.default_rng(0))
    assert set(mixup.heavy) == set(mixup.light) == set(range(10))
    assert mixup.weight.min() >= 0.5
    assert (mixup.weight > 0.9).mean() == pytest.approx(1 - 0.9**5, abs=0.01)
