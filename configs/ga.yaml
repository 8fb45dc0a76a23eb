# Layered over evolution.yaml.
train_params:
  sigma: 0.04
  n_parents: 5
  elite_episodes: 5
