"""Reward evolution: networks, and the weights of the reward that PPO trains each on."""
