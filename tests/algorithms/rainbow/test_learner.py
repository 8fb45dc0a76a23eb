from statistics import fmean

import numpy as np
import pytest
import torch

from sonic_agents.algorithms.rainbow import loss
from sonic_agents.algorithms.rainbow.learner import QLearner, warn_if_too_short
from sonic_agents.algorithms.rainbow.network import NoisyLinear, QActor
from sonic_agents.algorithms.rainbow.replay import Batch, Replay
from sonic_agents.errors import RunError
from support.configs import configured
from support.runs import play_scores, same
from support.toys import Signs

pytestmark = pytest.mark.usefixtures("one_thread")

ENV = {"frame_size": [20, 20], "stack": 1, "actions": ["LEFT", "RIGHT", "B"], "reward_scale": 0.01}
FULL = {
    **dict.fromkeys(("double", "dueling", "distributional", "noisy", "prioritized"), True),
    **{"cnn": "small", "n_step": 2, "atoms": 11, "v_min": 0, "v_max": 5, "gamma": 0.5, "lr": 1e-3},
    **{"batch_size": 16, "buffer_size": 300, "learning_starts": 20, "steps_per_update": 2},
    **{"target_interval": 40, "epsilon_steps": 200, "epsilon_start": 1, "epsilon_end": 0.02},
    "noise_sigma": 0.5,
}
PLAIN = {**FULL, **dict.fromkeys(("dueling", "distributional", "noisy", "prioritized"), False)}
FRAMES = np.random.default_rng(0).integers(256, size=(4, 20, 20, 1), dtype=np.uint8)
BATCH = Batch(
    FRAMES, np.array([0, 1, 0, 1]), np.float32([1, 2, 3, 4]), np.float32([0.5, 0.5, 0, 0]), FRAMES
)
ONES = np.ones(4, np.float32)


def make(base=FULL, steps=0, **changes):
    config = configured("rainbow", ENV, **{**base, **changes})
    return QLearner(config.train_params, config.env_params, seed=0, steps=steps)


def fix(layer, outputs):
    layer.weight.data.zero_()
    layer.bias.data.copy_(torch.tensor(outputs))


def filled(learner):
    replay, rng = (
        Replay(learner.params, configured("rainbow", ENV).env_params, 1, 0),
        np.random.default_rng(0),
    )
    replay.begin(0, FRAMES[0])
    for t in range(30):
        replay.add(0, t % 3, rng.random(), FRAMES[t % 4], False)
    return replay


@pytest.mark.parametrize(("double", "later"), [(True, 4), (False, 8)])
def test_double_q_lets_the_online_network_pick_the_action(double, later):
    learner = make(PLAIN, double=double)
    fix(learner.online.advantage, [9.0, 0, 0])
    fix(learner.target.advantage, [4.0, 8, 6])
    assert learner.targets(BATCH)[:, 0].tolist() == [1 + later / 2, 2 + later / 2, 3, 4]


def test_a_distribution_is_picked_by_its_mean():
    learner = make(PLAIN, distributional=True, atoms=3, v_min=0, v_max=4, double=False)
    chances = np.log([[0.9, 0.05, 0.05], [0.2, 0.4, 0.4], [0.5, 0.05, 0.45]])  # 0.3, 2.4 and 1.9.
    fix(learner.target.advantage, chances.ravel())
    assert learner.targets(BATCH)[0].tolist() == pytest.approx([0.1, 0.7, 0.2])  # At 1, 2 and 3.


def test_dueling_adds_the_value_to_centred_advantages():
    network = make(PLAIN, dueling=True).online
    fix(network.advantage, [1.0, 2, 6])
    fix(network.value, [10.0])
    assert network.q_values(network(torch.tensor(FRAMES)))[0].tolist() == [8, 9, 13]


def test_a_noisy_layer_by_hand(monkeypatch):
    layer = NoisyLinear(4, 1)
    fix(layer, [100.0])
    layer.set_noise(0.5)  # Each sigma is 0.5 / sqrt(4).
    monkeypatch.setattr(torch, "randn", lambda *_, **__: torch.tensor([1.0, -4, 9, 0, -16]))
    assert layer(torch.tensor([[1.0, 1, 2, 5]])).item() == 100 + 0.25 * (1 - 2 + 6 + 1) * -4


def test_noise_or_else_epsilon_explores():
    def actions(learner):
        return {learner.choose(FRAMES[:1])[0] for _ in range(60)}

    assert len(actions(make(noise_sigma=2))) == len(actions(make(PLAIN))) == 3
    assert len(actions(make(noise_sigma=0))) == len(actions(make(PLAIN, 200, epsilon_end=0))) == 1
    assert [make(PLAIN, steps).epsilon for steps in (0, 100, 999)] == pytest.approx([1, 0.51, 0.02])


