"""Stock stable-baselines3 on the practice game. `ep_rew_mean` in its log is the game's score.

Run it with: python examples/sb3_ppo.py [STEPS]
"""

import sys

from stable_baselines3 import PPO

import sonic_agents

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 50_000

envs = sonic_agents.make_sb3_vec_env("practice_small.csv", 8, seed=0)
model = PPO(
    "CnnPolicy", envs, n_steps=64, batch_size=128, n_epochs=4, gamma=0.94, verbose=1, seed=0
)
model.learn(steps)
envs.close()
