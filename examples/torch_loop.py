"""Advantage actor-critic in plain PyTorch, on the vector environment.

Run it with: python examples/torch_loop.py [STEPS]
"""

import sys

import numpy as np
import torch
from torch import nn

import sonic_agents

ENVS, ROLLOUT, GAMMA = 8, 8, 0.94
steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000

# With SameStep, the frame that comes with an episode's end is already the next episode's first.
envs = sonic_agents.make_vec_env("practice_small.csv", ENVS, autoreset_mode="SameStep")
frames, info = envs.reset(seed=0)  # (envs, height, width, channels), as bytes
torch.manual_seed(0)
torch.set_num_threads(1)  # The emulators need the other cores.
network = nn.Sequential(
    *(nn.LazyConv2d(16, 8, stride=4), nn.ReLU(), nn.Conv2d(16, 32, 4, stride=2), nn.ReLU()),
    *(nn.Flatten(), nn.LazyLinear(128), nn.LayerNorm(128), nn.ReLU()),
    nn.Linear(128, int(envs.single_action_space.n) + 1),  # The actions' logits, then the value.
)


def predict(frames: np.ndarray) -> tuple[torch.distributions.Categorical, torch.Tensor]:
    outputs = network(torch.from_numpy(frames).permute(0, 3, 1, 2) / 255)
    return torch.distributions.Categorical(logits=outputs[:, :-1]), outputs[:, -1]


predict(frames)  # This gives the lazy layers their sizes.
optimizer = torch.optim.Adam(network.parameters(), lr=3e-4)
for step in range(0, steps, ENVS * ROLLOUT):
    rollout = []
    for _ in range(ROLLOUT):
        policy, value = predict(frames)
        action = policy.sample()
        frames, reward, terminated, truncated, info = envs.step(action.numpy())
        goes_on = torch.from_numpy(~(terminated | truncated))
        rollout.append((policy, action, value, torch.from_numpy(reward), goes_on))
        if "episode" in info:
            for score in info["episode"]["r"][info["_episode"]]:
                print(f"step {step}: score {score:.0f}")

    returns, loss = predict(frames)[1].detach(), torch.zeros(())
    for policy, action, value, rewards, goes_on in reversed(rollout):
        returns = rewards + GAMMA * goes_on * returns
        advantage = returns - value
        policy_loss = -policy.log_prob(action) * advantage.detach()
        loss += (policy_loss + 0.5 * advantage**2 - 0.01 * policy.entropy()).mean() / ROLLOUT
    optimizer.zero_grad()
    loss.backward()
    nn.utils.clip_grad_norm_(network.parameters(), 0.5)
    optimizer.step()
envs.close()
