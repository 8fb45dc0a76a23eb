from dataclasses import replace
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import DummyVecEnv, VecCheckNan, VecEnv

from sonic_agents.config.env import EnvParams
from sonic_agents.config.layers import Source, read_file
from sonic_agents.envs.mixup import Mixup
from sonic_agents.envs.pool import EnvPool
from sonic_agents.errors import RunError
from sonic_agents.games.catalog import Level
from sonic_agents.networks import state
from sonic_agents.ppo import model
from sonic_agents.ppo.model import make_learner
from sonic_agents.ppo.policy import PolicyAgent
from sonic_agents.ppo.samples import Samples, sequences
from sonic_agents.runs.resolving import resolve
from sonic_agents.vector.pool_vec_env import PoolVecEnv
from support.toys import Cue

pytestmark = pytest.mark.usefixtures("one_thread")

SMALL = {"n_steps": 16, "batch_size": 32, "n_opt_epochs": 2, "nmixup": 0, "lr": 1e-3}
SMALL |= {"cliprange": 0.2, "lstm_size": 32, "precision": "float32", "device": "cpu"}
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


def learner_for(env=Cue, **settings):
    changes = Source("test", {"train_params": SMALL | settings}, "stored")
    params = resolve("ppo", [read_file("ppo_2018.yaml"), changes]).train_params
    return make_learner(env if isinstance(env, VecEnv) else DummyVecEnv([env] * 4), params, 0)


def trained(updates=1, env=Cue, **settings):
    learner = learner_for(env, **settings)
    for _ in range(updates):
        learner.collect()
        learner.train()
    return learner


def flat_weights(learner):
    return np.concatenate([array.ravel() for array in state.get_weights(learner.policy).values()])


def success(learner, env):
    actor, wins = PolicyAgent(learner.policy), 0
    for episode in range(100):
        observation, done = env.reset(seed=episode)[0], False
        actor.reset()
        while not done:
            observation, reward, done, _, _ = env.step(actor.act(observation))
        wins += reward
    return wins / 100


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"cnn": "openai1", "nmixup": 2},
        {"cnn": "openai2"},
        {"cnn": "compact"},
        {"cnn": "sharp", "muon_gain": 1},
    ],
)
def test_it_learns_to_read_a_cue(settings, device):
    # sharp's first kernels see only edges, and at 36 the bars' edges all fall between its patches.
    side = {"openai1": 18, "openai2": 18, "sharp": 40}.get(settings.get("cnn"), 36)
    env = partial(Cue, side=side)
    assert success(trained(20, env, device=device, **settings), env()) > 0.85  # Chance is 1/3.


@pytest.mark.parametrize("device", DEVICES)
def test_only_the_lstm_remembers_a_cue(device):
    env = partial(Cue, delay=1, side=12)
    settings = {"cnn": "openai1", "lstm_sequence": 8, "device": device}
    assert success(trained(70, env, policy="lstm", **settings), env()) > 0.7
    assert success(trained(70, env, **settings), env()) < 0.5


def test_advantages_worked_by_hand_bootstrap_at_a_time_limit_but_not_at_an_end():
    def returns(env):
        learner = learner_for(env, n_steps=2, gamma=0.5, lam=0.5)
        learner.policy.value_net.weight.data.zero_()
        learner.policy.value_net.bias.data.fill_(4)
        learner.collect()
        return Samples.of(learner.rollout_buffer).returns[::4]

    def pays_one(delay):
        return gym.wrappers.TransformReward(Cue(delay), lambda _: 1.0)

    # Errors 1 + 2 - 4 = -1, then 1 - 4 = -3 at an end or -1 at a limit; they decay by 1/4.
    assert returns(lambda: pays_one(1)) == pytest.approx([4 - 1 - 3 / 4, 4 - 3])
    assert returns(lambda: gym.wrappers.TimeLimit(pays_one(9), 2)) == pytest.approx(
        [4 - 1 - 1 / 4, 3]
    )


