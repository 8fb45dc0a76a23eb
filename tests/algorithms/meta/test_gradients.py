from statistics import fmean

import gymnasium as gym
import numpy as np
import pytest

from sonic_agents.algorithms.meta import gradients
from sonic_agents.algorithms.meta.inner import adapt_on
from sonic_agents.algorithms.meta.outer import MetaLearner
from sonic_agents.networks.state import get_weights
from support.configs import configured
from support.runs import same
from support.toys import Signs

pytestmark = pytest.mark.usefixtures("one_thread")


class Quadratic:
    """Gradient descent at rate 1/4 on (w - c)^2, where each rollout has the next c."""

    def __init__(self, centres):
        self.w, self._centres = np.array([8.0]), iter(centres)

    def collect(self):
        self.c = next(self._centres)

    def gradient(self):
        return {"w": 2 * (self.w - self.c)}

    def train(self):
        self.w = self.w - self.gradient()["w"] / 4

    def weights(self):
        return {"w": self.w}


def test_the_meta_gradients_by_hand():
    # Towards 0 and then 2, w goes 8, 4, 3. There the gradients for 1 and 7 are 4 and -8.
    assert gradients.maml(Quadratic([0, 2, 1]), 2, 1)["w"] == 4
    assert gradients.maml(Quadratic([0, 2, 1, 7]), 2, 2)["w"] == -2
    assert gradients.reptile(Quadratic([0, 2]), 2, 0)["w"] == 5
    assert gradients.reptile(Quadratic([0, 2, 99]), 2, 3)["w"] == 5


def tiny(agent, **params):
    env = {"frame_size": [20, 20], "stack": 1, "reward_scale": 0.01}
    env["actions"] = ["LEFT", "RIGHT", "B", "UP", "DOWN", "A"]
    sizes = {"n_steps": 24, "batch_size": 24, "n_opt_epochs": 2, "n_traj1": 1, "n_traj2": 1}
    rates = {"lr": 1e-3, "lr_meta": 1e-3, "gamma": 0, "lr_schedule": "constant"}
    env |= {"action_repeat": 1, "color": False}
    return configured(agent, env, cnn="small", **{**sizes, **rates, **params})


@pytest.mark.parametrize(("schedule", "step"), [("constant", 0.5), ("linear", 0.125)])
def test_the_learner_takes_an_adam_step_against_the_mean(schedule, step):
    learner = MetaLearner(tiny("maml", lr_meta=0.5, lr_schedule=schedule))
    before, rng = get_weights(learner.policy), np.random.default_rng(0)
    signs = {name: rng.choice(np.float32([-1, 1]), w.shape) for name, w in before.items()}
    learner.step([{name: scale * s for name, s in signs.items()} for scale in (-1, 5)], 0.75)
    for name, after in get_weights(learner.policy).items():  # Adam's first step is lr sign(g).
        assert np.allclose(after, before[name] - step * signs[name], atol=1e-4)
        assert np.allclose(learner.get_state()["adam"][f"{name}/exp_avg"], 0.2 * signs[name])


class Mirrored(gym.ActionWrapper):
    """The family's other task, where LEFT and RIGHT have changed places."""

    def action(self, action):
        return action[[0, 1, 2, 3, 4, 5, 7, 6, 8, 9, 10, 11]]


def family(index):
    return Mirrored(Signs()) if index % 2 else Signs()


@pytest.mark.parametrize("agent", ["maml", "reptile"])
def test_a_meta_learned_start_adapts_faster_than_a_random_one(agent):
    config = tiny(agent, n_traj1=2)
    learner = MetaLearner(config)

    def before_and_after():
        weights = get_weights(learner.policy)
        reports = [adapt_on(family(n), config, weights, 900 + n)[0] for n in range(8)]
        return [fmean(report[key] for report in reports) for key in ("score_before", "score_after")]

    _, random_after = before_and_after()
    for update in range(25):
        weights = get_weights(learner.policy)
        learner.step([adapt_on(family(n), config, weights, 2 * update + n)[1] for n in range(2)])
    before, after = before_and_after()
    assert after > random_after + 100
    assert after > 350 > before  # No fixed policy averages over 300 on both tasks.


@pytest.mark.parametrize(("agent", "policy"), [("maml", "lstm"), ("reptile", "cnn")])
def test_a_task_depends_on_its_arguments_alone(agent, policy):
    weights = get_weights(MetaLearner(tiny(agent, policy=policy)).policy)

    def run(seed=0, **params):
        return adapt_on(Signs(), tiny(agent, policy=policy, **params), weights, seed)

    (report, first), other, (_, again) = run(), run(1)[1], run()
    assert first.keys() == weights.keys() and same(first, again) and not same(first, other)
    assert (report["steps"], len(report["episodes"])) == (48, 8)
    assert report["score_before"] == fmean(score for score, _ in report["episodes"][:4])
    assert report["score_after"] == fmean(score for score, _ in report["episodes"][4:])
    assert not same(first, run(n_traj1=2)[1]) and not same(first, run(lr=0.01)[1])
    assert same(first, run(n_traj2=2)[1]) == (agent == "reptile")
