# The default: joint PPO sized for a laptop. docs/configs.md explains each key.
train_params:
  policy: cnn
  cnn: nature
  max_steps: 80000
  lr: 0.0005
  lr_schedule: linear
  vf_coef: 0.5
  ent_coef: 0.01
  cliprange: 0.2
  clip_value: false
  gamma: 0.99
  lam: 0.95
  n_steps: 128
  n_opt_epochs: 3
  batch_size: 256
  max_grad_norm: 0.5
  n_envs: 8
  nmixup: 0
  log_interval: 1
  save_interval: 10
  adam_stats: weight_stats
  weights_choose_eps: 5

env_params:
  game_states: airstriker.csv
  frame_size: [56, 80]  # An exact quarter of the screen: quicker to shrink and to learn from.
  stack: 4
  exp_type: []
  exp_const: []