def test_mixed_samples_worked_by_hand():
    frames = np.array([0, 100], np.uint8).reshape(2, 1, 1, 1)
    real = Samples(frames, frames[:0], *np.array([[3, 5], [1, 2], [-1, -2], [10, 30]], float))
    mixed = real.with_mixup(Mixup(np.array([1]), np.array([0]), np.array([0.8])), lambda _, a: -a)
    assert mixed.observations(np.array([2, 0, 1])).ravel().tolist() == [80, 0, 100]
    last = [column[2] for column in (mixed.actions, mixed.values, mixed.log_probs, mixed.returns)]
    assert last == pytest.approx([5, 1.8, -5, 26])


def test_every_epoch_trains_on_each_real_and_each_mixed_sample(monkeypatch):
    seen, with_mixup, loss = [], Samples.with_mixup, model.ppo_loss

    def numbered_by_their_returns(*arguments):
        samples = with_mixup(*arguments)
        return replace(samples, returns=np.arange(len(samples.returns), dtype=np.float32))

    def noting_loss(prediction, targets, **options):
        seen.extend(targets.returns.tolist())
        return loss(prediction, targets, **options)

    monkeypatch.setattr(Samples, "with_mixup", numbered_by_their_returns)
    monkeypatch.setattr(model, "ppo_loss", noting_loss)
    trained(nmixup=2)
    assert sorted(seen) == sorted([*range(4 * 16 + 2 * 16)] * 2)


@pytest.mark.parametrize(
    "settings", [{"nmixup": 4}, {"policy": "lstm", "lstm_sequence": 5, "n_steps": 17}]
)
def test_the_probability_ratio_starts_at_one(settings):
    learner = learner_for(partial(Cue, delay=2), lr=0, **settings)
    learner.policy.action_net.weight.data *= 300  # Far from uniform, so a wrong value would show.
    for _ in range(2):
        learner.collect()
    learner.train()
    assert learner.rollout_buffer.log_probs.std() > 0.1
    assert abs(learner.statistics["approx_kl"]) < 1e-6


def test_the_rollout_holds_the_bytes_that_the_policy_saw():
    level = Level("Airstriker-Genesis", "Level1")
    with EnvPool([level], EnvParams(max_episode_steps=30, frame_size=(36, 36)), 2) as pool:
        learner = learner_for(PoolVecEnv(pool), n_steps=40)
        learner.collect()
    samples = Samples.of(learner.rollout_buffer)
    assert (samples.frames.dtype, samples.frames.shape) == (np.uint8, (80, 36, 36, 4))
    values = learner.policy.predict_values(torch.as_tensor(samples.frames)).detach().ravel()
    assert values.std() > 1e-3
    assert values.numpy() == pytest.approx(samples.values, abs=1e-5)
    kernel = learner.policy.features_extractor.encoder.convs[1].weight
    assert kernel.is_contiguous(memory_format=torch.channels_last)


def test_collecting_in_halves_gathers_what_sb3s_own_loop_does():
    params = EnvParams(max_episode_steps=7, frame_size=(36, 36), exp_type="x", exp_const=0.1)
    columns = ("observations", "actions", "rewards", "episode_starts", "log_probs", "returns")

    def rollouts(wrap):
        told, kept = [], []
        with EnvPool([Level("Dasher-Genesis", "DuneZone.Act1")], params, 3) as pool:
            learner = learner_for(wrap(PoolVecEnv(pool, lambda *step: told.append(step))))
            for steps in (10, 10, 5):
                learner.collect(steps)
                kept += [getattr(learner.rollout_buffer, name).copy() for name in columns]
        return told, kept

    told, ours = rollouts(lambda env: env)
    told_too, theirs = rollouts(VecCheckNan)  # A wrapper hides the pool, so sb3's loop collects.
    assert told == told_too and sum(len(episodes) for _, episodes in told) == 9
    assert all(np.allclose(a, b, atol=1e-5) for a, b in zip(ours, theirs, strict=True))


