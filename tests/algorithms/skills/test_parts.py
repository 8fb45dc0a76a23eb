import math

import numpy as np
import pytest
import torch

from sonic_agents.algorithms.skills.chooser import Chooser
from sonic_agents.algorithms.skills.env import Track
from sonic_agents.algorithms.skills.models import Discriminator, Dynamics, Motions
from sonic_agents.errors import UserError
from support.configs import configured


def with_constant_output(model, values):
    model.layers[-1].weight.data.zero_()
    model.layers[-1].bias.data = torch.tensor(values)
    return model


def motions(skills, displacements):
    return Motions(torch.tensor(skills), torch.zeros(len(skills), 2), torch.tensor(displacements))


def test_diayns_reward_and_loss_by_hand():
    model = with_constant_output(Discriminator(4, 0), np.log([0.5, 0.25, 0.125, 0.125]).tolist())
    moved = motions([0, 1, 2], [[0.0, 0]] * 3)
    assert model.reward(moved).tolist() == pytest.approx([math.log(2), 0, -math.log(2)], abs=1e-6)
    assert model.loss(moved).item() == pytest.approx(2 * math.log(2))
    assert model.figures(moved) == {"accuracy": pytest.approx(1 / 3)}


def test_dads_reward_and_loss_by_hand():
    model = with_constant_output(Dynamics(2, 0), [1.0, 0, -1, 0])  # One goes right, one left.
    moved = motions([0, 1, 0], [[1.0, 0], [1, 0], [0, 2]])
    mean = (1 + math.exp(-2)) / 2  # Of the two densities at (1, 0), over the first.
    expected = [math.log(1 / mean), math.log(math.exp(-2) / mean), 0]
    assert model.reward(moved).tolist() == pytest.approx(expected, abs=1e-6)
    errors = {"model_error": (0 + 4 + 5) / 6, "no_change_error": (1 + 1 + 4) / 6}
    assert model.figures(moved) == pytest.approx(errors)


def test_a_track_measures_the_last_turn_by_hand():
    track = Track(["x", "y"], decisions=2)
    for x in (10, 11, 13, 17, 25):
        track.add({"x": x, "y": -x}, None)
    assert np.array(track.velocities()).tolist() == [[2, -2], [6, -6]]
    track.begin_skill()
    track.add({"x": 26, "y": -25}, None)
    assert np.array(track.velocities()).tolist() == [[8, -8], [1, 0]]
    track.begin_episode()
    track.add({"x": 500, "y": 0}, None)
    assert not np.any(track.velocities())
    track.add({}, None)  # All that a pool says when it has lost an emulator.
    assert not np.any(track.velocities())


def test_with_no_variables_a_track_follows_the_pictures_scroll():
    scenery = np.random.default_rng(0).integers(256, size=(80, 120, 1), dtype=np.uint8)
    track = Track(["x", "y"], decisions=3)
    for n in range(4):
        track.add({}, scenery[10 - n : 66 - n, 3 * n : 80 + 3 * n])
    assert track.velocities()[1] == pytest.approx([3, -1], abs=0.2)


def test_the_chooser_by_hand():
    chooser = Chooser([1, 0], place_width=10, goal=20)
    for skill, reward, dies in [(1, 15, False), (0, 5, False), (1, 5, True)]:
        assert chooser.choose() == skill
        chooser.learn(skill, reward, dies, False)
    # The first choice had its 20 in two turns. Its skill then had a speed of 15, hence the hope.
    assert chooser.values(0)[1] == pytest.approx((0.95 ** (20 / 15) + 0.95**2) / 2)
    # The other two ended in the death. By then, the skills' speeds were 5 and 10.
    assert chooser.values(1).tolist() == pytest.approx([0.95**4 / 2, 0.95**2])
    assert chooser.values(2).tolist() == pytest.approx([0.95**4, 0.95**2 / 2])
    assert chooser.choose() == 0  # It is where it died, and takes the slower skill.
    (copy := Chooser([1, 0], 10, 20)).set_state(chooser.get_state())
    assert copy.choose() == 1 and copy.values(2).tolist() == chooser.values(2).tolist()


def test_standing_still_is_as_bad_as_dying_but_running_out_of_time_is_not():
    def value(turns, reward=0, terminated=False, truncated=False):
        chooser = Chooser([0], place_width=10, goal=20)
        for _ in range(turns):
            chooser.learn(0, reward, terminated, truncated)
        return chooser.values(0)[0], chooser.is_stuck

    assert value(15) == (0.04, False) and value(16) == (0.02, True)
    assert value(1, terminated=True) == (0.02, False)
    assert value(1, 5, truncated=True)[0] == pytest.approx(0.95**4)
    assert value(1, 20, terminated=True)[0] == pytest.approx(0.95)  # The goal came first.
    assert not value(40, 1)[1]


@pytest.mark.parametrize(("before", "value"), [(8990, 0.95), (5000, 0)])
def test_an_end_with_no_bonus_is_a_finish_only_at_the_levels_full_width(before, value):
    chooser = Chooser([0, 1], place_width=10, goal=20)
    chooser.learn(0, before, False, False)
    chooser.learn(1, 10, True, False)
    assert chooser.values(before // 10)[1] == pytest.approx((0.95**2 + value) / 2)


def test_where_no_skill_gains_it_takes_the_one_that_loses_least():
    chooser = Chooser([0, 1], place_width=10, goal=20)
    chooser.learn(0, -5, False, False)
    chooser.learn(1, -1, False, False)
    assert chooser.choose() == 1
    chooser.learn(0, -5, False, True)
    assert chooser.values(-1)[0] == pytest.approx((0.04 - 0.95**4) / 2)


def test_a_skill_that_does_not_exist_and_a_changed_reward_are_refused():
    bonus = {"exp_type": ["x"], "exp_const": [1]}
    for change in ({"death_cost": 1}, {"scale_rew": True}, {"backtracking": True}, bonus):
        with pytest.raises(UserError, match="Skills train with no reward"):
            configured("dads", change)
    with pytest.raises(UserError, match="the skills are 0 to 9"):
        configured("diayn", skill=10)
