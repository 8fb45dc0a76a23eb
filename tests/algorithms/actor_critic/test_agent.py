import math
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest
import torch

from sonic_agents.algorithms.actor_critic.agent import SPEC
from sonic_agents.algorithms.actor_critic.loss import episode_loss, normalized_returns
from sonic_agents.envs.wrappers import wrap
from sonic_agents.loops.agent_factory import make_agent
from sonic_agents.loops.episode import play_episode
from sonic_agents.runs.checkpoints import read_description
from support.configs import configured
from support.runs import play_scores, rows, settings
from support.toys import Signs

pytestmark = pytest.mark.usefixtures("one_thread")
ENV = {"frame_size": [16, 16], "stack": 1, "actions": ["LEFT", "RIGHT", "B"]}


def test_returns_by_hand():
    returns = normalized_returns([0, -1, 6], 0.5)  # 1, 2 and 6: mean 3, variance 14/3.
    assert returns.tolist() == pytest.approx(np.array([-2, -1, 3]) / math.sqrt(14 / 3))
    assert normalized_returns([5], 0.5).tolist() == [0]


def test_the_loss_and_its_gradient_by_hand():
    logits = torch.tensor([[0.25, 0.75], [0.5, 0.5]]).log().requires_grad_()
    values = torch.tensor([0.5, 2.0], requires_grad=True)
    loss = episode_loss(logits, values, torch.tensor([0, 1]), torch.tensor([1.0, -1]))
    loss.backward()
    assert loss.item() == pytest.approx(0.5 * math.log(4) - 3 * math.log(2) + 0.125 + 2.5)
    assert values.grad.tolist() == [-0.5, 1]  # The Huber loss's alone.
    assert logits.grad.flatten().tolist() == pytest.approx([-0.375, 0.375, -1.5, 1.5])


def test_playing_builds_no_graph_and_chunks_bound_the_update_without_changing_it():
    gradients = []
    for size in (2, 100):
        config = configured("actor-critic", ENV, chunk_size=size, precision="float32")
        agent, graphs = make_agent(SPEC, config, seed=0), []
        agent.encoder.register_forward_hook(
            lambda _, __, out, graphs=graphs: graphs.extend([len(out)] * out.requires_grad)
        )
        env = wrap(Signs(), config.env_params)
        play_episode(agent, env, 0, observe=(episode := []).append)
        assert graphs == []
        agent.learn(episode)
        assert graphs == ([2, 2, 2] if size == 2 else [6])
        gradients.append(torch.cat([p.grad.flatten() for p in agent.parameters()]))
    assert torch.allclose(*gradients, atol=1e-5) and gradients[0].norm() > 0.1


def test_it_learns_to_read_signs():
    values = {"train_params": {"gamma": 0.1, "device": "cpu"}, "env_params": ENV}
    assert fmean(play_scores("actor-critic", Signs(), 150, values)[-20:]) > 500  # Blind, 300.


def test_it_keeps_the_checkpoint_with_the_best_running_mean(cli):
    short = ("--set", "env_params.max_episode_steps=8", "--set", "log.video=false")
    code, out, _ = cli(
        "train", "actor-critic", "--steps", 243, "--run-dir", "run", *short, *settings(lr=0)
    )
    scores = [float(row["score"]) for row in rows(Path("run/episodes.csv"))]
    means = {8 * end: fmean(scores[end - 10 : end]) for end in range(10, 31)}
    best = read_description(Path("run/checkpoints/best.safetensors"))
    assert (code, len(scores), "best.safetensors" in out) == (0, 30, True)
    assert best.steps == max(means, key=means.get) < 240
    assert read_description(Path("run/checkpoints/last.safetensors")).steps == 243

    Path("flat.csv").write_text("Airstriker-Genesis,Level1")  # Where it scores 0.
    cli("train", "actor-critic", "--resume", "--run-dir", "run", "--eval-games", "flat.csv")
    assert read_description(Path("run/checkpoints/best.safetensors")).steps == 243


def test_the_loss_refuses_values_that_would_broadcast():
    with pytest.raises(AssertionError, match="values should be"):
        episode_loss(torch.zeros(3, 2), torch.zeros(3, 1), torch.zeros(3).long(), torch.zeros(3))
