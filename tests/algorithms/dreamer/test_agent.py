from types import SimpleNamespace

import numpy as np
import pytest
import torch
import yaml

from sonic_agents.agent import Transition
from sonic_agents.algorithms.world_models.dreamer.loss import BINS
from sonic_agents.errors import UserError
from sonic_agents.loops.episode import play_episode
from support.configs import configured
from support.models import frozen_score, held_out_errors, small, trained
from support.runs import same, settings

pytestmark = pytest.mark.usefixtures("one_thread")
CPU = torch.device("cpu")


@pytest.mark.parametrize("name", ["dreamer", "mb-mpo"])
@pytest.mark.parametrize("seeds", [1, pytest.param(3, marks=pytest.mark.slow)])
def test_it_learns_the_dial_and_predicts_new_steps(name, seeds):
    agents = [trained(name, 60, seed) for seed in range(seeds)]
    scores = [frozen_score(*agent) for agent in agents]
    errors = np.array([held_out_errors(*agent) for agent in agents])
    assert np.mean(scores) > 320  # Blind, 200.
    # The mean picture would have 0.45 of the error of no change.
    assert (errors[:, 0] < errors[:, 1]).all() and np.mean(errors[:, 0] / errors[:, 1]) < 0.3


def test_replay_keeps_each_action_with_what_it_led_to_and_forgets_the_oldest():
    replay = small("dreamer", buffer_size=5, learning_starts=0, sequence_length=5)[0].replay
    for first in (10, 20):
        replay.begin_episode()
        for n in (first, first + 1):
            before, after = (np.full((16, 16, 1), value, np.uint8) for value in (n, n + 1))
            replay.add(Transition(before, n % 2, n / 2, after, n == 11, n == 21))
    batch = replay.sample(CPU)
    assert batch.observations[:, 0, 0, 0, 0].tolist() == [11, 12, 20, 21, 22]
    assert [column[:, 0].tolist() for column in batch[1:]] == [
        [0, 1, 0, 0, 1],
        [5, 5.5, 0, 10, 10.5],
        [False, False, True, False, False],
        [False, True, False, False, False],  # A time limit is no end of the game.
    ]


def test_updates_begin_and_recur_as_configured():
    agent, _ = small("dreamer", learning_starts=6, decisions_per_update=3)
    step = Transition(blank := np.zeros((16, 16, 1), np.uint8), 0, 0, blank, False, False)
    assert [n for n in range(1, 13) if agent.observe(step)] == [6, 9, 12]


def test_a_frozen_agent_has_no_buffer_to_fit_in_memory():
    agent, env = small("dreamer", frozen=True, buffer_size=10**12)
    assert play_episode(agent, env).length == 8


def test_the_state_remembers_within_an_episode_and_no_further():
    world = small("dreamer")[0].world
    frames = torch.zeros(5, 1, 16, 16, 1, dtype=torch.uint8)
    firsts = torch.tensor([False, False, False, True, False])[:, None]
    found = []
    for actions in ([0, 0, 0, 0, 0], [0, 1, 0, 1, 0]):
        torch.manual_seed(0)
        found.append(world.see_all(frames, torch.tensor(actions)[:, None], firsts)[0])
    # Step 2 differs by memory alone. Step 3 begins an episode, so no action led to it.
    is_same = [torch.allclose(*pair) for pair in zip(*found, strict=True)]
    assert is_same == [True, False, False, True, True]


def logits_of(value):
    """The two bins around a positive value."""
    place = (np.log1p(value) / 20 + 1) / 2 * (BINS - 1)
    chances = torch.zeros(BINS)
    chances[int(place) : int(place) + 2] = torch.tensor([1 - place % 1, place % 1])
    return chances.log().clamp(min=-30)


def imagined_losses(value=0, spread=0):
    """Each step pays 1 and has an even chance of being the last. Each state is worth `value`."""
    behaviour = small("dreamer", horizon=2, gamma=0.8, lam=1, ent_coef=0)[0].behaviour
    behaviour.actor[-1].weight.data.zero_()
    behaviour.actor[-1].bias.data.zero_()
    behaviour.spread.fill_(spread)
    if value:
        behaviour.critic[-1].bias.data = logits_of(value)
    world = SimpleNamespace(
        dream=lambda states, actions: states,
        reward=lambda states: logits_of(1).expand(*states.shape[:2], -1),
        alive=lambda states: torch.zeros(*states.shape[:2], 1),
    )
    terms, _ = behaviour.losses(world, torch.zeros(2, 48), torch.tensor([False, True]))
    return behaviour, terms["actor_loss"].item(), terms["critic_loss"].item()


