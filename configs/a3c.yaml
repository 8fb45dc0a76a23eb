# Asynchronous actor-critics on workers. docs/configs.md explains each key.
train_params:
  max_steps: 500000
  cnn: compact
  lr: 0.0002
  gamma: 0.94
  n_steps: 20
  vf_coef: 0.5
  ent_coef: 0.01
  max_grad_norm: 0.5
  round_gradients: 100
  log_interval: 1
  save_interval: 10

env_params:
  game_states: practice_easy.csv
  actions: [LEFT+run, RIGHT+run, LEFT+run+jump, RIGHT+run+jump, DOWN, DOWN+jump]
  action_repeat: 2
  frame_size: [56, 80]
  color: true
  stack: 2
  reward_scale: 0.005

log:
  video: true
