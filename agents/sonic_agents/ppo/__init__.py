"""Joint PPO: one policy on many levels, built on stable-baselines3."""
