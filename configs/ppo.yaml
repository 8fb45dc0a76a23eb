# The default: joint PPO sized for a laptop, and tuned on the practice game for short runs. For longer
# ones, add ppo_endless.yaml. docs/configs.md explains each key.
train_params:
  policy: cnn
  cnn: compact
  max_steps: 300000
  lr: 0.0007
  lr_schedule: linear
  vf_coef: 0.5
  ent_coef: 0.01
  cliprange: 0.2
  clip_value: false
  gamma: 0.94  # For each decision, which is two steps: 0.97 a step.
  lam: 0.8
  n_steps: 64
  n_opt_epochs: 4
  batch_size: 128
  max_grad_norm: 0.5
  n_envs: 8
  nmixup: 0
  log_interval: 4
  save_interval: 35
  adam_stats: weight_stats
  weights_choose_eps: 5

env_params:
  game_states: practice_train.csv
  # 2018's seven actions cannot steer while they hold a jump, which is slow to learn around.
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  action_repeat: 2
  frame_size: [56, 80]  # An exact quarter of the screen: quicker to shrink and to learn from.
  color: true
  stack: 2
  reward_scale: 0.005
  exp_type: []
  exp_const: []

log:
  video: true