def test_the_imagined_losses_by_hand():
    behaviour, actor, critic = imagined_losses()
    # The returns are 1.4 and 1, with weights 1 and 0.4. The terminal start has no weight.
    assert actor == pytest.approx(np.log(2) * (1.4 + 0.4) / 4, rel=1e-3)
    assert critic == pytest.approx(2 * np.log(BINS) * 1.4 / 4, rel=1e-3)
    assert behaviour.spread.item() == pytest.approx(0.01 * 0.4, rel=1e-3)


def test_advantages_are_less_the_value_and_over_the_spread_and_the_slow_critic_follows():
    behaviour, actor, _ = imagined_losses(value=5, spread=4)
    # The returns are 1 + 0.4 * 3 = 2.2 and 1 + 0.4 * 5 = 3.
    spread = 4 + 0.01 * (0.8 - 4)
    assert behaviour.spread.item() == pytest.approx(spread, rel=1e-4)
    assert actor == pytest.approx(np.log(2) * (-2.8 + 0.4 * -2) / spread / 4, rel=1e-3)
    assert torch.allclose(behaviour.slow_critic[-1].bias, 0.02 * logits_of(5))


_SHARED = {"lam": 0.1, "gamma": 0.9, "ent_coef": 1, "horizon": 2, "imagined_starts": 5}
POLICY_ALONE = {
    "dreamer": {**_SHARED, "actor_lr": 0},
    "mb-mpo": {**_SHARED, "lr_meta": 0, "lr_inner": 0},
}


@pytest.mark.parametrize("name", POLICY_ALONE)
def test_each_option_changes_the_part_that_it_is_for(name):
    def parts(**change):
        agent = trained(name, 2, learning_starts=1000, **change)[0]
        for _ in range(3):
            torch.manual_seed(0)
            agent.learn()
        weights = agent.get_state()["weights"]
        model = {k: v for k, v in weights.items() if k.startswith(("world.", "ensemble."))}
        return model, {key: weights[key] for key in weights.keys() - model.keys()}

    model, policy = parts()
    for key, value in POLICY_ALONE[name].items():
        changed = parts(**{key: value})
        assert (same(model, changed[0]), same(policy, changed[1])) == (True, False), key
    for change in ({"lr": 0}, {"batch_size": 4}, {"sequence_length": 2}):
        assert not same(model, parts(**change)[0]), change
    sizes = {"units": 8, "layers": 2, "decoder_channels": 2}
    sizes |= {"recurrent_size": 8, "latents": 2, "classes": 3} if name == "dreamer" else {}
    sizes |= {"models": 3, "features": 4} if name == "mb-mpo" else {}

    def count(**change):
        return sum(each.numel() for each in small(name, **change)[0].parameters())

    assert count() not in {count(**{key: value}) for key, value in sizes.items()}


def test_the_preset_is_the_smallest_published_size_and_the_gpus_is_larger(cli):
    params = configured("dreamer").train_params
    assert (params.recurrent_size, params.latents, params.classes, params.horizon) == (
        512,
        32,
        4,
        15,
    )
    assert "recurrent_size: 2048" in cli("config", "dreamer", "--config", "dreamer_gpu.yaml")[1]
    with pytest.raises(UserError, match="buffer_size should be at least"):
        configured("dreamer", buffer_size=10)


@pytest.mark.parametrize(("name", "rate"), [("dreamer", "actor_lr"), ("mb-mpo", "lr_meta")])
def test_a_checkpoint_goes_on_with_its_own_reward_and_rates(cli, name, rate):
    params = {"lr": 0.00001, rate: 0.00002, "gamma": 0.5, "sequence_length": 3}
    env = {"death_cost": 7, "step_cost": 1, "backtracking": True}
    arguments = (*settings(**params), *settings("env_params", **env), "--set", "log.video=false")
    assert cli("train", name, "--steps", 2, "--run-dir", "run", *arguments)[0] == 0
    code, out, err = cli("config", name, "--test-time", "--checkpoint", "run", *settings(gamma=0.9))
    assert code == 0, err
    found = yaml.safe_load(out)
    assert (params | {"gamma": 0.9}).items() <= found["train_params"].items()
    assert env.items() <= found["env_params"].items()