def test_with_repeated_actions_a_resume_and_the_warning_count_decisions(caplog):
    config = configured("rainbow", {**ENV, "action_repeat": 4}, **PLAIN)
    assert QLearner(config.train_params, config.env_params, 0, 400).epsilon == pytest.approx(0.51)
    for steps in (80, 81):
        warn_if_too_short(config.train_params, steps, 4)
    assert ["in 80 steps" in message for message in caplog.messages] == [True]


def test_the_loss_is_weighted_and_the_errors_are_not():
    learner = make(PLAIN)
    for network in (learner.online, learner.target):
        fix(network.advantage, [0.0, 0, 0])
    assert learner.learn(BATCH, np.float32([1, 0, 0, 0.5])).tolist() == [1, 2, 3, 4]
    assert learner.statistics["loss"] == (0.5 + 0.5 * 3.5) / 4


def test_mixup_blends_frames_and_targets_alike_within_an_action(monkeypatch):
    learner, seen, measure = make(PLAIN, mixup_share=1), {}, loss.value_loss
    frames = np.uint8([0, 60, 120, 180])[:, None, None, None] * np.ones_like(FRAMES)
    learner.online.register_forward_pre_hook(lambda _, x: seen.update(frames=x[0]))
    monkeypatch.setattr(loss, "value_loss", lambda *x: seen.update(x=x) or measure(*x))
    blended = 0
    for _ in range(10):
        fix(learner.online.advantage, [0.0, 1, 2])  # So that an output tells its action.
        errors = learner.learn(BATCH._replace(observations=frames, discounts=0 * ONES), ONES)
        actions, targets = (x.detach()[4:, 0] for x in seen["x"])
        assert len(errors) == len(targets) == 4
        assert seen["frames"][4:, 0, 0, 0] / 60 + 1 == pytest.approx(targets, abs=0.01)
        assert ((targets >= 1 + actions - 1e-6) & (targets <= 3 + actions + 1e-6)).all()
        blended += (targets % 1 > 0.01).sum()
    assert blended > 5


@pytest.mark.parametrize(
    ("start", "updates"), [(0, [0, 0, 1, 3, 5, 7]), (1000, [0, 0, 2, 4, 6, 8])]
)
def test_when_it_updates_and_copies(start, updates):
    """After a resume it waits only for a minibatch, which is 16 decisions."""
    learner = make(steps=start, learning_starts=20, steps_per_update=4, target_interval=40)
    replay, counts, copied = filled(learner), [], []
    for _ in range(6):
        learner.advance(8, replay)
        groups = learner.get_state()
        counts.append(int(groups["adam"].get("advantage.bias/step", 0)))
        copied.append(same(groups["weights"], groups["target"]))
    assert counts == updates
    assert copied == [True, True, False, False, True, False]


@pytest.mark.parametrize(
    "change",
    [
        *({"priority_alpha": 1}, {"priority_beta": 1}, {"priority_epsilon": 5}, {"n_step": 1}),
        *({"prioritized": False}, {"max_grad_norm": 0.01}, {"adam_epsilon": 1}, {"gamma": 0.9}),
        *({"batch_size": 8}, {"v_max": 9}, {"lr": 0.01}),
    ],
    ids=str,
)
def test_an_option_reaches_the_update(change):
    def weights(**changes):
        learner = make(**changes)
        learner.advance(30, filled(learner))
        return learner.get_state()["weights"]

    assert same(weights(), weights()) and not same(weights(), weights(**change))


def test_divergence_stops_before_it_reaches_the_weights():
    learner = make(PLAIN)
    before = learner.get_state()["weights"]
    with pytest.raises(RunError, match="diverged"):
        learner.learn(BATCH._replace(returns=ONES * np.nan), ONES)
    assert same(before, learner.get_state()["weights"])


@pytest.mark.parametrize(
    "params",
    [FULL, {**PLAIN, "n_step": 1}, {**FULL, "mixup_share": 0.5}],
    ids=["all", "dqn", "mix"],
)
def test_it_learns_to_read_signs_from_scratch(params):
    values = {"train_params": {**params, "device": "cpu"}, "env_params": ENV}
    assert fmean(play_scores("rainbow", Signs(), 90, values)[-15:]) > 500  # Blind, at best 300.


def test_the_frozen_policy_explores_no_more_than_at_the_end():
    learner = make(PLAIN, epsilon_end=0)
    actor = QActor(learner.online, learner.params)
    assert (learner.epsilon, len({actor.act(FRAMES[0]) for _ in range(30)})) == (1, 1)
