# The contest's Rainbow baseline, on the 47 training levels. Its buffer takes 3.5 GB.
train_params:
  max_steps: 2000000
  cnn: nature
  threads: 0
  n_envs: 8

  double: true
  dueling: true
  distributional: true
  noisy: true
  n_step: 3
  prioritized: true

  atoms: 51
  v_min: -200
  v_max: 200
  noise_sigma: 0.5
  priority_alpha: 0.5
  priority_beta: 0.4
  priority_epsilon: 0.1

  gamma: 0.99
  lr: 0.0001
  adam_epsilon: 0.00015
  max_grad_norm: null
  buffer_size: 500000
  batch_size: 32
  learning_starts: 20000
  steps_per_update: 1
  target_interval: 8192
  mixup_share: 0

env_params:
  game_states: train_large.csv
  actions: [LEFT+run, RIGHT+run, LEFT+DOWN, RIGHT+DOWN, DOWN, DOWN+jump, jump]
  frame_size: [84, 84]
  color: false
  small_size: false
  stack: 4
  backtracking: auto
  scale_rew: false
  reward_scale: 0.01
  exp_type: []
  exp_const: []

log:
  video: false