def test_preparing_the_frames_once_changes_no_weight(monkeypatch):
    once = flat_weights(trained(cnn="compact", nmixup=1))
    monkeypatch.setattr(model, "PREPARED_BYTES", 0)
    assert (flat_weights(trained(cnn="compact", nmixup=1)) == once).all()


def test_sequences_cover_the_rollout_and_stay_in_one_environment():
    assert sequences(5, 2, 3).tolist() == [[0, 2, 4], [1, 3, 5], [4, 6, 8], [5, 7, 9]]
    assert sequences(2, 1, 8).tolist() == [[0, 1]]


@pytest.mark.parametrize("policy", ["cnn", "lstm"])
def test_chunks_add_up_to_the_whole_minibatch(policy):
    settings = {"policy": policy, "lstm_sequence": 4, "n_opt_epochs": 1, "batch_size": 64}
    whole, chunked = trained(**settings), trained(chunk_size=12, **settings)
    assert chunked.statistics == pytest.approx(whole.statistics, abs=1e-5)
    for ours, theirs in zip(chunked.policy.parameters(), whole.policy.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-6, rtol=1e-3)


@pytest.mark.parametrize(
    "change",
    [
        *({key: 0.3} for key in ("vf_coef", "ent_coef", "gamma", "lam")),
        *({key: 1e-4} for key in ("lr", "cliprange", "max_grad_norm")),
        *({key: 3} for key in ("n_opt_epochs", "nmixup", "batch_size", "n_steps")),
        {"clip_value": False},
        {"muon_gain": 1},
    ],
    ids=str,
)
def test_each_option_changes_the_update(change):
    env = partial(Cue, delay=1)
    plain = flat_weights(trained(env=env))
    assert (flat_weights(trained(env=env)) == plain).all()
    assert np.abs(flat_weights(trained(env=env, **change)) - plain).max() > 1e-5


def test_divergence_stops_before_it_spoils_the_weights():
    learner = learner_for(lambda: gym.wrappers.TransformReward(Cue(), lambda _: np.nan))
    learner.collect()
    with pytest.raises(RunError, match="diverged"):
        learner.train()
    assert np.isfinite(flat_weights(learner)).all()


def test_a_restored_adam_takes_the_same_step_as_the_original():
    original, copy = trained(2), learner_for()
    state.set_weights(copy.policy, state.get_weights(original.policy))
    saved = state.get_adam(original.policy, original.policy.optimizer)
    state.set_adam(copy.policy, copy.policy.optimizer, saved)
    for policy in (original.policy, copy.policy):
        policy.optimizer.zero_grad()
        sum(parameter.square().sum() for parameter in policy.parameters()).backward()
        policy.optimizer.step()
    assert (flat_weights(copy) == flat_weights(original)).all()


@pytest.mark.parametrize(("threads", "while_collecting"), [(2, 1), (6, 2)])
def test_collection_leaves_a_core_for_each_emulator(threads, while_collecting):
    learner, seen = learner_for(threads=threads, n_steps=2, n_opt_epochs=1), []
    learner.policy.features_extractor.register_forward_hook(
        lambda *_: seen.append(torch.get_num_threads())
    )
    learner.collect()
    learner.train()
    assert (seen[0], seen[-1], torch.get_num_threads()) == (while_collecting, threads, 1)


def test_the_lean_policy_equals_stable_baselines3s():
    policy = trained(2).policy
    frames, actions = torch.randint(256, (6, 36, 36, 1), dtype=torch.uint8), torch.arange(6) % 3
    policy.action_net.bias.data = torch.tensor([2.0, 0, -1])
    theirs = ActorCriticPolicy.evaluate_actions(policy, frames, actions)
    torch.testing.assert_close(policy.evaluate_actions(frames, actions), theirs)
    torch.testing.assert_close(
        policy(frames, True), ActorCriticPolicy.forward(policy, frames, True)
    )
    drawn, _, log_probs = policy(frames[:1].expand(500, -1, -1, -1))
    for action in range(3):
        chance = log_probs[drawn == action][0].exp().item()
        assert (drawn == action).float().mean() == pytest.approx(chance, abs=0.05)
