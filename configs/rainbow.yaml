# The default: Rainbow sized for a laptop, after van Hasselt et al. 2019 (a small network, long
# returns and an early start). docs/configs.md explains each key.
train_params:
  max_steps: 150000
  cnn: small
  threads: 1  # A network this small gains little from more, and the emulators step meanwhile.
  n_envs: 8

  double: true
  dueling: true
  distributional: true
  noisy: true
  n_step: 8
  prioritized: true

  atoms: 51
  v_min: 0
  v_max: 10
  noise_sigma: 0.3
  priority_alpha: 0.5
  priority_beta: 0.4
  priority_epsilon: 0.01
  epsilon_start: 1.0
  epsilon_end: 0.02
  epsilon_steps: 30000

  gamma: 0.97
  lr: 0.0005
  adam_epsilon: 0.00015
  max_grad_norm: 10
  buffer_size: 100000
  batch_size: 32
  learning_starts: 1600
  steps_per_update: 8
  target_interval: 1000

  log_interval: 2
  save_interval: 20
  adam_stats: all
  weights_choose_eps: 5

env_params:
  game_states: practice_train.csv
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  frame_size: [56, 80]
  stack: 3
  reward_scale: 0.005

log:
  video: true
