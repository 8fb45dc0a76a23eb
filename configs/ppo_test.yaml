# Layered over ppo.yaml by `evaluate` and `play`, where PPO goes on learning in one environment.
train_params:
  n_envs: 1
  n_steps: 512
  lr: 0.0002

env_params:
  exp_type: [x, obs]
  exp_const: [0.005, 0.001]
