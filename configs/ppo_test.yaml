# Layered over ppo.yaml by `evaluate` and `play`, where PPO goes on learning in one environment.
train_params:
  n_envs: 1
  n_steps: 128
  batch_size: 64
  lr: 0.0005
