# The default: joint PPO sized for a laptop. docs/configs.md explains each key.
train_params:
  policy: cnn
  cnn: nature
  max_steps: 150000
  lr: 0.0005
  lr_schedule: linear
  vf_coef: 0.5
  ent_coef: 0.01
  cliprange: 0.2
  clip_value: false
  gamma: 0.97
  lam: 0.9
  n_steps: 64
  n_opt_epochs: 2
  batch_size: 128
  max_grad_norm: 0.5
  n_envs: 8
  nmixup: 0
  log_interval: 4
  save_interval: 40
  adam_stats: weight_stats
  weights_choose_eps: 5

env_params:
  game_states: practice_train.csv
  # 2018's seven actions cannot steer while they hold a jump, which is slow to learn around.
  actions: [LEFT, RIGHT, LEFT+B, RIGHT+B, DOWN, DOWN+B]
  frame_size: [56, 80]  # An exact quarter of the screen: quicker to shrink and to learn from.
  stack: 3
  reward_scale: 0.005
  exp_type: []
  exp_const: []

log:
  video: true
