"""MAML and Reptile: learning a start from which PPO adapts quickly."""
