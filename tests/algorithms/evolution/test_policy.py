from statistics import fmean

import numpy as np
import pytest
import torch

from sonic_agents.algorithms.evolution.agent import SeedBreeder
from sonic_agents.algorithms.evolution.search import Search
from sonic_agents.algorithms.evolution.task import play_on
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.episode import play_episode
from sonic_agents.networks.encoders import Encoder
from support.configs import configured
from support.evolving import evolved, final_score
from support.runs import play_scores
from support.toys import Corridor, Scripted

pytestmark = pytest.mark.usefixtures("one_thread")
ENV = {"frame_size": [24, 24], "stack": 1, "actions": ["LEFT", "RIGHT", "B"]}
FRAMES = np.random.default_rng(0).integers(100, 140, size=(32, 24, 24, 1), dtype=np.uint8)


def search(**params):
    found = Search(configured("es", ENV, **{"action_temperature": 0, **params}))
    found.reference = FRAMES * 2
    found.reset()
    return found


def test_virtual_batch_normalisation_standardises_the_reference_and_nothing_else(monkeypatch):
    encoder = search(virtual_batch=32).policy.encoder
    monkeypatch.setattr(Encoder, "after_layer", lambda self, index, x: x)  # No activation.
    encoder.affine = []
    features = encoder(torch.tensor(FRAMES * 2))
    assert features.mean(0).abs().max() < 1e-3
    assert features.std(0, correction=0) == pytest.approx(torch.ones(32), abs=0.02)
    assert torch.allclose(encoder(torch.tensor(FRAMES[:1] * 2)), features[:1], atol=1e-3)
    assert encoder(torch.tensor(FRAMES)).mean(0).abs().max() > 0.5


def test_with_it_a_random_network_heeds_its_input():
    counts = [
        len({found.act(f) for f in FRAMES * 2}) for found in (search(), search(virtual_batch=0))
    ]
    assert counts[0] > counts[1]


def test_actions_are_drawn_from_the_softmax_at_its_temperature():
    found = search(action_temperature=0.5)
    found.policy.head.weight.zero_()
    found.policy.head.bias.copy_(torch.tensor([1.0, 2, 5]).log() / 2)
    counts = np.bincount([found.act(FRAMES[0]) for _ in range(800)])
    assert counts == pytest.approx([100, 200, 500], abs=35)


def test_the_activation():
    frames = torch.tensor(FRAMES * 2)
    lowest = [search(activation=name).policy.encoder(frames).min() for name in ("relu", "elu")]
    assert lowest[0] == 0 and -1 < lowest[1] < 0


def test_an_lstm_remembers_until_it_is_reset():
    found, outputs = search(policy="lstm"), []
    found.policy.head.register_forward_hook(lambda *hook: outputs.append(hook[2].tolist()))
    for fresh in (True, False, True):
        if fresh:
            found.reset()
        found.act(FRAMES[0])
    assert outputs[0] == outputs[2] != outputs[1]


@pytest.mark.parametrize(("stall_steps", "length"), [(0, 9), (2, 3), (3, 7), (5, 9)])
def test_an_episode_is_cut_when_it_brings_no_new_ground(stall_steps, length):
    env = wrap(Scripted([5, -2, 2, 1, 0, -4, 3, 0, 9]), configured("es", ENV).env_params)
    played = play_episode(search(), env, stall_steps=stall_steps)
    assert (len(played.actions), played.terminated) == (length, length == 9)
    end = {3: 5, 7: 5, 9: 14}[length]
    assert played.behaviour([1, 2, 100]) == [5, 3, end, end]


@pytest.mark.parametrize(
    "agent", ["es", *(pytest.param(name, marks=pytest.mark.slow) for name in ("ars", "ga"))]
)
def test_it_learns_to_read_signs(agent):
    more = {
        "es": {"sigma": 0.08, "lr": 0.015, "population": 16},
        "ars": {"sigma": 0.06, "lr": 0.05, "population": 12, "top_directions": 3},
        "ga": {"sigma": 0.06, "population": 12, "n_parents": 5, "elite_episodes": 2},
    }
    before, after = [], []
    for seed in range(4):  # Some seeds start well by chance, and some stay stuck.
        config = configured(agent, ENV, action_temperature=0, seed=seed, **more[agent])
        breeder = SeedBreeder(config)
        breeder.reference = np.zeros((2, 24, 24, 1), np.uint8)
        breeder.reference[0, :12] = breeder.reference[1, 12:] = 255
        before.append(final_score(breeder, config))
        evolved(breeder, play_on, config, 20)
        after.append(final_score(breeder, config))
    assert fmean(before) < 400 < fmean(after)  # Blind play averages 300 at best, of 600.


@pytest.mark.parametrize("agent", ["es", "ga"])
def test_at_test_time_it_evolves_from_scratch_and_frozen_it_does_not(agent):
    env = {**ENV, "actions": ["LEFT", "RIGHT", "B", "A", "UP", "DOWN"]}

    def scores(episodes, **params):
        params = {"population": 10, "virtual_batch": 4, "sigma": 0.02, **params}
        params |= {
            "action_temperature": 0,
            **({"lr": 0.01} if agent == "es" else {"elite_episodes": 3}),
        }
        return play_scores(agent, Corridor(), episodes, {"train_params": params, "env_params": env})

    learnt = [fmean(scores(200, seed=seed)[-40:]) for seed in range(3)]
    frozen = [scores(20, frozen=True, seed=seed)[1:] for seed in range(3)]
    assert fmean(map(fmean, frozen)) < 280 < fmean(learnt)  # Chance is 67.
    assert all(len(set(episodes)) == 1 for episodes in frozen)
