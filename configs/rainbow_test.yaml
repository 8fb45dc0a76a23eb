# Layered over rainbow.yaml by `evaluate` and `play`, where it learns in one environment.
train_params:
  n_envs: 1
